"""From a user's rows to the inputs of a compiled model.

Plain values go straight there. Anything else is left to the column reader.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from quintet.data.checks.privacy import RARE
from quintet.data.checks.shift import NUMBER_KINDS, Coded, Survey
from quintet.data.columns.reader import NONE, ColumnReader, warn_of
from quintet.data.columns.times import days_since_1970
from quintet.data.raw import NO_ZONE, ZONE
from quintet.data.spec import MAX_TEXT_LENGTH

_EPOCH, _DAY = datetime(1970, 1, 1, tzinfo=UTC), timedelta(days=1)
# By exact type, since a NumPy duration counts as a whole number.
_NUMBERS = {float, int, bool, *(np.dtype(code).type for code in "?bhilqBHILQefd")}
_PLAIN_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?(Z|[+-]\d\d:\d\d)?)?")
Inputs = dict[str, np.ndarray]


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


def _days(value: Any, notations: Sequence[str]) -> Any:
    """Of a date with a time zone or without one, as the `notations` of training allow."""
    if isinstance(value, str) and _ISO_DATE.fullmatch(value):
        value = datetime.fromisoformat(value)
    if not isinstance(value, date) or value is pd.NaT:
        if _is_gap(gap := _number(value)):
            return gap
        raise _NotPlain
    moment = value if isinstance(value, datetime) else datetime(*value.timetuple()[:3])
    if (ZONE if moment.tzinfo else NO_ZONE) not in notations:
        raise _NotPlain
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH) / _DAY


def _arrays(frame: pd.DataFrame) -> dict[Any, Any]:
    """By a private method of pandas. Its public ways take longer than the model does for a row."""
    columns = dict(zip(frame.columns.tolist(), frame._iter_column_arrays(), strict=True))
    if len(columns) < frame.shape[1]:
        raise _NotPlain
    return columns


def _floats(column: Any, read: Callable[[Any], Any], of_dates: bool = False) -> np.ndarray:
    """`read` is the column's way with one value."""
    if column.dtype.kind == "M":
        dates = pd.Series(column)
        read(dates.max())
        return np.asarray(days_since_1970(dates), float)
    if column.dtype.kind not in "biuf" or of_dates:
        rows, values = pd.factorize(column)
        return np.asarray(np.array([*map(read, values.tolist()), np.nan], float)[rows])
    if isinstance(column, np.ndarray):
        return column.astype(float, copy=False)
    return np.asarray(column.to_numpy(float, na_value=np.nan))


class _Values:
    """One column of words. From `first` on, its ids are: unseen, a gap, and the known ones."""

    def __init__(self, reader: ColumnReader, name: str, first: int) -> None:
        self._spell, self._unseen = reader.speller(name), first + (name in reader.empty)
        self.ids = {None: first + 1} | {w: i for i, w in enumerate(reader.known(name), first + 2)}
        self.is_closed = bool(reader.known(name)) and RARE not in self.ids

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

    def coded(self, column: Any) -> Coded:
        rows, values = pd.factorize(column)
        words = list(map(self.word, values.tolist()))
        if NONE in self.ids and NONE not in words:
            raise _NotPlain  # the reader may have a warning
        return rows, [*words, self.word("")]


def _text(word: str | None, lowered: bool) -> str:
    text = (word or "")[:MAX_TEXT_LENGTH].encode(errors="replace").decode()
    return text.lower() if lowered else text


