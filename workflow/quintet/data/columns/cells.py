"""Hold one column's cells, in whichever type a file, a frame or a list of rows gave them."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from quintet.data.columns.numbers import DecimalMark
from quintet.data.columns.words import NO_VALUE, normalise_spellings

Cell = None | bool | int | float | str | datetime | timedelta
_NO_VALUE_ARRAY = pa.array(NO_VALUE, pa.large_string())
_TO_FLOATS = pc.CastOptions(pa.float64())
_UNMIXED_TYPES = ("string", "floating", "integer", "boolean", "empty")


def normalise_cell(value: Any) -> Cell:
    """Bring any value to one of Python's own few types. A gap of any kind becomes None."""
    if type(value) is str or type(value) is int or type(value) is bool or value is None:
        return value
    if isinstance(value, list | tuple | set | frozenset | np.ndarray):
        return ",".join(map(str, value))
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.kind}8[us]")
    if isinstance(value, np.generic):
        value = value.item()
    if pd.isna(value) is True:
        return None
    if isinstance(value, float | Decimal):
        return float(value)
    if isinstance(value, pd.Timestamp):
        return value.to_pydatetime(warn=False)
    if isinstance(value, datetime | timedelta | int):
        return value
    if isinstance(value, date):
        return datetime.combine(value, time())
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def _to_arrow(values: Any) -> pa.Array:
    text = values.__arrow_array__()
    return text.chunk(0) if text.num_chunks == 1 else text.combine_chunks()


def _nullify_gaps(text: pa.Array) -> pa.Array:
    """Make gaps null. No gap ends in a digit, so in a column of numbers few cells are looked up."""
    _, offsets, data = text.buffers()
    ends = np.frombuffer(offsets, np.int64, len(text) + 1, 8 * text.offset)
    missing = ends[1:] == ends[:-1]
    last_bytes = np.frombuffer(data, np.uint8).take(ends[1:] - 1) if not missing.all() else ends[1:]
    if len(words := np.flatnonzero(((last_bytes < ord("0")) | (last_bytes > ord("9"))) & ~missing)):
        are_gaps = pc.is_in(pc.ascii_lower(text.take(words)), _NO_VALUE_ARRAY)
        missing[words] = are_gaps.to_numpy(zero_copy_only=False)
    if not missing.any():
        return text
    missing |= text.is_null().to_numpy(zero_copy_only=False) if text.null_count else False
    present = pa.py_buffer(np.packbits(np.pad(~missing, (text.offset, 0)), bitorder="little"))
    return pa.Array.from_buffers(text.type, len(text), [present, offsets, data], -1, text.offset)


def _contains(text: pa.Array, mark: str) -> bool:
    """Say whether any cell has a mark. The array's bytes settle most columns at once."""
    if mark.encode() not in text.buffers()[2].to_pybytes():
        return False
    return any(pc.match_substring(cells, mark).true_count for cells in (text[:64], text))


def normalise_words(text: pd.Series) -> pd.Series:
    """Respell a column of text as `normalise_spellings` does."""
    coded = _to_arrow(text.astype("str").array).dictionary_encode()
    words = pa.array(normalise_spellings(coded.dictionary.to_pylist()), pa.large_string())
    return pd.Series(words.take(coded.indices), text.index, "str", text.name)


class PlainNumbers(NamedTuple):
    """A column's numbers, the decimal mark that it shows, if any, and its text with null gaps."""

    values: np.ndarray
    mark: DecimalMark | None
    text: pa.Array


class Cells:
    """A column's values, as an array of NumPy or pandas, and the lines that they are on.

    Each view of them is worked out once, so inferring a schema and applying it share the work.
    """

    def __init__(self, values: Any, lines: Sequence[int]) -> None:
        self.values, self.lines = values, lines

    @classmethod
    def of(cls, column: pd.Series, lines: Any = None) -> "Cells":
        is_numpy = isinstance(column.dtype, np.dtype)
        return cls(
            column.values if is_numpy else column.array, column.index if lines is None else lines
        )

    @cached_property
    def coded(self) -> tuple[np.ndarray, list[Cell]]:
        """The rows' codes, and the distinct cells that they index. The last cell is a gap."""
        values = self.values
        if values.dtype.kind == "O" and not isinstance(values.dtype, pd.CategoricalDtype):
            if isinstance(values.dtype, pd.StringDtype):
                codes, distinct = values.factorize()
                return codes, [*distinct.tolist(), None]
            if pd.api.types.infer_dtype(values) not in _UNMIXED_TYPES:  # 1 and True would be one
                return np.arange(len(values)), [*map(normalise_cell, values), None]
        codes, distinct = pd.factorize(values)
        return codes, [*map(normalise_cell, distinct), None]

    @cached_property
    def counts(self) -> np.ndarray:
        """The number of rows that have each of the distinct cells."""
        codes, distinct = self.coded
        return np.roll(np.bincount(codes + 1, minlength=len(distinct)), -1)

    def first_line(self, position: int) -> int:
        """Find the line on which one of the distinct cells first occurs."""
        return self.lines[int((self.coded[0] == position).argmax())]

    def filled(self, gaps: frozenset[str] = NO_VALUE) -> dict[str, int]:
        """Count the rows of each distinct text, other than those that stand for a gap."""
        pairs = zip(self.coded[1], self.counts.tolist(), strict=True)
        return {c: rows for c, rows in pairs if isinstance(c, str) and c.lower() not in gaps}

    @cached_property
    def plain_numbers(self) -> PlainNumbers | None:
        """The numbers of a column of text that has only digits and one kind of decimal mark."""
        if not isinstance(self.values, pd.arrays.ArrowStringArray) or not len(self.values):
            return None
        text = _to_arrow(self.values)
        first = text[0].as_py()
        if first and first[0].isalpha() and first.lower() not in NO_VALUE:  # most other columns
            return None
        text = _nullify_gaps(text)
        point, comma = (_contains(text, mark) for mark in ".,")
        digits = pc.replace_substring(text, ",", ".") if comma and not point else text
        with suppress(pa.ArrowInvalid):
            floats = pc.call_function("cast", [digits], _TO_FLOATS).to_numpy(zero_copy_only=False)
            return PlainNumbers(floats, "point" if point else "comma" if comma else None, text)
        return None
