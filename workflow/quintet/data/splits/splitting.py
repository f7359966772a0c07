"""Split rows for cross-validation: stratified, by group, or from the past to the future."""

import warnings
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import numpy as np

from quintet.data.splits.folds import require_rows, stratified
from quintet.data.splits.roles import Split, Splits, roles_of, splits_of
from quintet.errors import DatasetError

Seed = int | list[int]
_MOST_STRATIFIED_GROUPS = 5000  # beyond, chance balances the classes and the splitter is slow
_STRADDLERS_TESTED = 1 / 3


@lru_cache(maxsize=4)  # stacking deals the same rows for every candidate
def _grouped(packed: bytes, count: int, state: int) -> np.ndarray:
    from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

    labels, groups = np.frombuffer(packed, np.int64).reshape(2, -1)
    fold, distinct = np.zeros(len(labels), np.int16), len(np.unique(groups))
    if (count := min(count, distinct)) < 2:
        return fold
    tests = []
    if distinct <= _MOST_STRATIFIED_GROUPS:
        # It warns of a rare class, refuses if all are rare, and can leave a fold empty.
        with warnings.catch_warnings(action="ignore"), suppress(ValueError):
            stratifying = StratifiedGroupKFold(count, shuffle=True, random_state=state)
            tests = [test for _, test in stratifying.split(labels, labels, groups)]
    if not tests or not all(map(len, tests)):
        plain = GroupKFold(count, shuffle=True, random_state=state)
        tests = [test for _, test in plain.split(labels, labels, groups)]
    for number, test in enumerate(tests):
        fold[test] = number
    return fold


def assign_folds(
    labels: np.ndarray, count: int, seed: Seed, groups: np.ndarray | None
) -> np.ndarray:
    """A fold number per row, with classes spread evenly and no group divided."""
    if groups is None:
        return stratified(labels, count, seed)
    state = int(np.random.default_rng(seed).integers(2**31))
    return _grouped(np.array([labels, groups], np.int64).tobytes(), count, state).copy()


def _forward(time: np.ndarray, count: int) -> list[Split]:
    """Each split tests on a stretch of time and trains on all before it. No moment is divided."""
    from sklearn.model_selection import TimeSeriesSplit

    moments, moment = np.unique(time, return_inverse=True)
    if len(moments) < 3:
        stretches = [np.array([1])] * (len(moments) - 1)
    else:
        splitter = TimeSeriesSplit(min(count, len(moments) - 1))
        stretches = [test for _, test in splitter.split(moments)]
    return [
        (np.flatnonzero(moment < stretch[0]), np.flatnonzero(np.isin(moment, stretch)))
        for stretch in stretches
    ]


def _parted(split: Split, groups: np.ndarray, draw: np.random.Generator) -> Split:
    """A group with rows on both sides keeps those of one side, drawn by lot."""
    train, test = split
    straddling = draw.permutation(np.intersect1d(groups[train], groups[test]))
    tested, trained = np.split(straddling, [int(len(straddling) * _STRADDLERS_TESTED + 0.5)])
    if np.isin(groups[test], trained).all():
        tested, trained = np.split(straddling, [1])
    return train[~np.isin(groups[train], tested)], test[~np.isin(groups[test], trained)]


def split_rows(splits: Splits, rows: np.ndarray, count: int, seed: Seed) -> list[Split]:
    """Up to `count` splits of some rows, none with an empty side."""
    groups = None if splits.group is None else splits.group[rows]
    if splits.time is None:
        found = splits_of(assign_folds(splits.label[rows], count, seed, groups))
    else:
        found, draw = _forward(splits.time[rows], count), np.random.default_rng(seed)
        found = found if groups is None else [_parted(split, groups, draw) for split in found]
    return [(rows[train], rows[test]) for train, test in found if len(train) and len(test)]


def make_splits(
    name: str,
    labels: np.ndarray,
    classes: list[str],
    folds: int,
    seed: int,
    repeats: int = 1,
    group: np.ndarray | None = None,
    time: np.ndarray | None = None,
    weight: np.ndarray | None = None,
) -> Splits:
    """`folds` splits for each repeat. `group` and `time` are a whole number per row."""
    require_rows(name, len(labels), folds)
    if time is not None and repeats > 1:
        raise DatasetError(f"{name}: splits by `time` would repeat exactly. Remove `repeats`.")
    rows = np.arange(len(labels))
    splits = Splits(roles_of([], len(rows)), labels, labels, classes, group, time, repeats, weight)
    found = []
    for repeat in range(repeats):
        found += split_rows(splits, rows, folds, [seed, 0, repeat] if repeat else seed)
    if len(found) < folds * repeats:
        raise DatasetError(f"{name}: {_too_few(splits, rows)} for {folds} folds. Lower `folds`.")
    return replace(splits, roles=roles_of(found, len(rows)))


def official_splits(name: str, own: Splits, official: list[list[int]] | None) -> Splits:
    """In place of Quintet's `own`, from a task's fold for each repeat and row."""
    if official is None:
        raise DatasetError(
            f"{name}: the mirror lacks the task's splits. Copy its .source.json too."
        )
    folds, repeats, rows = max(official[0]) + 1, len(official), len(own.label)
    if own.constrained or len(official[0]) != rows:
        raise DatasetError(
            f"{name}: the task's splits are of all rows, without `group` or `time`. To split in "
            "another way, name the data set in place of the task."
        )
    if own.count != folds * own.repeats or own.repeats > repeats:
        raise DatasetError(
            f"{name}: the task has {folds} folds and {repeats} repeat(s). Set `folds` to {folds}, "
            f"and `repeats` to at most {repeats}."
        )
    found = [split for fold in official[: own.repeats] for split in splits_of(np.array(fold))]
    return replace(own, roles=roles_of(found, rows))


def _too_few(splits: Splits, rows: np.ndarray) -> str:
    ties = {"group(s)": splits.group, "distinct time(s)": splits.time}
    counts = [f"{len(np.unique(t[rows])):,} {noun}" for noun, t in ties.items() if t is not None]
    return f"has {' and '.join(counts) or f'{len(rows)} row(s)'}, too few"


def inner_splits(name: str, splits: Splits, split: int, count: int, seed: int) -> Splits:
    """Splits of one split's training rows, of the same kind. No test label is looked at."""
    rows = np.sort(splits.train(split))
    found = split_rows(splits, rows, count, [seed, split])
    if not found:
        raise DatasetError(
            f"{name}: the training part of fold {split} {_too_few(splits, rows)} to split again. "
            "Change `folds`, or set `validation: pooled`."
        )
    return replace(splits, roles=roles_of(found, len(splits.label)), repeats=1)


def all_inner_splits(name: str, splits: Splits, inner_folds: int, seed: int) -> list[Splits]:
    return [inner_splits(name, splits, split, inner_folds, seed) for split in range(splits.count)]
