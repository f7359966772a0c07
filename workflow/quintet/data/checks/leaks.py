"""Find rows that are not independent, which random folds reward a learner for recalling."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from quintet.data.checks.column_checks import as_floats

NAMES_A_GROUP = re.compile(
    r"(?i:(^|[\W_])(id|uuid|patient|subject|user|customer|speaker|session|participant"
    r"|person|client|member|account|household|student|employee|device|mrn)"
    r"([\W_]?(id|no|nr|number|code|name))?$)|[a-z]I[Dd]$"
)
_NAMES_A_MEASURE = re.compile(r"(?i)[\W_](as|per|of|since)[\W_]|^(n|num|is|has|years|months|days)_")
_NOT_WHEN_OBSERVED = re.compile(r"(?i)birth|born|(^|[\W_])dob($|[\W_])")
NAMES_A_TIME = re.compile(r"(?i)(^|[\W_])(step|time(stamp)?|date|day|week|month|year|period)$")
_NAMES_A_MOMENT = re.compile(r"(?i)(^|[\W_])(date(time)?|timestamp|epoch|created)$|_at$")
_PERIOD = r"(19|20)\d\d(-[01]\d|-?Q[1-4]|-?W\d\d)"  # which sort as text
_EARLIEST_MOMENT = 190_000  # as a year and a month, a day or a Unix time
_FEWEST_GROUPS = 8
_MANY_GROUPS, _SMALL_GROUP = 60, 20
_SURPRISE = 15  # minus the log of the chance that so many groups have one label each
_COPIED_SHARE = 0.2
_GLANCE = 400  # the first rows, which settle most columns


def _strays(codes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Whether each row's label differs from that of one row with the same code."""
    of_code = np.empty(codes.max() + 1, labels.dtype)
    of_code[codes] = labels
    return np.asarray(labels != of_code[codes])


def _looks_like_groups(values: np.ndarray, labels: np.ndarray, named: bool) -> bool:
    """Many values that repeat, each with one label, as a measurement's would not."""
    if values[0] % 1 > 0:
        return False
    glance = pd.factorize(values[:_GLANCE], use_na_sentinel=False)[0]
    if _strays(glance, labels[:_GLANCE]).mean() > 0.1:
        return False
    present = ~np.isnan(values)
    codes, labels = pd.factorize(values[present], sort=True)[0], labels[present]
    sizes = np.bincount(codes)
    repeated = sizes > 1
    if repeated.sum() < _FEWEST_GROUPS or sizes[repeated].sum() < len(values) / 2:
        return False
    pure = np.bincount(codes, _strays(codes, labels))[repeated] == 0
    shares = np.bincount(labels[repeated[codes]]) / sizes[repeated].sum()
    by_chance = (shares[:, None] ** sizes[repeated].clip(max=50)).sum(axis=0)
    mixed = (1 - pure.mean()) > min(0.05, (1 - by_chance.mean()) / 5)
    if mixed or (values[present] % 1).any() or -np.log(by_chance[pure]).sum() < _SURPRISE:
        return False
    label_of = np.empty(len(sizes), labels.dtype)
    label_of[codes] = labels
    # A measurement that decides the class changes it at a few cuts only.
    return named or bool(
        np.count_nonzero(np.diff(label_of[repeated])) > 2 * np.count_nonzero(shares)
    )


def row_keys(columns: Sequence[np.ndarray], shuffled: bool) -> np.ndarray:
    """A hash of each row of these float columns, which may first be shuffled one by one."""
    draw = np.random.default_rng(0)
    keys = np.zeros(len(columns[0]), np.uint64)
    for values, factor in zip(columns, draw.integers(2**62, size=len(columns)), strict=True):
        bits = (draw.permutation(values) if shuffled else values).view(np.uint64)
        keys += (bits ^ (bits >> np.uint64(32))) * np.uint64(2 * factor + 1)
    return keys


def _copied_share(columns: Sequence[np.ndarray], shuffled: bool) -> float:
    """The share of rows that repeat an earlier one."""
    return 1 - len(pd.unique(row_keys(columns, shuffled))) / len(columns[0])


