"""Warnings about columns that would make a study's results misleading."""

import re

import numpy as np
import pandas as pd

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|index|key|uuid|row)$|^unnamed)|[a-z]I[Dd]$")
_FOLLOWERS = bytes(range(0x80, 0xC0)).decode("cp1252", "ignore")  # of a UTF-8 lead byte
_GARBLED = f"[ÂÃÄÅÐÑ][{_FOLLOWERS}]|â€|\ufffd"
_MOST_NAMED = 4
FEWEST_ROWS = 20  # with fewer, any column may be unique or match the target by chance


def _identifies_rows(name: str, values: pd.Series) -> bool:
    if values.nunique() < 0.95 * len(values):
        return False
    if isinstance(values.dtype, pd.CategoricalDtype):
        return True
    if (values % 1 != 0).any():
        return False
    consecutive = np.ptp(values.to_numpy()) < 1.1 * len(values)
    return bool(consecutive or values.is_monotonic_increasing or _ID_NAME.search(name))


def _copies(values: pd.Series, labels: pd.Series) -> bool:
    """Whether each class goes with exactly one value, and each value with one class."""
    classes = labels.nunique()
    if values.nunique() != classes:
        return False
    return len(pd.DataFrame({"value": values, "label": labels}).drop_duplicates()) == classes


def case_twins(name: str, column: pd.Series) -> list[str]:
    """Values that differ only in letter case. They are kept apart, as in genotypes."""
    values = pd.Series(column.dropna().unique()).astype("str")
    twins = values[values.str.casefold().duplicated(keep=False)].sort_values(
        key=lambda v: v.str.casefold()
    )
    if twins.empty:
        return []
    return [
        f"'{twins.iloc[0]}' and '{twins.iloc[1]}' in column '{name}' count as different values. "
        "Spell them alike if they are the same."
    ]


def garbled(name: str, column: pd.Series) -> list[str]:
    """UTF-8 that was taken for Windows-1252, as when rows from two files are pasted together."""
    values = pd.Series(column.dropna().unique()).astype("str")
    found = values[values.str.contains(_GARBLED)]
    if found.empty:
        return []
    return [
        f"'{found.iloc[0]}' in column '{name}' looks garbled, as if the file mixed two encodings. "
        "Correct it, and save the file as UTF-8."
    ]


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


def column_warnings(features: pd.DataFrame, labels: pd.Series) -> list[str]:
    warnings, unique = [], []
    for name, column in features.items():
        values = column.dropna()
        if len(values) >= FEWEST_ROWS and _copies(values, labels[values.index]):
            warnings.append(
                f"Column '{name}' is a copy of the target, so accuracies will be too good. "
                "List it under `ignore`."
            )
        elif len(values) >= FEWEST_ROWS and _identifies_rows(name, values):
            unique.append(name)
        elif isinstance(column.dtype, pd.CategoricalDtype):
            warnings += case_twins(name, column) + garbled(name, column)
    return _identifiers(unique) + warnings
