"""Plan which rows a race trains and tests on, and in which order."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from quintet.data.checks.leaks import row_keys
from quintet.data.splits.roles import Split, Splits, in_time_order
from quintet.data.splits.splitting import split_rows
from quintet.errors import DatasetError

ALL_ROWS, LATEST = -1, -2  # in place of a split: the final fit, and the test on the latest rows
# These were chosen by judgement. More rows and folds give surer scores, and take more time.
FOLDS, _MAX_FOLDS = 5, 40
_LATEST_SHARE, _MIN_LATEST_ROWS = 0.2, 20
_ROWS_PER_FOLD = 20_000  # beyond five of these, folds get more numerous and not larger
_ENOUGH_HELD_OUT = 15_000
_MIN_CONFLICTS, _CONFLICT_SHARE = 5, 0.1  # of repeated rows, to call the repeats natural
_FIRST_SAMPLE, _SAMPLE_GROWTH = 4000, 4


@dataclass(frozen=True)
class Schedule:
    """The splits of a race in running order. Training rows end with those to sample first.

    `copies` counts the rows that repeat another and were kept in its fold. `latest` tests on the
    last rows by a date that the other splits ignore.
    """

    rows: Splits
    splits: list[Split]
    copies: int = 0
    latest: Split | None = None

    def rows_of(self, split: int) -> Split:
        if split == ALL_ROWS:
            all_rows = in_time_order(np.arange(len(self.rows.label)), self.rows.time)
            return all_rows, all_rows[:0]
        return self.latest if split == LATEST and self.latest else self.splits[split]

    @property
    def samples(self) -> list[int]:
        """The growing numbers of rows to train on in the first split, up to all that it has."""
        whole, sizes, size = len(self.splits[0][0]), [], _FIRST_SAMPLE
        while 2.5 * size < whole:
            sizes.append(size)
            size *= _SAMPLE_GROWTH
        return [*sizes, whole]


def copied_rows(features: pd.DataFrame, labels: np.ndarray) -> np.ndarray | None:
    """Give identical rows one code. Return None if no rows repeat, or if they repeat naturally.

    Repeats are natural if shuffling each column on its own leaves at least half as many, or if they
    often differ in label, which copies of one record would not.
    """
    columns = [
        (column if column.dtype == float else pd.factorize(column)[0])
        for _, column in features.items()
    ]
    numbers = [np.asarray(column, float) for column in columns]
    codes, distinct = pd.factorize(row_keys(numbers, shuffled=False))
    copies = len(codes) - len(distinct)
    if not copies or 2 * (len(codes) - len(pd.unique(row_keys(numbers, shuffled=True)))) >= copies:
        return None
    conflicts = (
        np.bincount(pd.DataFrame({"row": codes, "label": labels}).drop_duplicates()["row"]) > 1
    ).sum()
    natural = conflicts >= max(_MIN_CONFLICTS, _CONFLICT_SHARE * (np.bincount(codes) > 1).sum())
    return None if natural else np.asarray(codes)


def _merge_groups(groups: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """Merge the groups that share a copied row."""
    size = groups.max() + copies.max() + 2
    links = coo_array((np.ones(len(groups)), (groups, groups.max() + 1 + copies)), (size, size))
    return np.asarray(connected_components(links, directed=False)[1][groups])


def _split_with_copies(rows: Splits, copies: np.ndarray, folds: int, seed: int) -> list[Split]:
    """Split the distinct rows, and put each copy in the fold of its original."""
    splits = split_rows(rows, np.unique(copies, return_index=True)[1], folds, seed)
    test_masks = [np.isin(copies, copies[test]) for _, test in splits]
    return [(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in test_masks]


def _latest_split(time: np.ndarray) -> Split | None:
    """Hold out the latest rows, keeping equal times together. Return None if they are too few."""
    order = np.argsort(time, kind="stable")
    start = np.searchsorted(time[order], time[order[int((1 - _LATEST_SHARE) * len(time))]])
    enough = start >= len(time) / 2 and len(time) - start >= _MIN_LATEST_ROWS
    return (order[:start], order[start:]) if enough else None


def make_schedule(
    features: pd.DataFrame, rows: Splits, seed: int, likely_time: pd.Series | None = None
) -> Schedule:
    """Plan five splits, or fewer if they hold out enough rows. By time, the latest comes first."""
    count = len(rows.label)
    folds = int(np.clip(count // _ROWS_PER_FOLD, FOLDS, _MAX_FOLDS))
    copies = copied_rows(features, rows.label) if rows.time is None else None
    if copies is not None and rows.group is not None:
        joined = _merge_groups(rows.group, copies)
        if len(np.unique(joined)) >= FOLDS:
            rows = replace(rows, group=joined)
        else:
            copies = None
    if rows.time is not None:
        splits = split_rows(rows, np.arange(count), max(folds, 2 * FOLDS - 1), seed)[::-1]
    elif copies is not None and rows.group is None:
        splits = _split_with_copies(rows, copies, folds, seed)
        rows = replace(rows, group=copies)
    else:
        splits = split_rows(rows, np.arange(count), folds, seed)
    if not splits:
        raise DatasetError("has too few distinct rows, groups or times to hold any out. Add rows.")
    needed = min(FOLDS, math.ceil(_ENOUGH_HELD_OUT * len(splits) / sum(len(t) for _, t in splits)))
    order = np.random.default_rng(seed).permutation(count) if rows.time is None else rows.time
    ordered = [(a[np.argsort(order[a], kind="stable")], b) for a, b in splits[:needed]]
    latest = None if likely_time is None else _latest_split(likely_time.to_numpy())
    return Schedule(rows, ordered, 0 if copies is None else int(count - copies.max() - 1), latest)
