"""One column's cells, and what they would be as numbers, dates, times or categories."""

from collections import Counter
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from quintet.data.columns import numbers, times
from quintet.data.columns.words import NO_WORD, NOT_A_NUMBER, one_spelling, padded_twins
from quintet.data.raw import NO_ZONE, ZONE

_NO_VALUE = NO_WORD.union(NOT_A_NUMBER)
_NO_VALUE_ARRAY = pa.array(_NO_VALUE, pa.large_string())


def _as_text(column: pd.Series) -> pa.Array:
    ready = isinstance(column.array, pd.arrays.ArrowStringArray)
    text = (column if ready else column.astype("str")).array.__arrow_array__()
    return text.chunk(0) if text.num_chunks == 1 else text.combine_chunks()


def _without_gaps(text: pa.Array) -> pa.Array:
    """No gap ends in a digit, so in a column of numbers few cells need to be looked up."""
    _, offsets, letters = text.buffers()
    ends = np.frombuffer(offsets, np.int64, len(text) + 1, 8 * text.offset)
    missing = ends[1:] == ends[:-1]
    last = np.frombuffer(letters, np.uint8).take(ends[1:] - 1) if not missing.all() else ends[1:]
    if len(words := np.flatnonzero(((last < ord("0")) | (last > ord("9"))) & ~missing)):
        found = pc.is_in(pc.ascii_lower(text.take(words)), _NO_VALUE_ARRAY)
        missing[words] = found.to_numpy(zero_copy_only=False)
    if not missing.any():
        return text
    missing |= text.is_null().to_numpy(zero_copy_only=False) if text.null_count else False
    present = pa.py_buffer(np.packbits(np.pad(~missing, (text.offset, 0)), bitorder="little"))
    return pa.Array.from_buffers(text.type, len(text), [present, offsets, letters], -1, text.offset)


def plain_words(text: pd.Series) -> pd.Series:
    """One spelling for booleans, whole numbers and accents, which programs write differently."""
    coded = _as_text(text).dictionary_encode()
    words = pa.array(one_spelling(coded.dictionary.to_pylist()), pa.large_string())
    return pd.Series(words.take(coded.indices), text.index, "str", text.name)


@lru_cache(maxsize=32)  # the columns of a wide table share few sets of answers
def _category_type(names: tuple[str, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(names, dtype="str"))


class Cells:
    """Each reading is worked out once, so deciding on it and applying it cost one pass."""

    def __init__(self, column: pd.Series) -> None:
        self.column = column
        self._numbers: dict[str, np.ndarray | None] = {}
        self._days: dict[bool, pd.Series] = {}

    @cached_property
    def _written(self) -> pa.Array:
        return _as_text(self.column)

    @cached_property
    def spellings(self) -> pa.DictionaryArray:
        """The cells as written, gaps included."""
        return self._written.dictionary_encode()

    @cached_property
    def text(self) -> pa.Array:
        """Null where a cell stands for a missing number or date."""
        return _without_gaps(self._written)

    @cached_property
    def _first_cells(self) -> list[str]:
        cells = self._written[:4].to_pylist()
        return [cell for cell in cells if cell and cell.lower() not in _NO_VALUE]

    @cached_property
    def coded(self) -> pa.DictionaryArray:
        return self.text.dictionary_encode()

    @cached_property
    def distinct(self) -> pd.Series:
        """The values of `text`, each indexed by the line it is first on."""
        newest = np.maximum.accumulate(self.coded.indices.fill_null(-1).to_numpy())
        firsts = np.searchsorted(newest, np.arange(len(self.coded.dictionary)))
        return pd.Series(self.coded.dictionary, self.column.index[firsts], "str")

    @cached_property
    def counts(self) -> np.ndarray:
        """How often each of `distinct` occurs."""
        return np.bincount(self.coded.indices.drop_null().to_numpy())

    def per_row(self, values: pd.Series) -> np.ndarray:
        """From a number for each of `distinct` to one for each row."""
        return np.append(values.to_numpy(float), np.nan)[self.coded.indices.fill_null(-1)]

    def numbers(self, mark: str) -> np.ndarray | None:
        """A number per row under that decimal mark, or None if some cell is no such number."""
        if mark not in self._numbers:
            values = None
            if all(numbers.may_be_number(cell, mark) for cell in self._first_cells):
                if mark == "," and not any(numbers.may_contain(self.text, m) for m in ".,"):
                    return self.numbers(".")
                values = numbers.to_numbers(self.text, mark)
                values = (
                    values if np.count_nonzero(np.isnan(values)) == self.text.null_count else None
                )
            self._numbers[mark] = values
        return self._numbers[mark]

    @cached_property
    def dates(self) -> pd.Series:
        """`distinct` in the usual spellings of a date."""
        return times.respelt(self.distinct)

    def days(self, day_first: bool) -> pd.Series:
        """`distinct` as days since 1970."""
        if day_first not in self._days:
            self._days[day_first] = times.to_days(self.dates, day_first)
        return self._days[day_first]

    @cached_property
    def seconds(self) -> pd.Series:
        """`distinct` as times of day or durations."""
        return times.to_seconds(self.distinct)

    def padded_rows(self) -> int:
        """The rows with a code such as `0117`, where `117` is in the column too."""
        if not all(map(str.isdecimal, self._first_cells)):
            return 0
        padded = pc.and_(pc.starts_with(self.text, "0"), pc.ascii_is_decimal(self.text))
        if not pc.any(pc.greater(pc.binary_length(self.text.filter(padded)), 1)).as_py():
            return 0
        return int(self.counts[self.distinct.isin(padded_twins(list(self.distinct)))].sum())

    def notations(self, kind: str) -> Counter[str]:
        """How many cells have each mark that changes what a value means, such as a percent sign."""
        if kind == "date" and self.column.dtype.kind == "M":
            zoned = pd.to_datetime(self.column[:1]).dt.tz is not None
            return Counter({ZONE if zoned else NO_ZONE: int(self.column.count())})
        if kind == "date":
            zoned_rows = int(self.counts[self.dates.str.contains(times.IN_A_ZONE)].sum())
            return +Counter({ZONE: zoned_rows, NO_ZONE: int(self.counts.sum()) - zoned_rows})
        if kind != "numeric" or self.column.dtype.kind in "iuf":
            return Counter()
        return numbers.units(self.text)

    def categories(self) -> pd.Categorical:
        if isinstance(self.column.dtype, pd.CategoricalDtype):
            return self.column.array
        written = self.spellings.dictionary.to_pylist()
        words = [word for word in written if word.lower() not in NO_WORD]
        plain = dict(zip(words, one_spelling(words), strict=True))
        names = {name: code for code, name in enumerate(sorted(set(plain.values())))}
        codes = np.array([*(names[plain[w]] if w in plain else -1 for w in written), -1], np.int32)
        rows = self.spellings.indices
        rows = rows.fill_null(-1) if rows.null_count else rows
        kind = _category_type(tuple(names))
        return pd.Categorical.from_codes(codes.take(rows.to_numpy()), dtype=kind, validate=False)
