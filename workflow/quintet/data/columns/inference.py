"""Decide how each column of a training table is read, without guessing silently."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from quintet.data.checks import privacy
from quintet.data.columns.cells import Cells
from quintet.data.columns.dates import MONTH, century_of, may_start_with_year, parse_date
from quintet.data.columns.durations import are_durations
from quintet.data.columns.frames import cells_of
from quintet.data.columns.kinds import (
    CategorySchema,
    DateSchema,
    NumberSchema,
    Remark,
    TagsSchema,
    TextSchema,
    TimeSchema,
)
from quintet.data.columns.numbers import parse_number
from quintet.data.columns.schema import AnyColumn, TableSchema, TypedRows
from quintet.data.columns.tags import are_tag_lists, count_tags
from quintet.data.columns.words import NO_WORD, RARE, one_spelling, padded_twins, plain_word
from quintet.data.raw import RawTable
from quintet.data.spec import ReadOptions
from quintet.errors import DatasetError

_GAP_CODES = (-999.0, -9999.0, -99999.0, -999999.0)
_MARKS = ("point", "comma")
_FEWEST_PADDED = 5  # rows. Fewer are slips in a column of numbers
_MOST_TAGS = 200  # each is a column of floats, so this bounds the memory
_HAS_DIGIT, _HAS_SEPARATOR = re.compile(r"\d"), re.compile(r"[,;|]")
# What a person would take for a date or a time, whether or not it can be read.
_LOOKS_TEMPORAL = re.compile(
    rf"(?i)\d:\d\d|^(19|20)\d\d(-[01]\d$|[-/.]\d\d?[-/.]\d|[- ]?[mqw]\d\d?$)|\b({MONTH})\W+\d\d"
    r"|^\d\d?\W+[^\W\d]+\W+(19|20)\d\d$|^\d+ ?(h|hrs?|hours?|mins?|minutes?|secs?|seconds?|days?)\b"
)


def _line_of(cells: Cells, cell: str) -> int:
    return cells.first_line(cells.coded[1].index(cell))


def _number_style(cells: Cells) -> tuple[list[str], str] | None:
    """Find the decimal marks under which every cell is a number, and the cells' one unit."""
    if plain := cells.plain_numbers:
        if not plain.mark:
            return list(_MARKS), ""
        first = [parse_number(cell) for cell in plain.text[:16].drop_null().to_pylist()]
        if any(None in number for number in first):  # which settles most columns
            return [plain.mark], ""
    marks, units = list(_MARKS), set()
    for number in map(parse_number, cells.filled()):
        marks = [mark for mark in marks if getattr(number, mark) is not None]
        units |= {number.unit} - {""}
        if not marks or len(units) > 1:
            return None
    return marks, "".join(units)


def _has_padded_codes(cells: Cells) -> bool:
    """Say whether leading zeros tell values apart, as in `0117` beside `117`."""
    if not (plain := cells.plain_numbers) or not pc.any(pc.starts_with(plain.text, "0")).as_py():
        return False
    if not pc.any(pc.match_substring_regex(plain.text, r"^0\d")).as_py():
        return False
    filled = cells.filled()
    padded = sum(filled[word] for word in padded_twins(list(filled)))
    return padded >= min(_FEWEST_PADDED, len(cells.lines) / 20)


def _gap_codes(values: np.ndarray) -> tuple[float, ...]:
    """List the codes such as -999 that can only mean a gap, in a column that has gaps."""
    filled = values[np.isfinite(values)]
    if len(filled) < 20 or len(values) - len(filled) < privacy.FEWEST_SHARING:
        return ()
    least, most = float(filled.min()), float(filled.max())
    return tuple(code for code in _GAP_CODES if least >= -1 or code < least - 4 * (most - least))


