"""One column's cells, and what they would be as numbers, dates, times or categories."""

import unicodedata
from functools import cached_property
from string import ascii_lowercase

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from quintet.data import numbers, times

BLANK = ("", "?")
NA_WORDS = ("na", "n/a", "n.a.", "nan", "null", "#n/a", "<na>", "\\n")
# Missing among numbers or dates, but possibly a real value among words.
NOT_A_NUMBER = (
    *("none", "nil", "-", "--", "–", "—", ".", "missing", "#div/0!", "#value!", "#num!", "#null!"),
    *(f".{letter}" for letter in ascii_lowercase),  # Stata's reasons for a gap
)
GAPS = BLANK + NA_WORDS + NOT_A_NUMBER
_NO_WORD, _NO_VALUE = (pa.array(words, pa.large_string()) for words in (BLANK + NA_WORDS, GAPS))
_BOOLEANS = pa.array(["true", "false", None], pa.large_string())
_NULL = pa.scalar(None, pa.large_string())


def _as_text(column: pd.Series) -> pa.Array:
    text = (column if column.dtype == "str" else column.astype("str")).array.__arrow_array__()
    return text.chunk(0) if text.num_chunks == 1 else text.combine_chunks()


def _without(text: pa.Array, gaps: pa.Array) -> pa.Array:
    missing = pc.is_in(pc.ascii_lower(text), gaps)
    return pc.if_else(missing, _NULL, text) if missing.true_count else text


def _one_spelling(words: pa.Array) -> pa.Array:
    if not pc.is_in(pc.ascii_lower(words), _BOOLEANS).false_count:
        return pc.ascii_capitalize(words)
    if pc.ends_with(words, "0").true_count:
        words = pc.replace_substring_regex(words, r"^(-?\d+)[.,]0+$", r"\1")
    if not pc.string_is_ascii(words).false_count:
        return words
    return pa.array([w and unicodedata.normalize("NFC", w) for w in words.to_pylist()], words.type)


def plain_words(text: pd.Series) -> pd.Series:
    """One spelling for booleans, whole numbers and accents, which programs write differently."""
    coded = _as_text(text).dictionary_encode()
    words = _one_spelling(coded.dictionary).take(coded.indices)
    return pd.Series(words, text.index, "str", text.name)


class Cells:
    """Each reading is worked out once, so deciding on it and applying it cost one pass."""

    def __init__(self, column: pd.Series) -> None:
        self.column = column
        self._numbers: dict[str, np.ndarray | None] = {}
        self._days: dict[bool, pd.Series] = {}

    @cached_property
    def text(self) -> pa.Array:
        """Null where a cell stands for a missing number or date."""
        return _without(_as_text(self.column), _NO_VALUE)

    @cached_property
    def _first_cells(self) -> list[str]:
        return [cell for cell in self.text[:8].to_pylist() if cell]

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
                values = numbers.to_numbers(self.text, mark)
                values = values if np.isnan(values).sum() == self.text.null_count else None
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

    def categories(self) -> pd.Categorical:
        if isinstance(self.column.dtype, pd.CategoricalDtype):
            return self.column.array
        coded = _as_text(self.column).dictionary_encode()
        words = _one_spelling(_without(coded.dictionary, _NO_WORD))
        names = words.unique().drop_null().sort()
        codes = pc.index_in(words, names).take(coded.indices).fill_null(-1).to_numpy()
        return pd.Categorical.from_codes(codes, pd.Index(names, dtype="str"), validate=False)
