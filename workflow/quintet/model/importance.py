"""Measure permutation importance: how far shuffling a column moves a model's probabilities."""

import time
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from quintet.model.mixtures import RowMixtures
from quintet.model.reference import Answerer

# These trade precision against time and memory, and were chosen by judgement.
_ROW_BUDGET, _MOST_REPEATS = 30_000, 16
_COLUMNS_AT_ONCE = 50
MOST_SECONDS = 60


def importances(
    answer: Answerer, rows: pd.DataFrame, seconds: float = MOST_SECONDS
) -> pd.DataFrame:
    """Tabulate the importance of each `column`, with NaN for those not reached in the `seconds`.

    `importance` is the mean probability that moves between classes. `spread` is its standard error
    over the `rows`.
    """
    deadline = time.monotonic() + seconds
    (count, width), rng = rows.shape, np.random.default_rng(0)
    repeats = int(np.clip(_ROW_BUDGET // rows.size, 1, _MOST_REPEATS))
    recipients, mixtures = np.tile(np.arange(count), repeats), RowMixtures(answer, rows, rows)
    donors = np.concatenate([rng.permutation(count) for _ in range(repeats)])
    differ, baseline = mixtures.differ(recipients, donors), answer(rows)[1]
    moved = np.full((len(recipients), width), np.nan)
    step = int(np.clip(mixtures.at_once // len(recipients), 1, _COLUMNS_AT_ONCE))
    for first in range(0, width, step):
        if first and time.monotonic() > deadline:
            break
        moved[:, first : first + step] = 0
        pair, column = np.nonzero(differ[:, first : first + step])
        if len(pair):
            unchanged = np.arange(width) != first + column[:, None]
            mixed = mixtures.probabilities(recipients[pair], donors[pair], unchanged)
            moved[pair, first + column] = np.abs(mixed - baseline[recipients[pair]]).sum(axis=1) / 2
    by_row = moved.reshape(repeats, count, width).mean(axis=0)
    spread = by_row.std(axis=0, ddof=1) / count**0.5
    return pd.DataFrame({"column": list(rows), "importance": by_row.mean(axis=0), "spread": spread})


def _normalised_name(name: object) -> str:
    return " ".join(str(name).split())


def importance_shares(
    table: pd.DataFrame, names: Iterable[object], sources: Mapping[str, str]
) -> np.ndarray:
    """Give the importance of each of the `names` as a share, as scikit-learn does.

    `sources` gives the column that a feature was made from.
    """
    columns = [_normalised_name(sources.get(name, name)) for name in table["column"]]
    totals = table["importance"].groupby(columns).sum(min_count=1)
    shares = np.array([totals.get(_normalised_name(name), 0) for name in names])
    return np.asarray(shares / (np.nansum(shares) or 1))