def _as_categories(name: str, cells: Cells) -> tuple[CategorySchema, pd.Series]:
    """Describe a column as categories, and count the rows of each."""
    if isinstance(cells.values, pd.Categorical):
        counts = cells.values.value_counts().set_axis(cells.values.categories)
    else:
        filled = cells.filled(NO_WORD)
        totals = dict.fromkeys(sorted(set(words := one_spelling(list(filled)))), 0)
        for word, rows in zip(words, filled.values(), strict=True):
            totals[word] += rows
        counts = pd.Series(totals, dtype=int)
    categories = tuple(counts.index.tolist())
    gap = "None" if "None" in categories and counts.sum() == len(cells.lines) else None
    return CategorySchema(name, not counts.any(), categories=categories, gap=gap), counts


def _as_tags(name: str, lists: Mapping[str, int]) -> TagsSchema | None:
    if not any(map(_HAS_SEPARATOR.search, lists)) or not are_tag_lists(lists):
        return None
    counts = count_tags({plain_word(cell): rows for cell, rows in lists.items()})
    ranked = sorted(counts, key=lambda tag: (-counts[tag], tag))[:_MOST_TAGS]
    shared = [tag for tag in ranked if counts[tag] >= privacy.FEWEST_SHARING]
    tags = sorted({*shared, *[RARE] * (len(shared) < len(counts))})
    return TagsSchema(name, tags=tuple(tags)) if shared else None


