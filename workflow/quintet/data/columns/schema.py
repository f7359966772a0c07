"""Hold how a table's columns are read, as decided in training, and apply that to later rows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field, TypeAdapter

from quintet.data.columns.cells import Cell, Cells
from quintet.data.columns.kinds import (
    CategorySchema,
    DateSchema,
    NumberSchema,
    Remark,
    TagsSchema,
    TextSchema,
    TimeSchema,
)
from quintet.data.columns.words import NO_VALUE
from quintet.data.spec import ReadOptions, find_column
from quintet.errors import DatasetError, quoted_list

Measure = NumberSchema | DateSchema | TimeSchema
AnyColumn = Measure | CategorySchema | TextSchema | TagsSchema
_MICROSECONDS = {"date": 86_400e6, "time": 1e6}  # in the unit of each kind


class CodedColumn(NamedTuple):
    """A column of words or of tags' flags, as each row's position in `values`. None is a gap."""

    codes: np.ndarray
    values: list[Any]

    @property
    def gaps(self) -> np.ndarray:
        return np.asarray(np.array([value is None for value in self.values])[self.codes])


@dataclass
class RemarkedCells:
    """The cells of a column that drew one remark: the rows of each, and the first one's line."""

    line: int
    rows: Counter[Cell]


Remarks = dict[tuple[str, Remark], RemarkedCells]  # by column


def _read_vectorised(column: AnyColumn, cells: Cells, remarks: Remarks) -> np.ndarray | None:
    """Do what `column.read` does for each cell, if the cells' type lets NumPy or Arrow do it."""
    values, dtype_kind, remark = cells.values, cells.values.dtype.kind, None
    if isinstance(column, NumberSchema) and column.unit != "%":
        if dtype_kind in "biuf" and isinstance(values, np.ndarray):
            numbers = values.astype(float, copy=False)
        elif dtype_kind in "biuf":
            numbers = values.to_numpy(float, na_value=np.nan)
        elif (plain := cells.plain_numbers) and plain.mark in (None, column.decimal or "point"):
            numbers, remark = plain.values, plain.mark and Remark.BY_MARK
        else:
            return None
        if np.isinf(numbers).any() or (
            column.gap_codes and np.isin(numbers, column.gap_codes).any()
        ):
            return None
        if remark:
            remarks[column.name, remark] = RemarkedCells(cells.lines[0], Counter())
        return np.asarray(numbers)
    if (column.kind, dtype_kind) in (("date", "M"), ("time", "m")):
        times = pd.DatetimeIndex(values) if dtype_kind == "M" else pd.TimedeltaIndex(values)
        if isinstance(column, DateSchema) and column.zoned == (times.tz is None):
            return None
        ticks = np.asarray(times, f"{dtype_kind}8[us]")
        return np.where(np.isnat(ticks), np.nan, ticks.view(np.int64) / _MICROSECONDS[column.kind])
    return None


def _read_column(column: AnyColumn, cells: Cells, remarks: Remarks) -> np.ndarray | CodedColumn:
    if not column.empty and (numbers := _read_vectorised(column, cells, remarks)) is not None:
        return numbers
    codes, distinct = cells.coded
    if column.empty:
        gap = column.read(None)[0]
        unused = (cell is not None and str(cell).lower() not in NO_VALUE for cell in distinct)
        results = [(gap, Remark.UNUSED if filled else None) for filled in unused]
    else:
        results = list(map(column.read, distinct))
    for position, (_, remark) in enumerate(results):
        if remark:
            if (column.name, remark) not in remarks:
                remarks[column.name, remark] = RemarkedCells(cells.first_line(position), Counter())
            remarks[column.name, remark].rows[distinct[position]] += int(cells.counts[position])
    values = [value for value, _ in results]
    return np.array(values)[codes] if isinstance(column, Measure) else CodedColumn(codes, values)


