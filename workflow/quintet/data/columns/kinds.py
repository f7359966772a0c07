"""Define the kinds of column. Each holds all that is needed to read a cell, and sees no other."""

import math
import re
from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from enum import Enum, auto
from functools import cached_property
from typing import Any, Literal

from quintet.data.columns.cells import Cell
from quintet.data.columns.dates import (
    MONTH,
    WEEKDAY,
    DateOrder,
    WrittenDate,
    days_since_1970,
    in_century,
    parse_date,
)
from quintet.data.columns.durations import parse_duration
from quintet.data.columns.numbers import DecimalMark, WrittenNumber, parse_number
from quintet.data.columns.tags import split_tags
from quintet.data.columns.words import NO_VALUE, NO_WORD, RARE, Vocabulary, normalise_word
from quintet.errors import DatasetError, quoted_list

_BOOLEANS = {"true": 1.0, "false": 0.0}
_COUNTER = re.compile(rf"(?i)(\d+)|(?<![a-z])(?:({MONTH})|{WEEKDAY})(?![a-z])")


class Remark(Enum):
    """A note from the reading of one cell, for the check on its batch."""

    UNREADABLE = auto()  # a gap, as are the next eight
    OTHER_UNIT = auto()
    OTHER_ZONE = auto()
    OTHER_ORDER = auto()  # a date only if its day and month are swapped
    UNCLEAR = auto()  # two meanings, between which training did not decide
    NUMBER_FOR_TIME = auto()  # among dates or times
    GAP_CODE = auto()
    INFINITE = auto()
    UNUSED = auto()  # a value in a column that was empty in training
    OTHER_MARK = auto()  # a number only under the other decimal mark
    BY_MARK = auto()  # a number that rests on the decimal mark of training
    BARE_NUMBER = auto()  # taken as a fraction among percentages, or as days among dates
    UNSEEN = auto()  # a category or tag that the model does not know
    NEXT_IN_SERIES = auto()  # the same, but such as `2024-07` after `2024-06`


Number = tuple[float, Remark | None]
_GAP: Number = math.nan, None


@dataclass(frozen=True)
class ColumnSchema:
    """The base of every kind of column. One that was `empty` in training is all gaps ever after."""

    name: str
    empty: bool = False

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def read(self, cell: Cell) -> tuple[Any, Remark | None]:
        raise NotImplementedError


@dataclass(frozen=True)
class NumberSchema(ColumnSchema):
    """A column of numbers. `decimal` is None if training showed no mark. `gap_codes` mean a gap."""

    kind: Literal["numeric"] = "numeric"
    decimal: DecimalMark | None = None
    unit: str = ""
    gap_codes: tuple[float, ...] = ()

    def _resolve(self, number: WrittenNumber) -> Number:
        """Pick a written number's value. If it has only one, that holds whichever mark it uses."""
        value, other = number[:2][:: -1 if self.decimal == "comma" else 1]
        if value is None and other is None:
            return math.nan, Remark.UNREADABLE
        if number.unit not in ("", self.unit):
            return math.nan, Remark.OTHER_UNIT
        if value is None:
            return float(other or 0), Remark.OTHER_MARK
        if self.decimal is None and other is not None and abs(value) > abs(other):
            return math.nan, Remark.UNCLEAR
        if self.unit == "%" and not number.unit:
            return value, Remark.BARE_NUMBER
        return value, None if value == other else Remark.BY_MARK

    def read(self, cell: Cell) -> Number:
        if isinstance(cell, str):
            if (word := cell.strip().lower()) in NO_VALUE:
                return _GAP
            if word in _BOOLEANS:
                return _BOOLEANS[word], None
            value, remark = self._resolve(parse_number(cell.strip()))
        elif isinstance(cell, int | float):
            value = float(cell) if abs(cell) < 2**1023 else math.inf
            remark = Remark.BARE_NUMBER if self.unit == "%" else None
        else:
            return math.nan, None if cell is None else Remark.UNREADABLE
        if value in self.gap_codes:
            return math.nan, Remark.GAP_CODE
        return (math.nan, Remark.INFINITE) if math.isinf(value) else (value, remark)


def _read_non_temporal(cell: Cell) -> Number:
    """Read a cell that is no date or time in a column of those. A number counts as days."""
    if isinstance(cell, str):
        if cell.strip().lower() in NO_VALUE:
            return _GAP
        is_number = parse_number(cell.strip())[:2] != (None, None)
        return math.nan, Remark.NUMBER_FOR_TIME if is_number else Remark.UNREADABLE
    if type(cell) is int or type(cell) is float:
        return (float(cell), Remark.BARE_NUMBER) if abs(cell) < 2**1023 else _GAP
    return math.nan, None if cell is None else Remark.UNREADABLE