class _Inference:
    """Decides on a table's columns. Its doubts and decisions go into the account that `raw` has."""

    def __init__(self, table: Mapping[str, Cells], raw: RawTable, reading: ReadOptions) -> None:
        self._table, self._raw, self._reading = table, raw, reading

    def _as_numbers(self, name: str, cells: Cells) -> NumberSchema | None:
        """The decimal mark stays open here if the column's own cells do not show it."""
        marks, unit = _number_style(cells) or ([], "")
        marks = [mark for mark in marks if self._reading.decimal in ("", mark)]
        decimal: Any = marks[0] if len(marks) == 1 else None
        return NumberSchema(name, decimal=decimal, unit=unit) if marks else None

    def _as_dates(self, name: str, cells: Cells) -> DateSchema | None:
        """The order of day and month stays open here if the column's own cells do not show it."""
        filled = cells.filled()
        if not all(any(parse_date(cell)[:2]) for cell in list(filled)[:16]):
            return None
        dates = list(map(parse_date, filled))
        if not all(date.dayfirst or date.monthfirst for date in dates):
            return None
        orders = [o for o in ("dayfirst", "monthfirst") if all(getattr(d, o) for d in dates)]
        if not (orders := [order for order in orders if self._reading.dates in ("", order)]):
            raise self._unclear_order(name)
        if not self._reading.dates and may_start_with_year(filled):
            raise DatasetError(
                f"column '{name}' has dates such as '{next(iter(filled))}', which may start with "
                "the year. Write years with four digits, or set `dates` if the year comes last."
            )
        years: tuple[set[int], set[int]] = set(), set()
        zoned = set()
        for date in dates:
            moment = getattr(date, orders[0])
            years[date.short_year].add(moment.year)
            zoned.add(moment.tzinfo is not None)
        first_year = century_of(*years)
        if short := [first_year + (year - first_year) % 100 for year in years[True]]:
            self._raw.warnings.append(
                f"Column '{name}' has two-digit years, read as lying between {min(short) // 10}0 "
                f"and {max(short) // 10}9. Write four digits if that is wrong."
            )
        order: Any = orders[0] if len(orders) == 1 else None
        zone = zoned.pop() if len(zoned) == 1 else None
        return DateSchema(name, order=order, zoned=zone, first_year=first_year)

    def _unclear_order(self, name: str) -> DatasetError:
        cells = self._table[name]
        cell = next(cell for cell in cells.filled() if len(set(parse_date(cell)[:2])) > 1)
        return DatasetError(
            f"column '{name}' has dates such as '{cell}' (line {_line_of(cells, cell)}) whose "
            "order is unclear. Write them all one way and set `dates` to dayfirst or monthfirst."
        )

    def _is_spoilt_measure(self, name: str, cells: Cells) -> bool:
        """Say, with a warning, whether words turn a column of numbers or dates into categories.

        If the words are few, this stops, since they are more likely slips.
        """
        filled = cells.filled()

        def share(test: Callable[[str], Any]) -> float:
            return sum(rows for cell, rows in filled.items() if test(cell)) / sum(filled.values())

        if not filled or (len(filled) > 10 and share(_HAS_DIGIT.search) < 0.1):
            return False
        values: dict[str, Any] = {cell: any(parse_date(cell)[:2]) or None for cell in filled}
        if dated := share(values.get) > 0.5:
            measured = len(filled) > 10
        else:
            numbers = {cell: parse_number(cell) for cell in filled}
            units = [number.unit for number in numbers.values() if number.unit]
            mixed = len(set(units)) > 1
            readings = (
                {c: None if mixed and n.unit else getattr(n, mark) for c, n in numbers.items()}
                for mark in _MARKS
                if self._reading.decimal in ("", mark)
            )
            values = max(readings, key=lambda one: share(lambda cell: one[cell] is not None))
            distinct = set(values.values()) - {None}
            measured = len(distinct) > 10 or any(value % 1 for value in distinct)
        strays = [cell for cell, value in values.items() if value is None]
        stray_share = share(lambda cell: values[cell] is None)
        if measured and strays and (stray_share < 0.5 or len(strays) == 1):
            holds = (
                f"holds {'dates' if dated else 'numbers'}, but line {_line_of(cells, strays[0])}"
            )
            if stray_share <= 0.1 or len(strays) == 1:
                raise DatasetError(
                    f"column '{name}' {holds} has '{strays[0]}'. Correct or empty that cell, or "
                    "list the column under `categorical` or `ignore`."
                )
            warning = f"{holds} does not, so it was read as categories. Correct such cells."
        elif len(filled) > 10 and share(_LOOKS_TEMPORAL.search) > 0.5:
            warning = (
                "has dates or times that are not all in a known form, so it was read as "
                "categories. Write them as 2024-03-01 or 13:45:00, or list it under `categorical`."
            )
        else:
            return False
        self._raw.warnings.append(f"Column '{name}' {warning}")
        return True

    def _of_text(self, name: str, cells: Cells) -> AnyColumn | None:
        """Give None for a column of words."""
        if numbers := self._as_numbers(name, cells):
            if not _has_padded_codes(cells):
                return numbers
            self._raw.how.append(
                f"'{name}' read as categories, since leading zeros tell them apart"
            )
            return None
        if dates := self._as_dates(name, cells):
            return dates
        if are_durations(list(cells.filled())):
            return TimeSchema(name)
        return (
            None if self._is_spoilt_measure(name, cells) else _as_tags(name, cells.filled(NO_WORD))
        )

    def column(self, name: str) -> AnyColumn:
        cells, listed_as_categories = self._table[name], name in self._reading.categorical
        letter = cells.values.dtype.kind
        if name in self._reading.text:
            return TextSchema(name)
        if letter in "iuf":
            return NumberSchema(name)
        if letter == "m":
            return TimeSchema(name)
        if letter == "M":
            dates = pd.DatetimeIndex(cells.values)
            first_year = century_of(dates.year.dropna().astype(int).unique().tolist(), [])
            return DateSchema(name, zoned=dates.tz is not None, first_year=first_year)
        declared = listed_as_categories or isinstance(cells.values, pd.Categorical)
        if not declared and (column := self._of_text(name, cells)):
            return column
        categories, counts = _as_categories(name, cells)
        is_text = not listed_as_categories and privacy.is_free_text(counts)
        return TextSchema(name) if is_text else categories

    def with_decimal_mark(self, column: NumberSchema, shown: set[str]) -> NumberSchema:
        """Give a column the one mark that other columns have `shown`, or stop if it needs one."""
        cells = self._table[column.name]
        if cells.values.dtype.kind == "f" and not self._reading.decimal:
            return column  # a frame's floats are written with a point, whatever its text has
        if len(shown) == 1:
            return replace(column, decimal=next(iter(shown)))  # type: ignore[arg-type]
        has_marks = cells.values.dtype.kind == "O" and getattr(cells.plain_numbers, "mark", True)
        for cell in cells.filled() if has_marks else []:
            suspect = "," in cell or self._raw.separator == ";" or "comma" in shown
            if suspect and len(set(parse_number(cell)[:2])) > 1:
                raise DatasetError(
                    f"'{cell}' in column '{column.name}' (line {_line_of(cells, cell)}) could hold "
                    "a decimal mark or a thousands separator. Set `decimal` to point or comma."
                )
        return column

    def with_order(self, column: DateSchema, shown: set[str]) -> DateSchema:
        """Give a column the one order that other columns have `shown`, or stop if it needs one."""
        if len(shown) == 1:
            return replace(column, order=next(iter(shown)))  # type: ignore[arg-type]
        cells = self._table[column.name]
        undecided = cells.filled() if cells.values.dtype.kind == "O" else []
        if any(len(set(parse_date(cell)[:2])) > 1 for cell in undecided):
            raise self._unclear_order(column.name)
        return column

    def columns(self) -> tuple[AnyColumn, ...]:
        """Decide on each column by itself, and then fill what is open from the other columns."""
        columns, reading = list(map(self.column, self._table)), self._reading
        marks = {c.decimal for c in columns if isinstance(c, NumberSchema)} | {reading.decimal}
        orders = {c.order for c in columns if isinstance(c, DateSchema)} | {reading.dates}
        for place, column in enumerate(columns):
            if isinstance(column, NumberSchema) and not column.decimal:
                columns[place] = self.with_decimal_mark(column, set(filter(None, marks)))
            elif isinstance(column, DateSchema) and not column.order:
                columns[place] = self.with_order(column, set(filter(None, orders)))
        return tuple(columns)


