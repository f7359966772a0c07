"""Find rows that are not independent, which random folds reward a learner for recalling."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from quintet.data.checks.column_checks import as_floats
from quintet.data.checks.privacy import ID_NAME_PATTERN
from quintet.data.columns.schema import TableSchema

_PERIOD = r"(19|20)\d\d(-[01]\d|-?Q[1-4]|-?W\d\d)"  # these sort correctly as text
_UNIX_TIMES = 1e9, 2**31  # seconds, from 2001 to 2038
# These values, and the thresholds in the functions below, were chosen by judgement. They trade
# missed leaks against false warnings.
_MAX_STUDY_DAYS = 20 * 365  # unsorted dates that span more are more like dates of birth
_MIN_GROUPS = 8
_SMALL_GROUP_ROWS = 20
_MIN_SURPRISAL = 15  # minus the log of the chance that so many groups have one label each
_MIN_COPIED = 0.2  # the share of rows that repeat another
_HEAD_ROWS = 400  # the first rows, which settle most columns


def _label_mismatches(codes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Flag the rows whose label differs from that of one chosen row with the same code."""
    label_by_code = np.empty(codes.max() + 1, labels.dtype)
    label_by_code[codes] = labels
    return np.asarray(labels != label_by_code[codes])


def _looks_like_groups(values: np.ndarray, labels: np.ndarray, named_as_id: bool) -> bool:
    """Say whether many values repeat, each with one label, as a measurement's would not."""
    if values[0] % 1 > 0:
        return False
    head_codes = pd.factorize(values[:_HEAD_ROWS], use_na_sentinel=False)[0]
    if _label_mismatches(head_codes, labels[:_HEAD_ROWS]).mean() > 0.1:
        return False
    present = ~np.isnan(values)
    codes, labels = pd.factorize(values[present], sort=True)[0], labels[present]
    sizes = np.bincount(codes)
    repeated = sizes > 1
    if repeated.sum() < _MIN_GROUPS or sizes[repeated].sum() < len(values) / 2:
        return False
    pure = np.bincount(codes, _label_mismatches(codes, labels))[repeated] == 0
    shares = np.bincount(labels[repeated[codes]]) / sizes[repeated].sum()
    by_chance = (shares[:, None] ** sizes[repeated].clip(max=50)).sum(axis=0)
    mixed = (1 - pure.mean()) > min(0.05, (1 - by_chance.mean()) / 5)
    if mixed or (values[present] % 1).any() or -np.log(by_chance[pure]).sum() < _MIN_SURPRISAL:
        return False
    label_by_code = np.empty(len(sizes), labels.dtype)
    label_by_code[codes] = labels
    # A measurement that decides the class changes it at a few cuts only.
    return named_as_id or bool(
        np.count_nonzero(np.diff(label_by_code[repeated])) > 2 * np.count_nonzero(shares)
    )


def row_keys(columns: Sequence[np.ndarray], shuffled: bool) -> np.ndarray:
    """Hash each row of some float columns, optionally after shuffling each column separately."""
    rng = np.random.default_rng(0)
    keys = np.zeros(len(columns[0]), np.uint64)
    for values, factor in zip(columns, rng.integers(2**62, size=len(columns)), strict=True):
        bits = (rng.permutation(values) if shuffled else values).view(np.uint64)
        keys += (bits ^ (bits >> np.uint64(32))) * np.uint64(2 * factor + 1)
    return keys


def _copied_share(columns: Sequence[np.ndarray], shuffled: bool) -> float:
    """Compute the share of rows that repeat an earlier one."""
    return 1 - len(pd.unique(row_keys(columns, shuffled))) / len(columns[0])


def suspicious_copy_share(columns: Sequence[np.ndarray]) -> float:
    """Compute the share of duplicate rows, or 0 if it is small or chance could explain it.

    Few or coarse columns make equal rows natural. That shows when each column is shuffled alone.
    """
    if _copied_share(columns[:8], shuffled=False) < _MIN_COPIED:
        return 0
    share = _copied_share(columns, shuffled=False)
    varied = sum(len(pd.unique(values)) > 10 for values in columns) > 1
    unnatural = share >= _MIN_COPIED and varied and _copied_share(columns, True) < share / 10
    return share if unnatural else 0


def _are_entities(values: np.ndarray, features: Sequence[np.ndarray], labels: np.ndarray) -> bool:
    """Say whether groups are more like patients than like codes that decide the class.

    They are if they are many and small, or if their rows are alike beyond being of one class.
    """
    n_groups = len(pd.unique(values))
    if len(values) / n_groups <= min(_SMALL_GROUP_ROWS, n_groups / 3):
        return True
    table = pd.DataFrame(dict(enumerate(features[:_HEAD_ROWS])), range(len(values)))
    group_variance, class_variance = (table.groupby(key).var().mean() for key in (values, labels))
    return bool((group_variance < class_variance / 2).mean() >= 0.5)


