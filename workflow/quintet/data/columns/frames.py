"""Bring data frames, dicts and Arrow tables to the form of a file's cells."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from quintet.data.columns.cells import Cells, normalise_cell
from quintet.errors import DatasetError

_FIRST_INEXACT = 2.0**53  # from here on, a float does not hold every whole number
_CELL_TYPES = {str, float, int, bool, np.float64, np.int64}
# pandas would make floats of whole numbers with a gap, and round the long ones.
_NULLABLE_INTEGERS = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}


def is_row(rows: Any) -> bool:
    """Say whether something is a single row: a dict of cells, or a Series indexed by names."""
    if isinstance(rows, pd.Series):
        return rows.index.inferred_type == "string"
    is_dict = isinstance(rows, Mapping) and not hasattr(rows, "toarray")  # as one sparse matrix is
    return is_dict and not all(map(pd.api.types.is_list_like, rows.values()))


def is_table(rows: Any) -> bool:
    """Say whether something has named columns, as frames, dicts and lists of dicts do."""
    if isinstance(rows, list | tuple):
        return bool(rows) and is_row(rows[0])
    if isinstance(rows, Mapping):
        return not hasattr(rows, "toarray")
    is_arrow = hasattr(rows, "to_pandas") and len(rows.shape) == 2
    return isinstance(rows, pd.DataFrame) or is_arrow or is_row(rows)


def from_arrow(table: pa.Table) -> pd.DataFrame:
    return table.to_pandas(use_threads=False, types_mapper=_NULLABLE_INTEGERS.get)


def as_frame(rows: Any) -> pd.DataFrame:
    """Make a frame of any table or array. The cells of dicts and lists keep their own types."""
    if is_row(rows):
        rows = [rows]
    if hasattr(rows, "to_pandas"):
        frame = from_arrow(rows.to_arrow() if hasattr(rows, "to_arrow") else rows)
    elif isinstance(rows, list | tuple) and is_table(rows):
        frame = pd.DataFrame(list(map(dict, rows)), dtype=object)
    elif isinstance(rows, Mapping) and all(isinstance(v, list | tuple) for v in rows.values()):
        frame = pd.DataFrame(rows, dtype=object)
    else:
        frame = pd.DataFrame(rows)
    return frame.rename(columns=str)


def normalise_names(names: Any) -> list[str]:
    """Spell a table's column names as a file's header gives them."""
    normalised = [" ".join(str(name).split()) for name in names]
    if len(set(normalised)) < len(normalised):
        name = next(name for name in normalised if normalised.count(name) > 1)
        raise DatasetError(f"has more than one column named '{name}'. Rename one.")
    return normalised


def cells_of(frame: pd.DataFrame, lines: Any = None) -> dict[str, Cells]:
    """Give a frame's columns by name. Its index holds their lines, unless `lines` does."""
    lines = frame.index if lines is None else lines
    columns = (column for _, column in frame.items())
    pairs = zip(normalise_names(frame.columns), columns, strict=True)
    return {name: Cells.of(column, lines) for name, column in pairs}


def single_row(rows: Any) -> Mapping[Any, Any] | None:
    """Give the cells by name of a dict that is one row, or of a frame that has only one."""
    if type(rows) is dict:
        return rows if any(type(cell) in _CELL_TYPES for cell in rows.values()) else None
    if isinstance(rows, pd.DataFrame) and len(rows) == 1 and rows.columns.is_unique:
        cells = rows.iloc[0].tolist()  # which makes floats of whole numbers that are beside floats
        if not any(type(cell) is float and abs(cell) >= _FIRST_INEXACT for cell in cells):
            return dict(zip(rows.columns.tolist(), cells, strict=True))
    return None


def as_cells(column: pd.Series) -> pd.Series:
    """Turn a column into text, unless its type is that of numbers, dates, times or categories."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        if column.dtype.categories.dtype.kind not in "Mm":
            return column.cat.rename_categories(str)
        column = column.astype(column.dtype.categories.dtype)
    if column.dtype.kind in "iufMm":
        return column
    if pd.api.types.infer_dtype(column) in ("mixed", "unknown-array", "bytes"):  # as lists are
        column = pd.Series(np.array([*map(normalise_cell, column)], object), column.index)
    return column.astype("str").str.strip().fillna("")


def as_file_cells(frame: pd.DataFrame) -> pd.DataFrame:
    """Give a frame the names, the cells and the line numbers that its file would have."""
    frame = frame.set_axis(normalise_names(frame), axis=1).set_axis(range(1, len(frame) + 1))
    return pd.DataFrame({name: as_cells(column) for name, column in frame.items()}, frame.index)