def _describe(rows: TypedRows, raw: RawTable) -> None:
    schema = rows.schema
    kinds = {"date": "dates", "time": "times, in seconds", "tags": "lists of tags"}
    raw.how.extend(f"'{n}' read as {kinds[k]}" for k in kinds for n in schema.names_of(k))
    if any(getattr(column, "decimal", None) == "comma" for column in schema.columns):
        raw.how.append("decimal commas")
    endless = (cells for (_, remark), cells in rows.remarks.items() if remark is Remark.INFINITE)
    if count := sum(cells.rows.total() for cells in endless):
        raw.how.append(f"{count} infinite value(s) read as missing")


def read_features(raw: RawTable, reading: ReadOptions) -> tuple[TableSchema, pd.DataFrame]:
    """Infer the schema of a training table, and give the typed table that it makes of it.

    The columns that `reading` lists must be spelt as in the table.
    """
    listed = [n for n in reading.categorical if n in raw.frame and raw.frame[n].dtype.kind != "O"]
    table = cells_of(raw.frame.astype(dict.fromkeys(listed, "str")) if listed else raw.frame)
    schema = TableSchema(_Inference(table, raw, reading).columns(), raw.subheaders)
    if len(schema.features) < sum(len(getattr(c, "tags", "1")) for c in schema.columns):
        raise DatasetError("has a column named as a tag of another is, `column: tag`. Rename it.")
    rows, columns = schema.apply(table, raw.frame.index), list(schema.columns)
    _describe(rows, raw)
    for place, column in enumerate(columns):
        if isinstance(column, NumberSchema) and np.isnan(values := rows.columns[column.name]).any():
            empty = bool(np.isnan(values).all())
            columns[place] = replace(column, empty=empty, gap_codes=_gap_codes(values))
    return replace(schema, columns=tuple(columns)), rows.features


def read_numbers(raw: RawTable, reading: ReadOptions) -> pd.DataFrame:
    """Read a table whose columns must all hold numbers."""
    text = raw.frame.astype(dict.fromkeys(raw.frame.select_dtypes(exclude="number"), "str"))
    for name, cells in cells_of(text.select_dtypes("str")).items():
        column = NumberSchema(name, decimal="comma" if reading.decimal == "comma" else "point")
        if not _number_style(cells) and (filled := cells.filled()):
            cell = next((c for c in filled if np.isnan(column.read(c)[0])), next(iter(filled)))
            raise DatasetError(
                f"column '{name}' holds numbers, but line {_line_of(cells, cell)} has '{cell}'. "
                "Correct or empty that cell."
            )
    return read_features(replace(raw, frame=text), ReadOptions(decimal=reading.decimal))[1]
