"""Read the columns that say how rows count: `group`, `time` and `weight`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from quintet.data.columns.inference import read_features, read_numbers
from quintet.data.raw import RawTable
from quintet.data.spec import ReadOptions
from quintet.errors import DatasetError

_PERIOD = r"(?i)^(\d{4})[-/ ]?[mqw]?(\d\d?)$"  # 2024-03, 2024Q1, 2024-W07


def _ranks(column: pd.Series, setting: str) -> pd.Series:
    if column.isna().any():
        raise DatasetError(
            f"column '{column.name}' (`{setting}`) is empty on line {column.isna().idxmax()}. Fill "
            "it or remove the row."
        )
    return pd.Series(pd.factorize(column, sort=True)[0], name=column.name, dtype=np.int32)


def read_single_column(
    column: pd.Series, raw: RawTable, options: ReadOptions
) -> tuple[pd.Series, bool]:
    """Read one of a file's columns as floats, or else as categories, and say if it has dates."""
    table = replace(raw, frame=column.to_frame(), how=[])
    schema, features = read_features(
        table, ReadOptions(decimal=options.decimal, dates=options.dates)
    )
    values = features[column.name] if schema.measures else as_categories(column)
    return values, bool(schema.names_of("date"))


def as_categories(column: pd.Series) -> pd.Series:
    table = RawTable(column.to_frame())
    return read_features(table, ReadOptions(categorical=(column.name,)))[1][column.name]


def read_weights(column: pd.Series, raw: RawTable, options: ReadOptions) -> pd.Series:
    weights = read_numbers(replace(raw, frame=column.to_frame(), how=[]), options)[column.name]
    if (invalid := ~(weights >= 0)).any():
        raise DatasetError(
            f"column '{column.name}' (`weight`) is empty or below zero on line {invalid.idxmax()}. "
            "Give every row a weight of zero or more."
        )
    if not weights.any():
        raise DatasetError(f"column '{column.name}' (`weight`) has only zeros. Name another.")
    return weights


def read_groups(column: pd.Series) -> pd.Series:
    """Give each row its group's code. To be safe, names that differ only in case are one group."""
    return _ranks(as_categories(column).astype("str").str.casefold(), "group")


def read_times(column: pd.Series, raw: RawTable, options: ReadOptions) -> pd.Series:
    """Rank each row among the column's distinct dates, times or numbers."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype("str").fillna("")
    if column.dtype == "str" and column.str.contains(r"\d[^\d.,]").any():
        year, part = (numbers.astype(float) for _, numbers in column.str.extract(_PERIOD).items())
        if year.notna().eq(column.ne("")).all():
            return _ranks((100 * year + part).rename(column.name), "time")
    values = read_single_column(column, raw, options)[0]
    if values.dtype != float:
        raise DatasetError(
            f"column '{column.name}' (`time`) has values such as '{column.iloc[0]}', whose order "
            "is unknown. Write dates as 2024-03-01, or use numbers."
        )
    return _ranks(values, "time")