class Feed:
    """`names` gives the graph's inputs by role: `numbers`, `ids` and `text:<column>`.

    A graph of format 2 also takes columns of categories as text, in lower case.
    """

    def __init__(self, reader: ColumnReader, names: Mapping[str, str]) -> None:
        self._reader, self._names, self._profile = reader, names, reader.expected
        written = None if "decimal" in reader.conventions else _PLAIN_NUMBER
        self._numbers: dict[str, Callable[[Any], Any]] = {}
        self._words: dict[str, _Values] = {}
        first = 0
        for name, kind in reader.features.items():
            if kind == "date":
                notations = self._profile.columns.get(name, {}).get("notations", (ZONE, NO_ZONE))
                self._numbers[name] = partial(_days, notations=notations)
            elif kind in NUMBER_KINDS:
                self._numbers[name] = partial(_number, written=None if kind == "time" else written)
            else:
                self._words[name] = _Values(reader, name, first)
                first += 0 if kind == "text" else 2 + len(kind)
        self._dates = {name for name, kind in reader.features.items() if kind == "date"}
        self._coded = {n: one for n, one in self._words.items() if reader.features[n] != "text"}
        self._texts = {
            name: (names[f"text:{name}"], partial(_text, lowered=name in self._coded))
            for name in self._words
            if f"text:{name}" in names
        }
        self._unseen = {one.id("\0") for one in self._coded.values() if one.is_closed}

    def _row(self, row: Mapping[Any, Any]) -> tuple[Inputs, Survey | None]:
        numbers = [
            value
            if type(value := row[name]) in _NUMBERS and name not in self._dates
            else read(value)
            for name, read in self._numbers.items()
        ]
        ids = [values.id(values.word(row[name])) for name, values in self._coded.items()]
        inputs = {}
        for name, (its_input, text) in self._texts.items():
            inputs[its_input] = np.array([[text(self._words[name].word(row[name]))]], object)
        if "numbers" in self._names:
            inputs[self._names["numbers"]] = np.array([numbers], float)
        if "ids" in self._names:
            inputs[self._names["ids"]] = np.array([ids], np.int64)
        if self._profile.is_quiet(numbers) and self._unseen.isdisjoint(ids):
            return inputs, None
        survey, first = Survey(self._profile), np.zeros(1, int)
        coded = {name: (first, [one.word(row[name])]) for name, one in self._coded.items()}
        survey.add(np.array(numbers, float).reshape(-1, 1), coded)
        return inputs, survey

    def _rows(self, numbers: np.ndarray, coded: Mapping[str, Coded]) -> Inputs:
        def each(name: str, convert: Callable[[str | None], Any], kind: Any) -> np.ndarray:
            rows, words = coded[name]
            return np.asarray(np.array(list(map(convert, words)), kind)[rows])

        inputs = {
            its_input: each(name, text, object)[:, None]
            for name, (its_input, text) in self._texts.items()
        }
        ids = np.array([each(name, values.id, np.int64) for name, values in self._coded.items()])
        used = (
            (role, m) for role, m in (("numbers", numbers), ("ids", ids)) if role in self._names
        )
        return inputs | {self._names[role]: matrix.T.copy() for role, matrix in used}

    def _frame(self, frame: pd.DataFrame) -> tuple[Inputs, Survey | None]:
        columns = _arrays(frame)
        if len(frame) == 1:
            return self._row({name: column[0] for name, column in columns.items()})
        coded = {name: values.coded(columns[name]) for name, values in self._words.items()}
        floats = [_floats(columns[n], read, n in self._dates) for n, read in self._numbers.items()]
        survey = Survey(self._profile)
        survey.add(numbers := np.array(floats).reshape(len(floats), len(frame)), coded)
        return self._rows(numbers, coded), survey

    def typed(self, features: pd.DataFrame) -> Inputs:
        """Of a table that the reader has read."""
        columns = _arrays(features)
        coded = {
            n: (columns[n].codes, [*columns[n].categories.tolist(), None]) for n in self._words
        }
        return self._rows(np.array([columns[name] for name in self._numbers], float), coded)

    def __call__(self, rows: Any, accept_shift: bool) -> Inputs:
        try:
            if not isinstance(rows, dict | pd.DataFrame):
                raise _NotPlain
            inputs, survey = self._row(rows) if isinstance(rows, dict) else self._frame(rows)
        except (KeyError, ValueError, TypeError, OverflowError):
            pass
        else:
            if survey:
                warn_of(survey, accept_shift)
            return inputs
        return self.typed(self._reader.read_table(rows, accept_shift))
