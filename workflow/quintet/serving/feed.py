"""From a user's rows to the inputs of a compiled model.

Plain values go straight there. Anything else, and every complaint, is left to the column reader.
"""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from quintet.data.reader import NONE, ColumnReader
from quintet.data.times import days_since_1970

_EPOCH, _DAY = datetime(1970, 1, 1, tzinfo=UTC), timedelta(days=1)
# By exact type, since a NumPy duration counts as a whole number.
_NUMBERS = {float, int, bool, *(np.dtype(code).type for code in "?bhilqBHILQefd")}
_PLAIN_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?(Z|[+-]\d\d:\d\d)?)?")
Inputs = dict[str, np.ndarray]
Coded = tuple[np.ndarray, list[str | None]]  # each row's position in the words; a gap's is last


class _NotPlain(ValueError):
    pass


def _is_gap(value: Any) -> bool:
    return value is None or value is pd.NA or value is pd.NaT or value != value


def _number(value: Any, written: re.Pattern[str] | None = None) -> Any:
    """`written` are the texts that can mean only one number."""
    if type(value) in _NUMBERS:
        return value
    if isinstance(value, str) and value:
        if written and written.fullmatch(value):
            return float(value)
    elif np.ndim(value) == 0 and (_is_gap(value) or value == ""):
        return np.nan
    raise _NotPlain


def _days(value: Any) -> Any:
    if isinstance(value, str) and _ISO_DATE.fullmatch(value):
        value = datetime.fromisoformat(value)
    if not isinstance(value, date) or value is pd.NaT:
        return _number(value)
    moment = value if isinstance(value, datetime) else datetime(*value.timetuple()[:3])
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH) / _DAY


def _arrays(frame: pd.DataFrame) -> dict[Any, Any]:
    """By a private method of pandas. Its public ways take longer than the model does for a row."""
    columns = dict(zip(frame.columns.tolist(), frame._iter_column_arrays(), strict=True))
    if len(columns) < frame.shape[1]:
        raise _NotPlain
    return columns


def _floats(column: Any, read: Callable[[Any], Any]) -> np.ndarray:
    """`read` is the column's way with one value."""
    if column.dtype.kind == "M" and read is _days:
        return np.asarray(days_since_1970(pd.Series(column)), float)
    if column.dtype.kind not in "biuf":
        rows, values = pd.factorize(column)
        return np.asarray(np.array([*map(read, values.tolist()), np.nan], float)[rows])
    if isinstance(column, np.ndarray):
        return column.astype(float, copy=False)
    return np.asarray(column.to_numpy(float, na_value=np.nan))


class _Values:
    """One column of categories. From `first` on, its ids are: unseen, a gap, and the known ones."""

    def __init__(self, reader: ColumnReader, name: str, first: int) -> None:
        self._spell, self._unseen = reader.speller(name), first + (name in reader.empty)
        self.ids = {None: first + 1} | {
            w: i for i, w in enumerate(reader.features[name], first + 2)
        }

    def word(self, value: Any) -> str | None:
        """As the reader would spell it."""
        if isinstance(value, str):
            return value if value in self.ids else self._spell(value)
        if type(value) not in _NUMBERS and not (np.ndim(value) == 0 and _is_gap(value)):
            raise _NotPlain
        plain = value.item() if isinstance(value, np.generic) else value
        return self._spell("" if _is_gap(plain) else plain)

    def id(self, word: str | None) -> int:
        return self.ids.get(word, self._unseen)

    def text(self, word: str | None) -> str:
        """What the graph splits into words, which it does only for unseen values."""
        return "" if word is None else word.lower().encode(errors="replace").decode()

    def coded(self, column: Any) -> Coded:
        rows, values = pd.factorize(column)
        words = list(map(self.word, values.tolist()))
        if not any(word and word in self.ids for word in words):
            raise _NotPlain  # the reader has a warning for this, and perhaps for the next
        if NONE in self.ids and NONE not in words:
            raise _NotPlain
        return rows, [*words, self.word("")]


class Feed:
    """`names` gives the graph's inputs by role: `numbers`, `ids` and `text:<column>`."""

    def __init__(self, reader: ColumnReader, names: Mapping[str, str]) -> None:
        self._reader, self._names = reader, names
        written = None if "decimal" in reader.conventions else _PLAIN_NUMBER
        ways: dict[str, Callable[[Any], Any]] = {"date": _days, "time": _number}
        ways["numeric"] = partial(_number, written=written)
        self._numbers: dict[str, Callable[[Any], Any]] = {}
        self._values: dict[str, _Values] = {}
        first = 0
        for name, kind in reader.features.items():
            if isinstance(kind, str):
                self._numbers[name] = ways[kind]
            else:
                self._values[name] = _Values(reader, name, first)
                first += 2 + len(kind)
        self._texts = {n: names[f"text:{n}"] for n in self._values if f"text:{n}" in names}

    def _row(self, row: Mapping[Any, Any]) -> Inputs:
        numbers = [
            value if type(value := row[name]) in _NUMBERS else read(value)
            for name, read in self._numbers.items()
        ]
        ids = [values.id(values.word(row[name])) for name, values in self._values.items()]
        inputs = {}
        for name, its_input in self._texts.items():
            values = self._values[name]
            inputs[its_input] = np.array([[values.text(values.word(row[name]))]], object)
        if "numbers" in self._names:
            inputs[self._names["numbers"]] = np.array([numbers], float)
        if "ids" in self._names:
            inputs[self._names["ids"]] = np.array([ids], np.int64)
        return inputs

    def _rows(self, columns: Mapping[str, Any], coded: Mapping[str, Coded]) -> Inputs:
        def each(name: str, convert: Callable[[str | None], Any], kind: Any) -> np.ndarray:
            rows, words = coded[name]
            return np.asarray(np.array(list(map(convert, words)), kind)[rows])

        inputs = {
            its_input: each(name, self._values[name].text, object)[:, None]
            for name, its_input in self._texts.items()
        }
        matrices = {
            "numbers": [_floats(columns[name], read) for name, read in self._numbers.items()],
            "ids": [each(name, values.id, np.int64) for name, values in self._values.items()],
        }
        used = (role for role in matrices if role in self._names)
        return inputs | {self._names[role]: np.array(matrices[role]).T.copy() for role in used}

    def _frame(self, frame: pd.DataFrame) -> Inputs:
        columns = _arrays(frame)
        if len(frame) == 1:
            return self._row({name: column[0] for name, column in columns.items()})
        coded = {name: values.coded(columns[name]) for name, values in self._values.items()}
        return self._rows(columns, coded)

    def typed(self, features: pd.DataFrame) -> Inputs:
        """Of a table that the reader has read."""
        columns = _arrays(features)
        coded = {
            n: (columns[n].codes, [*columns[n].categories.tolist(), None]) for n in self._values
        }
        return self._rows(columns, coded)

    def __call__(self, rows: Any) -> Inputs:
        with suppress(KeyError, ValueError, TypeError, OverflowError):
            if isinstance(rows, dict):
                return self._row(rows)
            if isinstance(rows, pd.DataFrame):
                return self._frame(rows)
        return self.typed(self._reader.read_table(rows))
