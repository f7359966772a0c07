"""How far each column moves a model's probabilities, when it takes the value of another row."""

import time
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from quintet.model.mixtures import RowMixtures
from quintet.model.reference import Answerer

_ASKED_ROWS, _MOST_SWAPS = 30_000, 16
_COLUMNS_AT_ONCE = 50
MOST_SECONDS = 60


def importances(
    answer: Answerer, rows: pd.DataFrame, seconds: float = MOST_SECONDS
) -> pd.DataFrame:
    """A row per `column`, in their order. Those not reached in the `seconds` have no figures.

    `importance` is the mean probability that moves between classes. `spread` is its standard error
    over the `rows`.
    """
    deadline = time.monotonic() + seconds
    (count, width), draw = rows.shape, np.random.default_rng(0)
    swaps = int(np.clip(_ASKED_ROWS // rows.size, 1, _MOST_SWAPS))
    ours, mixtures = np.tile(np.arange(count), swaps), RowMixtures(answer, rows, rows)
    theirs = np.concatenate([draw.permutation(count) for _ in range(swaps)])
    differ, usual = mixtures.differ(ours, theirs), answer(rows)[1]
    moved = np.full((len(ours), width), np.nan)
    step = int(np.clip(mixtures.at_once // len(ours), 1, _COLUMNS_AT_ONCE))
    for first in range(0, width, step):
        if first and time.monotonic() > deadline:
            break
        moved[:, first : first + step] = 0
        pair, column = np.nonzero(differ[:, first : first + step])
        if len(pair):
            kept = np.arange(width) != first + column[:, None]
            given = mixtures.probabilities(ours[pair], theirs[pair], kept)
            moved[pair, first + column] = np.abs(given - usual[ours[pair]]).sum(axis=1) / 2
    by_row = moved.reshape(swaps, count, width).mean(axis=0)
    spread = by_row.std(axis=0, ddof=1) / count**0.5
    return pd.DataFrame({"column": list(rows), "importance": by_row.mean(axis=0), "spread": spread})


def _plain(name: object) -> str:
    return " ".join(str(name).split())


def shares_of(
    table: pd.DataFrame, names: Iterable[object], sources: Mapping[str, str]
) -> np.ndarray:
    """Give the importance of each of the `names` as a share, as scikit-learn does.

    `sources` gives the column that a feature was made from.
    """
    columns = [_plain(sources.get(name, name)) for name in table["column"]]
    totals = table["importance"].groupby(columns).sum(min_count=1)
    shares = np.array([totals.get(_plain(name), 0) for name in names])
    return np.asarray(shares / (np.nansum(shares) or 1))