@dataclass(frozen=True)
class DateSchema(ColumnSchema):
    """A column of dates, which are read as days since 1970.

    `order` is None if training did not show it, and `zoned` if it had dates both with and without
    a time zone. A year of two digits lies in the hundred from `first_year` on.
    """

    kind: Literal["date"] = "date"
    order: DateOrder | None = None
    zoned: bool | None = None
    first_year: int = 1970

    def read(self, cell: Cell) -> Number:
        written = parse_date(cell.strip()) if isinstance(cell, str) else WrittenDate(None, None)
        if isinstance(cell, datetime):
            written = WrittenDate(cell, cell)
        moment, other = written[:2][:: -1 if self.order == "monthfirst" else 1]
        if self.order is None and moment and other and moment != other:
            return math.nan, Remark.UNCLEAR
        if self.order and other and not moment:
            return math.nan, Remark.OTHER_ORDER
        if (moment := moment or other) and written.short_year:
            moment = in_century(moment, self.first_year)
        if not moment:
            return _read_non_temporal(cell)
        if self.zoned == (moment.tzinfo is None):
            return math.nan, Remark.OTHER_ZONE
        return days_since_1970(moment), None


@dataclass(frozen=True)
class TimeSchema(ColumnSchema):
    """A column of times of day or durations, which are read as seconds."""

    kind: Literal["time"] = "time"

    def read(self, cell: Cell) -> Number:
        if isinstance(cell, timedelta):
            return cell / timedelta(seconds=1), None
        if type(cell) is int or type(cell) is float:  # it could be in any unit
            return math.nan, Remark.NUMBER_FOR_TIME
        seconds = parse_duration(cell.strip()) if isinstance(cell, str) else None
        return _read_non_temporal(cell) if seconds is None else (seconds, None)


def _series_pattern(word: str) -> str:
    """Blank out what counts up in a word: its numbers, and the names of months and weekdays."""
    return _COUNTER.sub(lambda part: "\0" if part[1] else "\1" if part[2] else "\2", word).lower()


@dataclass(frozen=True)
class CategorySchema(ColumnSchema):
    """A column of categories. An unseen value stays as it is, or becomes `RARE` if that is one.

    `gap` is the category that a gap stands for, since pandas reads the word `None` as one.
    """

    kind: Literal["category"] = "category"
    categories: tuple[str, ...] = ()
    gap: str | None = None

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.categories)

    @cached_property
    def _series(self) -> set[str]:
        return set(map(_series_pattern, self.categories))

    @cached_property
    def has_rare(self) -> bool:
        return RARE in self.categories

    def _continues_series(self, word: str) -> bool:
        """Say whether an unseen word continues a series among the categories.

        Bare codes, which may have been renumbered, must go on upwards or start a new year.
        """
        if word.isdecimal():
            codes = [(len(code), code) for code in self.categories if code.isdecimal()]
            new_year = int(word[:9]) == 1 and max(codes, default=()) == (2, "12")
            return new_year or (bool(codes) and (len(word), word) > max(codes))
        return _series_pattern(word) in self._series

    def read(self, cell: Cell) -> tuple[str | None, Remark | None]:
        if cell is None:
            return None, None
        matches = self._vocabulary.matches(cell)
        if len(matches) == 1:
            return matches[0], None
        if matches and not isinstance(cell, str):
            raise DatasetError(
                f"column '{self.name}' has the number {cell}, which could be any of "
                f"{quoted_list(matches)}. Read that column as text."
            )
        if (word := normalise_word(str(cell).strip())).lower() in NO_WORD:
            return None, None
        remark = Remark.NEXT_IN_SERIES if self._continues_series(word) else Remark.UNSEEN
        return RARE if self.has_rare else word, remark


@dataclass(frozen=True)
class TextSchema(ColumnSchema):
    """A column of free text, which the learners read by its words."""

    kind: Literal["text"] = "text"

    def read(self, cell: Cell) -> tuple[str | None, None]:
        text = "" if cell is None else normalise_word(str(cell).strip())
        return None if text.lower() in NO_WORD else text, None


@dataclass(frozen=True)
class TagsSchema(ColumnSchema):
    """A column of tag lists, read as a flag for each tag. `RARE` may flag all other tags."""

    kind: Literal["tags"] = "tags"
    tags: tuple[str, ...] = ()

    @cached_property
    def as_category(self) -> CategorySchema:
        """The schema that reads each single tag."""
        return CategorySchema(self.name, categories=self.tags)

    @property
    def flag_names(self) -> list[str]:
        return [f"{self.name}: {tag}" for tag in self.tags]

    def read(self, cell: Cell) -> tuple[tuple[float, ...] | None, Remark | None]:
        """Give the cell's flags, or None if it has no tag."""
        tags = dict(map(self.as_category.read, split_tags("" if cell is None else str(cell))))
        if not tags.keys() - {None}:
            return None, None
        return tuple(float(tag in tags) for tag in self.tags), next(
            filter(None, tags.values()), None
        )