@dataclass(frozen=True)
class TableSchema:
    """The columns that a model reads.

    `subheaders` says whether its file had rows of units or questions under the header.
    """

    columns: tuple[Annotated[AnyColumn, Field(discriminator="kind")], ...] = ()
    subheaders: bool = False

    def __getstate__(self) -> dict[str, Any]:
        return {"columns": self.columns, "subheaders": self.subheaders}

    @staticmethod
    def from_json(content: Any) -> "TableSchema":
        return _ADAPTER.validate_python(content)

    def to_json(self) -> Any:
        return _ADAPTER.dump_python(self, mode="json")

    @classmethod
    def from_typed(cls, features: pd.DataFrame) -> "TableSchema":
        """Describe a table that holds plain floats and categories already."""
        return cls(
            tuple(
                CategorySchema(name, categories=tuple(column.cat.categories))
                if isinstance(column.dtype, pd.CategoricalDtype)
                else NumberSchema(name)
                for name, column in features.items()
            )
        )

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def tag_lists(self) -> list[TagsSchema]:
        return [column for column in self.columns if isinstance(column, TagsSchema)]

    @cached_property
    def features(self) -> dict[str, Measure | CategorySchema | TextSchema]:
        """The columns of the typed table, in which the flags of any tags come last."""
        others = {c.name: c for c in self.columns if not isinstance(c, TagsSchema)}
        flags = {name: NumberSchema(name) for tags in self.tag_lists for name in tags.flag_names}
        return others | flags

    @cached_property
    def sources(self) -> dict[str, str]:
        """The name of the column that each feature is made from."""
        flags = {name: tags.name for tags in self.tag_lists for name in tags.flag_names}
        return {name: flags.get(name, name) for name in self.features}

    @cached_property
    def measures(self) -> list[Measure]:
        """The columns of numbers, dates and times."""
        return [column for column in self.columns if isinstance(column, Measure)]

    def names_of(self, kind: str) -> list[str]:
        return [column.name for column in self.columns if column.kind == kind]

    def restricted_to(self, features: pd.DataFrame) -> "TableSchema":
        """Keep only the columns and the categories that a typed table still has."""
        present = {self.sources[name] for name in features}
        columns = [column for column in self.columns if column.name in present]
        for i, column in enumerate(columns):
            if isinstance(column, CategorySchema):
                categories = tuple(features[column.name].cat.categories)
                gap = column.gap if column.gap in categories else None
                columns[i] = replace(column, categories=tuple(sorted(categories)), gap=gap)
        return replace(self, columns=tuple(columns))

    def with_options(self, options: ReadOptions) -> "TableSchema":
        """Take the decimal mark and the order of dates from the user, where they gave one."""
        columns = list(self.columns)
        for i, column in enumerate(columns):
            if isinstance(column, NumberSchema) and options.decimal:
                columns[i] = replace(column, decimal=options.decimal)  # type: ignore[arg-type]
            elif isinstance(column, DateSchema) and options.dates:
                columns[i] = replace(column, order=options.dates)  # type: ignore[arg-type]
        return replace(self, columns=tuple(columns)) if options.decimal or options.dates else self

    def find_columns(self, names: Sequence[str]) -> list[str]:
        """Give each column's name as it is spelt among the names of a table."""
        present = set(names)
        spelt = [n if n in present else find_column(n, list(names)) for n in self.names]
        if absent := [name for name, other in zip(self.names, spelt, strict=True) if other is None]:
            raise DatasetError(
                f"lacks the column(s) {quoted_list(absent)}, which the model was trained on. "
                "Add them, with empty cells if the values are unknown."
            )
        return [str(name) for name in spelt]

    def apply(self, table: Mapping[str, Cells], index: pd.Index) -> "TypedRows":
        """Read every cell by itself. No other cell, and no other row, has a say in its value."""
        rows = TypedRows(self, index)
        for column, name in zip(self.columns, self.find_columns(list(table)), strict=True):
            rows.columns[column.name] = _read_column(column, table[name], rows.remarks)
        return rows


_ADAPTER = TypeAdapter(TableSchema)


def _to_categorical(column: CategorySchema | TextSchema, coded: CodedColumn) -> pd.Categorical:
    """Build a categorical column, in which unseen values become further categories."""
    categories, words = column.categories if column.kind == "category" else (), coded.values
    names = [*categories, *sorted(set(words).difference(categories, [None]))]
    positions = {name: position for position, name in enumerate(names)}
    codes = np.array([positions.get(word, -1) for word in words], np.int32)[coded.codes]
    return pd.Categorical.from_codes(codes, pd.Index(names, dtype="str"), validate=False)


@dataclass
class TypedRows:
    """Rows as a schema read them, with its remarks on their cells."""

    schema: TableSchema
    index: pd.Index
    columns: dict[str, Any] = field(default_factory=dict)  # floats, or a `CodedColumn`
    remarks: Remarks = field(default_factory=dict)

    @cached_property
    def measures(self) -> np.ndarray:
        """The numbers, dates and times, of shape (columns, rows)."""
        values = [self.columns[column.name] for column in self.schema.measures]
        return np.array(values).reshape(len(values), len(self.index))

    @cached_property
    def blank(self) -> np.ndarray:
        """A mask of the rows that have nothing in them."""
        blank = np.ones(len(self.index), bool)
        for values in self.columns.values():
            blank &= values.gaps if isinstance(values, CodedColumn) else np.isnan(values)
            if not blank.any():
                break
        return blank

    @cached_property
    def words(self) -> dict[str, CodedColumn]:
        """The columns of categories and of text, with the category that a gap stands for."""
        words = {}
        for column in (c for c in self.schema.columns if c.kind in ("category", "text")):
            (codes, values), gap = self.columns[column.name], getattr(column, "gap", None)
            words[column.name] = CodedColumn(codes, [v or gap for v in values] if gap else values)
        return words

    def flags(self, column: TagsSchema) -> np.ndarray:
        """Give the flags of a column of tags, of shape (tags, rows)."""
        codes, values = self.columns[column.name]
        return np.asarray(np.array([row or (0.0,) * len(column.tags) for row in values])[codes].T)

    @cached_property
    def features(self) -> pd.DataFrame:
        """The typed table of floats and categories, which is what learners are given."""
        features = {
            column.name: self.columns[column.name]
            if isinstance(column, Measure)
            else _to_categorical(column, self.words[column.name])
            for column in self.schema.columns
            if not isinstance(column, TagsSchema)
        }
        for column in self.schema.tag_lists:
            features |= dict(zip(column.flag_names, self.flags(column), strict=True))
        return pd.DataFrame(features, self.index)
