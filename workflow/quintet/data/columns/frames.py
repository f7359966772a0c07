"""Tables that come as data frames, brought to the form of a file's cells."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from quintet.errors import DatasetError


def is_table(given: Any) -> bool:
    """A frame of pandas or polars, an Arrow table, a dict, or a list of rows as dicts."""
    if isinstance(given, list | tuple):
        return bool(given) and isinstance(given[0], Mapping)
    if isinstance(given, Mapping):
        return not hasattr(given, "toarray")  # one kind of sparse matrix is a dict
    return isinstance(given, pd.DataFrame) or (
        hasattr(given, "to_pandas") and len(given.shape) == 2
    )


def as_frame(given: Any) -> pd.DataFrame:
    """From a frame, an array, a dict of columns, or one row or a list of rows as dicts."""
    if isinstance(given, Mapping) and not any(map(np.ndim, given.values())):
        given = [given]
    frame = given.to_pandas() if hasattr(given, "to_pandas") else pd.DataFrame(given)
    return frame.rename(columns=str)


def with_plain_names(frame: pd.DataFrame) -> pd.DataFrame:
    """Names as a file's header gives them, and rows counted from 1."""
    frame = frame.rename(columns=lambda name: " ".join(str(name).split()))
    if frame.columns.has_duplicates:
        name = frame.columns[frame.columns.duplicated()][0]
        raise DatasetError(f"has more than one column named '{name}'. Rename one.")
    return frame.set_axis(range(1, len(frame) + 1))


def as_cells(column: pd.Series) -> pd.Series:
    """Numbers, dates and categories stay what they are, and all else becomes text."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.rename_categories(str)
    if column.dtype.kind in "iufM":
        return column
    return column.astype("str").str.strip().fillna("")


def declared_cells(frame: pd.DataFrame) -> pd.DataFrame:
    frame = with_plain_names(frame)
    return pd.DataFrame({name: as_cells(column) for name, column in frame.items()}, frame.index)
