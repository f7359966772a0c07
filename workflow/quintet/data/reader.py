"""Read new rows by a model's schema, and check them against its profile."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from quintet.data.checks.profile import ColumnProfile, Profile, learn_profile
from quintet.data.checks.shift import ANY_NUMBER, NumericRanges, ShiftChecker, is_ordinary
from quintet.data.columns.cells import normalise_cell
from quintet.data.columns.frames import as_frame, cells_of, single_row
from quintet.data.columns.schema import AnyColumn, TableSchema, TypedRows
from quintet.data.formats.blocks import read_blocks
from quintet.data.raw import KeptRows, RawTable
from quintet.data.spec import ReadOptions
from quintet.errors import DatasetError, naming_file

_NUMBER_TYPES = {float, int, np.float64, np.int64}


class _PlainColumn(NamedTuple):
    """The numbers and words of a column that the quick path for one row takes unchanged."""

    name: str
    low: float
    high: float
    words: set[str]
    schema: AnyColumn
    profile: ColumnProfile


@dataclass(frozen=True)
class RowReader:
    """The reader of a model's new rows, which types them as in training and checks them."""

    schema: TableSchema
    profile: Profile

    @classmethod
    def learn(cls, features: pd.DataFrame, schema: TableSchema) -> "RowReader":
        """Make the reader of an anonymised training table."""
        return cls(schema, learn_profile(features, schema))

    @staticmethod
    def from_json(content: Any) -> "RowReader":
        """Make a reader of a card's `table_schema` and `profile`."""
        profile = TypeAdapter(Profile).validate_python(content["profile"])
        return RowReader(TableSchema.from_json(content["table_schema"]), profile)

    def __getstate__(self) -> dict[str, Any]:
        return {"schema": self.schema, "profile": self.profile}

    @cached_property
    def limits(self) -> NumericRanges:
        return NumericRanges(self.schema, self.profile)

    def checker(self) -> ShiftChecker:
        return ShiftChecker(self.schema, self.profile, self.limits)

    def with_options(self, options: ReadOptions) -> "RowReader":
        schema = self.schema.with_options(options)
        return self if schema is self.schema else replace(self, schema=schema)

    def read_block(
        self, frame: pd.DataFrame, checker: ShiftChecker, lines: Any = None
    ) -> TypedRows:
        """Read a part of a batch. Its index holds the rows' lines, unless `lines` does."""
        lines = frame.index if lines is None else lines
        rows = self.schema.apply(cells_of(frame, lines), frame.index)
        checker.add(rows, lines)
        return rows

    def read_file(
        self, path: Path, options: ReadOptions, checker: ShiftChecker
    ) -> Iterator[tuple[RawTable, TypedRows]]:
        """Read a file in blocks, keeping empty rows so that the answers line up."""
        keep = KeptRows(empty=True, subheaders=not self.schema.subheaders)
        for raw in read_blocks(path, options, self.schema.names, keep):
            yield raw, self.read_block(raw.inputs, checker)

    def as_named_frame(self, X: Any) -> pd.DataFrame:
        """Make a frame of any table. Columns go by their order if either side has no names."""
        frame, names = X if isinstance(X, pd.DataFrame) else as_frame(X), self.schema.names
        if frame.shape[1] == len(names) and "0" in (names[0], str(frame.columns[0])):
            columns, numbered = list(map(str, frame)), list(map(str, range(len(names))))
            if numbered in (columns, names) and set(columns) != set(names):
                return frame.set_axis(names, axis=1)
        return frame

    def read(self, X: Any, accept_shift: bool = False) -> TypedRows:
        """Read and check a table or a row that is in memory. Notes come as Python warnings."""
        frame, checker = self.as_named_frame(X), self.checker()
        with naming_file("X"):
            rows = self.read_block(frame, checker, range(1, len(frame) + 1))
            notes = checker.notes(accept_shift)
        for name in self._with_none if len(frame) > 1 else []:
            codes, words = rows.columns[name]
            if "None" not in words and (codes < 0).any():
                notes.append(
                    f"Column '{name}' has gaps but no 'None', which was a category in training. "
                    "If pandas read the file, give it keep_default_na=False."
                )
        for note in notes:
            warnings.warn(note, stacklevel=4)
        return rows

    @cached_property
    def _plain_columns(self) -> list[_PlainColumn]:
        columns = []
        for column in self.schema.columns:
            profile, (low, high) = self.profile.get(column.name, ColumnProfile(0, 0)), (1.0, 0.0)
            if column.kind == "numeric" and column.unit != "%" and not column.empty:
                low, high = profile.possible or ANY_NUMBER
                low = max([low, *(code + 1 for code in column.gap_codes)])
            categories = column.categories if column.kind == "category" and not column.empty else ()
            words = {word for word in categories if column.read(word) == (word, None)}
            columns.append(_PlainColumn(column.name, low, high, words, column, profile))
        return columns

    def read_plain_row(self, X: Any) -> dict[str, Any] | None:
        """Give the typed values of a dict or a frame of one row, if there is nothing to note.

        This reads each cell as `read` does, without the cost of arrays.
        """
        row = single_row(X)
        if row is None:
            return None
        values, filled = {}, False
        for name, low, high, words, column, profile in self._plain_columns:
            value = row.get(name, row)
            kind = type(value)
            if (kind in _NUMBER_TYPES and low <= value <= high) or (kind is str and value in words):
                values[name], filled = value, True
                continue
            if value is row or (column.empty and normalise_cell(value) is not None):
                return None
            try:
                value, remark = column.read(normalise_cell(value))
            except DatasetError:
                return None
            if (remark or type(value) is float) and not is_ordinary(value, remark, profile):
                return None
            filled = filled or (value is not None and value == value)
            values[name] = getattr(column, "gap", None) if value is None else value
        return values if filled else None

    @cached_property
    def _with_none(self) -> list[str]:
        """The columns in which pandas would confuse the category `None` with true gaps."""
        columns = (column for column in self.schema.columns if column.kind == "category")
        return [column.name for column in columns if "None" in column.categories and not column.gap]