def unnatural_copies(columns: Sequence[np.ndarray]) -> float:
    """The share of copied rows, if it is large though the columns vary enough to tell rows apart.

    Few or coarse columns make equal rows natural. That shows when each column is shuffled alone.
    """
    if _copied_share(columns[:8], shuffled=False) < _COPIED_SHARE:
        return 0
    share = _copied_share(columns, shuffled=False)
    varied = sum(len(pd.unique(values)) > 10 for values in columns) > 1
    unnatural = share >= _COPIED_SHARE and varied and _copied_share(columns, True) < share / 10
    return share if unnatural else 0


def _names_things(values: np.ndarray, others: Sequence[np.ndarray], labels: np.ndarray) -> bool:
    """Whether groups are more like patients than like codes that decide the class.

    They are if they are many and small, or if their rows are alike beyond being of one class.
    """
    groups = len(pd.unique(values))
    if groups >= _MANY_GROUPS and len(values) <= _SMALL_GROUP * groups:
        return True
    table = pd.DataFrame(dict(enumerate(others[:_GLANCE])), range(len(values)))
    within, of_classes = (table.groupby(key).var().mean() for key in (values, labels))
    return bool((within < of_classes / 2).mean() >= 0.5)


class Suspected(NamedTuple):
    """What seems to tie a table's rows together.

    A `group` that `is_id` is surely no feature. `time` says when a row was observed.
    """

    group: str | None
    is_id: bool
    copies: float
    time: str | None
    is_date: bool

    def warnings(self) -> dict[str, str]:
        found = {}
        if self.group:
            found["group"] = (
                f"The values of column '{self.group}' repeat, each with one label. If they name "
                "patients, customers or the like, the estimates are too good: set `group` to "
                f"'{self.group}'."
            )
        elif self.copies:
            found["copies"] = (
                f"{self.copies:.0%} of the rows repeat another row's values, so the estimates are "
                "too good for new cases. Remove the copies, or set `group` to a column that they "
                "share."
            )
        if self.is_date:
            found["time"] = (
                f"Column '{self.time}' holds dates. If the model is to predict later rows, the "
                f"estimates may be too good: set `time` to '{self.time}'."
            )
        return found


def _likely_times(table: pd.DataFrame) -> list[str]:
    """The columns that may say when a row was observed. Sorted ones come first, then dates."""

    def is_time(name: str, column: pd.Series) -> bool:
        if column.dtype != float:
            values = column.dtype.categories
            return len(values) > 4 and all(re.fullmatch(_PERIOD, str(one)) for one in values)
        rising = NAMES_A_TIME.search(name) and column.is_monotonic_increasing
        moment = _NAMES_A_MOMENT.search(name) and column.min() > _EARLIEST_MOMENT
        return name in dates or (bool(rising or moment) and column.nunique() > 4)

    def is_sorted(column: pd.Series) -> bool:
        values = pd.Series(as_floats(column)).dropna()
        return bool(values.is_monotonic_increasing or values.is_monotonic_decreasing)

    dates = table.attrs.get("dates", [])
    found = [n for n, own in table.items() if is_time(n, own) and not _NOT_WHEN_OBSERVED.search(n)]
    return sorted(found, key=lambda name: (not is_sorted(table[name]), name not in dates))


def suspected(
    table: pd.DataFrame, ignored: Mapping[str, pd.Series], labels: np.ndarray
) -> Suspected:
    """Of a typed table, and of the columns that were left out of it, as categories.

    Of ids that lie within each other, as sessions do within users, the coarser is the group.
    """
    features = {name: as_floats(column) for name, column in table.items()}
    columns = {name: as_floats(column) for name, column in ignored.items()} | features
    named = {n for n in columns if NAMES_A_GROUP.search(n) and not _NAMES_A_MEASURE.search(n)}
    dates, copies = table.attrs.get("dates", []), unnatural_copies(list(features.values()))
    groups = [
        name
        for name, values in columns.items()
        if name not in dates
        and (name in named or not copies)
        and _looks_like_groups(values, labels, name in named or name in ignored)
    ]
    ids = [name for name in groups if name in named]
    group = min(ids, key=lambda name: len(pd.unique(columns[name])), default=None)
    group = group or next(iter(groups), None)
    others = [values for name, values in features.items() if name != group]
    is_id = bool(group and (group in named or _names_things(columns[group], others, labels)))
    time = next(iter(_likely_times(table)), None)
    return Suspected(group, is_id, copies, time, time in dates)