class SuspectedDependence(NamedTuple):
    """The columns and duplicates that seem to make a table's rows depend on each other.

    A `group` that `is_id` is surely no feature. `time` says when a row was observed.
    """

    group: str | None
    is_id: bool
    copies: float
    time: str | None
    is_date: bool

    def warnings(self) -> dict[str, str]:
        messages = {}
        if self.group:
            messages["group"] = (
                f"The values of column '{self.group}' repeat, each with one label. If they name "
                "patients, customers or the like, the estimates are too good: set `group` to "
                f"'{self.group}'."
            )
        elif self.copies:
            messages["copies"] = (
                f"{self.copies:.0%} of the rows repeat another row's values, so the estimates are "
                "too good for new cases. Remove the copies, or set `group` to a column that they "
                "share."
            )
        if self.is_date:
            messages["time"] = (
                f"Column '{self.time}' holds dates. If the model is to predict later rows, the "
                f"estimates may be too good: set `time` to '{self.time}'."
            )
        return messages


def _days_spanned(values: np.ndarray) -> float:
    """Measure the days spanned by Unix times or by numbers such as 20240301, else return inf."""
    low, high = values.min(), values.max()
    for per_second in (1, 1000):
        if _UNIX_TIMES[0] <= low / per_second and high / per_second <= _UNIX_TIMES[1]:
            return float(high - low) / per_second / 86_400
    for digits in (1, 100):
        if 1900 <= low // (100 * digits) <= high // (100 * digits) <= 2100:
            months = values // digits % 100
            return (
                365 * (high - low) / 100 / digits
                if 1 <= months.min() <= months.max() <= 12
                else np.inf
            )
    return np.inf


def _likely_time_columns(table: pd.DataFrame, schema: TableSchema, labels: np.ndarray) -> list[str]:
    """List the columns that may say when a row was observed: sorted ones first, then dates."""
    dates, ranks = schema.names_of("date"), {}
    sorted_by_class = np.count_nonzero(np.diff(labels)) < len(pd.unique(labels))
    for name, column in table.items():
        values = as_floats(column)
        if column.dtype != float:
            periods = column.dtype.categories
            if len(periods) <= 4 or not all(re.fullmatch(_PERIOD, str(p)) for p in periods):
                continue
        elif name not in dates and (values[:_HEAD_ROWS] % 1 > 0).any():
            continue
        if not len(values := values[~np.isnan(values)]):
            continue
        steps = np.diff(values)
        rising, falling = bool((steps >= 0).all()), bool((steps <= 0).all())
        if name in dates:
            is_time = rising or falling or np.ptp(values) < _MAX_STUDY_DAYS
        else:
            counts_up = rising and not sorted_by_class and not ID_NAME_PATTERN.search(name)
            is_time = column.dtype != float or counts_up or _days_spanned(values) < _MAX_STUDY_DAYS
        if is_time and (name in dates or len(pd.unique(values)) > 4):
            ranks[name] = not (rising or falling), name not in dates
    return sorted(ranks, key=ranks.__getitem__)


def find_dependence(
    table: pd.DataFrame, schema: TableSchema, ignored: Mapping[str, pd.Series], labels: np.ndarray
) -> SuspectedDependence:
    """Look for groups, duplicate rows and a time column in a typed table.

    `ignored` holds the columns that were left out of it, as categories. If ids are nested, as
    sessions are within users, the coarser is the group.
    """
    features = {name: as_floats(column) for name, column in table.items()}
    columns = {name: as_floats(column) for name, column in ignored.items()} | features
    id_names = {n for n in columns if ID_NAME_PATTERN.search(n)}
    dates, copies = schema.names_of("date"), suspicious_copy_share(list(features.values()))
    groups = [
        name
        for name, values in columns.items()
        if name not in dates
        and (name in id_names or not copies)
        and _looks_like_groups(values, labels, name in id_names or name in ignored)
    ]
    ids = [name for name in groups if name in id_names]
    group = min(ids, key=lambda name: len(pd.unique(columns[name])), default=None)
    group = group or next(iter(groups), None)
    others = [values for name, values in features.items() if name != group]
    is_id = bool(group and (group in id_names or _are_entities(columns[group], others, labels)))
    time = next(iter(_likely_time_columns(table, schema, labels)), None)
    return SuspectedDependence(group, is_id, copies, time, time in dates)
