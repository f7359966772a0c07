"""Warnings about columns that would make a study's results misleading."""

import re

import numpy as np
import pandas as pd

from quintet.data.columns.schema import TableSchema

_FOLLOWERS = bytes(range(0x80, 0xC0)).decode("cp1252", "ignore")  # of a UTF-8 lead byte
_GARBLED = re.compile(f"[ÂÃÄÅÐÑ][{_FOLLOWERS}]|â€|\ufffd")
_MOST_NAMED = 4
FEWEST_ROWS = 20  # with fewer, any column may be unique or match the target by chance


def _counts_rows(values: np.ndarray) -> bool:
    """Whole numbers that all differ, and that are in order or leave no gaps."""
    if values[0] % 1 or (span := float(np.ptp(values))) + 1 < 0.95 * len(values):
        return False
    if len(pd.unique(values)) < 0.95 * len(values) or (values % 1).any():
        return False
    return bool(span < 1.1 * len(values) or (np.diff(values) >= 0).all())


def _spellings(column: pd.Series) -> list[str]:
    """Of a column of categories, in the order in which they first come."""
    names = column.dtype.categories.tolist()
    return [names[code] for code in pd.unique(column.values.codes).tolist() if code >= 0]


def case_twins(name: str, column: pd.Series) -> list[str]:
    """Values that differ only in letter case. They are kept apart, as in genotypes."""
    spellings: dict[str, list[str]] = {}
    for value in _spellings(column):
        spellings.setdefault(value.casefold(), []).append(value)
    twins = min(((key, found) for key, found in spellings.items() if found[1:]), default=None)
    if not twins:
        return []
    return [
        f"'{twins[1][0]}' and '{twins[1][1]}' in column '{name}' count as different values. "
        "Spell them alike if they are the same."
    ]


def garbled(name: str, column: pd.Series) -> list[str]:
    """UTF-8 that was taken for Windows-1252, as when rows from two files are pasted together."""
    found = next(filter(None, map(_GARBLED.search, _spellings(column))), None)
    if found is None:
        return []
    return [
        f"'{found[0]}' in column '{name}' looks garbled, as if the file mixed two encodings. "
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


def as_floats(column: pd.Series) -> np.ndarray:
    """Numbers as they are and categories as codes, with NaN for gaps."""
    cells = column.values
    if isinstance(cells, pd.Categorical):
        return np.where(cells.codes < 0, np.nan, cells.codes)
    return np.asarray(cells)


def column_warnings(features: pd.DataFrame, schema: TableSchema) -> list[str]:
    """Of an anonymised table, so that no warning quotes a rare value."""
    warnings, unique = [], []
    others = {*schema.names_of("date"), *schema.names_of("text")}
    for name, column in features.items():
        if name in others:
            continue
        if column.dtype != float:
            warnings += case_twins(name, column)
        elif len(values := (own := column.values)[~np.isnan(own)]) >= FEWEST_ROWS:
            unique += [name] * _counts_rows(values)
    return _identifiers(unique) + warnings
