"""From a user's rows to the inputs of a compiled model.

Plain values go straight there. Anything else, and every complaint, is left to the column reader.
"""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from quintet.data.reader import NONE, ColumnReader

_EPOCH, _DAY = datetime(1970, 1, 1, tzinfo=UTC), timedelta(days=1)
_NUMBERS = (float, int, np.floating, np.integer, np.bool_)
_PLAIN_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?(Z|[+-]\d\d:\d\d)?)?")


class _NotPlain(ValueError):
    pass


class Inputs(NamedTuple):
    """Both have the shape (columns, rows, 1)."""

    numbers: np.ndarray
    texts: np.ndarray


def _is_gap(value: Any) -> bool:
    return value is None or value is pd.NA or value is pd.NaT or value != value


def _number(value: Any, written: re.Pattern[str] | None = None) -> Any:
    """`written` are the texts that can mean only one number."""
    if isinstance(value, _NUMBERS):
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


class _Texts:
    """One column's values as the graph knows them: a gap is empty, and other text is lower-case."""

    def __init__(self, reader: ColumnReader, name: str) -> None:
        self.known, self._spell = set(reader.features[name]), reader.speller(name)

    def of_word(self, word: str | None) -> str:
        if word is None or word in self.known:
            return word or ""
        return f"{word.lower().encode(errors='replace').decode()}\x1f"  # like no known value

    def __call__(self, value: Any) -> str:
        if isinstance(value, str):
            return value if value in self.known else self.of_word(self._spell(value))
        if not isinstance(value, _NUMBERS) and not (np.ndim(value) == 0 and _is_gap(value)):
            raise _NotPlain
        plain = value.item() if isinstance(value, np.generic) else value
        return self.of_word(self._spell("" if _is_gap(plain) else plain))

    def column(self, column: pd.Series) -> np.ndarray:
        rows, values = column.array.factorize()
        texts = list(map(self, values.tolist()))
        if self.known.isdisjoint(texts) or (NONE in self.known and NONE not in texts):
            raise _NotPlain  # the reader may have a warning
        return np.array([*texts, self("")], object)[rows]


class Feed:
    """`names` are the graph's inputs, in the order of `numbers` and then `texts`."""

    def __init__(self, reader: ColumnReader) -> None:
        self._reader, kinds = reader, reader.features.items()
        written = None if "decimal" in reader.conventions else _PLAIN_NUMBER
        ways: dict[str, Callable[[Any], Any]] = {"date": _days, "time": _number}
        ways["numeric"] = partial(_number, written=written)
        self._numbers = {name: ways[kind] for name, kind in kinds if isinstance(kind, str)}
        self._texts = {name: _Texts(reader, name) for name, _ in kinds if name not in self._numbers}
        self.names = [*self._numbers, *self._texts]

    def _row(self, row: Mapping[Any, Any]) -> Inputs:
        numbers = [
            value if type(value := row[name]) is float else read(value)
            for name, read in self._numbers.items()
        ]
        texts = [read(row[name]) for name, read in self._texts.items()]
        return Inputs(
            np.array(numbers, float).reshape(-1, 1, 1), np.array(texts, object).reshape(-1, 1, 1)
        )

    def _inputs(self, numbers: pd.DataFrame, texts: list[np.ndarray]) -> Inputs:
        matrix = np.ascontiguousarray(numbers.to_numpy(float, na_value=np.nan).T)
        shape = len(texts), len(numbers), 1
        return Inputs(matrix[:, :, None], np.array(texts, object).reshape(shape))

    def _frame(self, frame: pd.DataFrame) -> Inputs:
        if not frame.columns.is_unique:
            raise _NotPlain
        if len(frame) == 1:
            row = frame.iloc[0].to_numpy()
            if row.dtype.kind in "Mm" or (self._texts and row.dtype != object):  # types were lost
                row = frame.to_numpy(object)[0]
            return self._row(dict(zip(frame.columns.tolist(), row.tolist(), strict=True)))
        numbers = frame[list(self._numbers)]
        if any(kind.kind not in "biuf" for kind in numbers.dtypes):
            raise _NotPlain
        return self._inputs(numbers, [read.column(frame[n]) for n, read in self._texts.items()])

    def typed(self, features: pd.DataFrame) -> Inputs:
        """Of a table that the reader has read."""
        texts = []
        for name, read in self._texts.items():
            rows, words = features[name].array.factorize()
            texts.append(np.array([*map(read.of_word, words.tolist()), ""], object)[rows])
        return self._inputs(features[list(self._numbers)], texts)

    def __call__(self, rows: Any) -> Inputs:
        with suppress(KeyError, ValueError, TypeError):
            if isinstance(rows, dict):
                return self._row(rows)
            if isinstance(rows, pd.DataFrame):
                return self._frame(rows)
        return self.typed(self._reader.read_table(rows))
