"""Warnings about columns that would make a study's results misleading."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|index|key|uuid|row)$|^unnamed)|[a-z]I[Dd]$")
_FOLLOWERS = bytes(range(0x80, 0xC0)).decode("cp1252", "ignore")  # of a UTF-8 lead byte
_GARBLED = re.compile(f"[ÂÃÄÅÐÑ][{_FOLLOWERS}]|â€|\ufffd")
_MOST_NAMED = 4
FEWEST_ROWS = 20  # with fewer, any column may be unique or match the target by chance


def _identifies_rows(name: str, values: np.ndarray, words: bool) -> bool:
    if values[0] % 1 or (span := float(np.ptp(values))) + 1 < 0.95 * len(values):
        return False
    if len(pd.unique(values)) < 0.95 * len(values) or (values % 1).any():
        return False
    consecutive = span < 1.1 * len(values)
    return bool(words or consecutive or (np.diff(values) >= 0).all() or _ID_NAME.search(name))


def _copies(values: np.ndarray, labels: np.ndarray) -> bool:
    """Whether each class goes with exactly one value, and each value with one class."""
    if len(set(values[:FEWEST_ROWS].tolist())) != len(set(labels[:FEWEST_ROWS].tolist())):
        return False  # the first rows settle most columns
    return np.array_equal(pd.factorize(values)[0], pd.factorize(labels)[0])


def _case_twins(name: str, values: list[str]) -> list[str]:
    spellings: dict[str, list[str]] = {}
    for value in values:
        spellings.setdefault(value.casefold(), []).append(value)
    twins = min(((key, found) for key, found in spellings.items() if found[1:]), default=None)
    if not twins:
        return []
    return [
        f"'{twins[1][0]}' and '{twins[1][1]}' in column '{name}' count as different values. "
        "Spell them alike if they are the same."
    ]


def _garbled(name: str, values: list[str]) -> list[str]:
    found = next(filter(_GARBLED.search, values), None)
    if found is None:
        return []
    return [
        f"'{found}' in column '{name}' looks garbled, as if the file mixed two encodings. "
        "Correct it, and save the file as UTF-8."
    ]


def _spellings(column: pd.Series) -> list[str]:
    return [str(value) for value in column.dropna().unique()]


def case_twins(name: str, column: pd.Series) -> list[str]:
    """Values that differ only in letter case. They are kept apart, as in genotypes."""
    return _case_twins(name, _spellings(column))


def garbled(name: str, column: pd.Series) -> list[str]:
    """UTF-8 that was taken for Windows-1252, as when rows from two files are pasted together."""
    return _garbled(name, _spellings(column))


def total_row(last: pd.Series) -> list[str]:
    if not last.astype("str").str.fullmatch(r"(?i)(grand )?(totals?|sum):?").any():
        return []
    return [f"Line {last.name} looks like a row of totals, but was read as data. Remove it if so."]


def _identifiers(names: list[str]) -> list[str]:
    """Many such columns get one warning, so that they do not crowd out the others."""
    if len(names) <= _MOST_NAMED:
        return [
            f"Column '{n}' seems to identify rows. If so, list it under `ignore`." for n in names
        ]
    listed = ", ".join(f"'{name}'" for name in names[:_MOST_NAMED])
    return [
        f"Columns {listed} and {len(names) - _MOST_NAMED} more differ in nearly every row. List "
        "them under `ignore` if they identify rows, and not if they are ranks."
    ]


def as_floats(column: pd.Series) -> np.ndarray:
    """Numbers as they are and categories as codes, with NaN for gaps."""
    cells = column.values
    if isinstance(cells, pd.Categorical):
        return np.where(cells.codes < 0, np.nan, cells.codes)
    return np.asarray(cells)


def column_warnings(
    features: pd.DataFrame, labels: pd.Series, floats: Mapping[str, np.ndarray] | None = None
) -> list[str]:
    """`floats` has the columns `as_floats`, if they are at hand."""
    floats = floats or {name: as_floats(column) for name, column in features.items()}
    warnings, unique, dates = [], [], features.attrs.get("dates", [])
    classes = pd.factorize(labels.loc[features.index])[0]
    for (name, values), kind in zip(floats.items(), features.dtypes, strict=True):
        words, gaps = isinstance(kind, pd.CategoricalDtype), np.isnan(values)
        values, truth = (values[~gaps], classes[~gaps]) if gaps.any() else (values, classes)
        if len(values) >= FEWEST_ROWS and _copies(values, truth):
            warnings.append(
                f"Column '{name}' is a copy of the target, so accuracies will be too good. "
                "List it under `ignore`."
            )
        elif len(values) >= FEWEST_ROWS and _identifies_rows(name, values, words):
            unique += [] if name in dates else [name]  # those are told to become `time`
        elif words:
            names = kind.categories.tolist()
            found = [names[code] for code in pd.unique(values).astype(int).tolist()]
            warnings += _case_twins(name, found) + _garbled(name, found)
    return _identifiers(unique) + warnings
