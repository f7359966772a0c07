"""Warn about columns that would make a study's results misleading."""

import re

import numpy as np
import pandas as pd

from quintet.data.columns.schema import TableSchema

_UTF8_CONTINUATION_BYTES = bytes(range(0x80, 0xC0)).decode("cp1252", "ignore")
_GARBLED = re.compile(f"[ÂÃÄÅÐÑ][{_UTF8_CONTINUATION_BYTES}]|â€|\ufffd")
_MAX_LISTED = 4  # by judgement, to keep a warning short
FEWEST_ROWS = 20  # by judgement: with fewer, any column may be unique or match the target by chance


def _is_row_number(values: np.ndarray) -> bool:
    """Say whether the values are nearly all distinct integers that are sorted or consecutive."""
    if values[0] % 1 or (span := float(np.ptp(values))) + 1 < 0.95 * len(values):
        return False
    if len(pd.unique(values)) < 0.95 * len(values) or (values % 1).any():
        return False
    return bool(span < 1.1 * len(values) or (np.diff(values) >= 0).all())


def _distinct_values(column: pd.Series) -> list[str]:
    """List a categorical column's values in order of first appearance."""
    names = column.dtype.categories.tolist()
    return [names[code] for code in pd.unique(column.values.codes).tolist() if code >= 0]


def case_variant_warnings(name: str, column: pd.Series) -> list[str]:
    """Warn of values that differ only in letter case. They are kept apart, as in genotypes."""
    spellings: dict[str, list[str]] = {}
    for value in _distinct_values(column):
        spellings.setdefault(value.casefold(), []).append(value)
    twins = min(((key, group) for key, group in spellings.items() if group[1:]), default=None)
    if not twins:
        return []
    return [
        f"'{twins[1][0]}' and '{twins[1][1]}' in column '{name}' count as different values. "
        "Spell them alike if they are the same."
    ]


def encoding_warnings(name: str, column: pd.Series) -> list[str]:
    """Warn of UTF-8 that was decoded as Windows-1252, as when two files are pasted together."""
    match = next(filter(None, map(_GARBLED.search, _distinct_values(column))), None)
    if match is None:
        return []
    return [
        f"'{match[0]}' in column '{name}' looks garbled, as if the file mixed two encodings. "
        "Correct it, and save the file as UTF-8."
    ]


def total_row_warnings(row: pd.Series) -> list[str]:
    if not row.astype("str").str.fullmatch(r"(?i)(grand )?(totals?|sum):?").any():
        return []
    return [f"Line {row.name} looks like a row of totals, but was read as data. Remove it if so."]


def _identifier_warnings(names: list[str]) -> list[str]:
    """Warn of likely identifiers. Many share one warning, so that they do not crowd out others."""
    if len(names) <= _MAX_LISTED:
        return [
            f"Column '{n}' seems to identify rows. If so, list it under `ignore`." for n in names
        ]
    listed = ", ".join(f"'{name}'" for name in names[:_MAX_LISTED])
    return [
        f"Columns {listed} and {len(names) - _MAX_LISTED} more differ in nearly every row. List "
        "them under `ignore` if they identify rows, and not if they are ranks."
    ]


def as_floats(column: pd.Series) -> np.ndarray:
    """Convert a column to floats, with categories as their codes and NaN for gaps."""
    cells = column.values
    if isinstance(cells, pd.Categorical):
        return np.where(cells.codes < 0, np.nan, cells.codes)
    return np.asarray(cells)


def column_warnings(features: pd.DataFrame, schema: TableSchema) -> list[str]:
    """List the warnings about a table, which is anonymised so that none quotes a rare value."""
    warnings, identifiers = [], []
    skipped = {*schema.names_of("date"), *schema.names_of("text")}
    for name, column in features.items():
        if name in skipped:
            continue
        if column.dtype != float:
            warnings += case_variant_warnings(name, column)
        elif len(values := (cells := column.values)[~np.isnan(cells)]) >= FEWEST_ROWS:
            identifiers += [name] * _is_row_number(values)
    return _identifier_warnings(identifiers) + warnings
