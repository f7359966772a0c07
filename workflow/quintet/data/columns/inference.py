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
from quintet.data.columns.dates import MONTH, century_start, may_start_with_year, parse_date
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
from quintet.data.columns.words import (
    NO_WORD,
    RARE,
    normalise_spellings,
    normalise_word,
    zero_padded_codes,
)
from quintet.data.raw import RawTable
from quintet.data.spec import ReadOptions
from quintet.errors import DatasetError

# These values, and the thresholds in the functions below, were chosen by judgement. They trade
# columns that are silently misread against needless stops.
_GAP_CODES = (-999.0, -9999.0, -99999.0, -999999.0)
_DECIMAL_MARKS = ("point", "comma")
_MIN_PADDED_ROWS = 5  # fewer are slips in a column of numbers
_MAX_TAGS = 200  # each is a column of floats, so this bounds the memory
_HAS_DIGIT, _HAS_SEPARATOR = re.compile(r"\d"), re.compile(r"[,;|]")
# This matches what a person would take for a date or a time, whether or not it can be read.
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
            return list(_DECIMAL_MARKS), ""
        first_numbers = [parse_number(cell) for cell in plain.text[:16].drop_null().to_pylist()]
        if any(None in number for number in first_numbers):  # which settles most columns
            return [plain.mark], ""
    marks, units = list(_DECIMAL_MARKS), set()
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
    padded = sum(filled[word] for word in zero_padded_codes(list(filled)))
    return padded >= min(_MIN_PADDED_ROWS, len(cells.lines) / 20)


def _gap_codes(values: np.ndarray) -> tuple[float, ...]:
    """List the codes such as -999 that can only mean a gap, in a column that has gaps."""
    filled = values[np.isfinite(values)]
    if len(filled) < 20 or len(values) - len(filled) < privacy.FEWEST_SHARING:
        return ()
    low, high = float(filled.min()), float(filled.max())
    return tuple(code for code in _GAP_CODES if low >= -1 or code < low - 4 * (high - low))


def _infer_categories(name: str, cells: Cells) -> tuple[CategorySchema, pd.Series]:
    """Describe a column as categories, and count the rows of each."""
    if isinstance(cells.values, pd.Categorical):
        counts = cells.values.value_counts().set_axis(cells.values.categories)
    else:
        filled = cells.filled(NO_WORD)
        totals = dict.fromkeys(sorted(set(words := normalise_spellings(list(filled)))), 0)
        for word, rows in zip(words, filled.values(), strict=True):
            totals[word] += rows
        counts = pd.Series(totals, dtype=int)
    categories = tuple(counts.index.tolist())
    gap = "None" if "None" in categories and counts.sum() == len(cells.lines) else None
    return CategorySchema(name, not counts.any(), categories=categories, gap=gap), counts


def _infer_tags(name: str, lists: Mapping[str, int]) -> TagsSchema | None:
    if not any(map(_HAS_SEPARATOR.search, lists)) or not are_tag_lists(lists):
        return None
    counts = count_tags({normalise_word(cell): rows for cell, rows in lists.items()})
    ranked = sorted(counts, key=lambda tag: (-counts[tag], tag))[:_MAX_TAGS]
    shared = [tag for tag in ranked if counts[tag] >= privacy.FEWEST_SHARING]
    tags = sorted({*shared, *[RARE] * (len(shared) < len(counts))})
    return TagsSchema(name, tags=tuple(tags)) if shared else None


class _Inference:
    """The inference of one table's column schemas, which adds its notes and warnings to `raw`."""

    def __init__(self, table: Mapping[str, Cells], raw: RawTable, options: ReadOptions) -> None:
        self._table, self._raw, self._options = table, raw, options

    def _infer_numbers(self, name: str, cells: Cells) -> NumberSchema | None:
        """Try a column as numbers. The decimal mark stays open if its cells do not show it."""
        marks, unit = _number_style(cells) or ([], "")
        marks = [mark for mark in marks if self._options.decimal in ("", mark)]
        decimal: Any = marks[0] if len(marks) == 1 else None
        return NumberSchema(name, decimal=decimal, unit=unit) if marks else None

    def _infer_dates(self, name: str, cells: Cells) -> DateSchema | None:
        """Try a column as dates. The day-month order stays open if its cells do not show it."""
        filled = cells.filled()
        if not all(any(parse_date(cell)[:2]) for cell in list(filled)[:16]):
            return None
        dates = list(map(parse_date, filled))
        if not all(date.dayfirst or date.monthfirst for date in dates):
            return None
        orders = [o for o in ("dayfirst", "monthfirst") if all(getattr(d, o) for d in dates)]
        if not (orders := [order for order in orders if self._options.dates in ("", order)]):
            raise self._unclear_order_error(name)
        if not self._options.dates and may_start_with_year(filled):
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
        first_year = century_start(*years)
        if short := [first_year + (year - first_year) % 100 for year in years[True]]:
            self._raw.warnings.append(
                f"Column '{name}' has two-digit years, read as lying between {min(short) // 10}0 "
                f"and {max(short) // 10}9. Write four digits if that is wrong."
            )
        order: Any = orders[0] if len(orders) == 1 else None
        zone = zoned.pop() if len(zoned) == 1 else None
        return DateSchema(name, order=order, zoned=zone, first_year=first_year)

    def _unclear_order_error(self, name: str) -> DatasetError:
        cells = self._table[name]
        cell = next(cell for cell in cells.filled() if len(set(parse_date(cell)[:2])) > 1)
        return DatasetError(
            f"column '{name}' has dates such as '{cell}' (line {_line_of(cells, cell)}) whose "
            "order is unclear. Write them all one way and set `dates` to dayfirst or monthfirst."
        )

    def _check_strays(self, name: str, cells: Cells) -> bool:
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
            is_measure = len(filled) > 10
        else:
            numbers = {cell: parse_number(cell) for cell in filled}
            units = [number.unit for number in numbers.values() if number.unit]
            mixed = len(set(units)) > 1
            parses = (
                {c: None if mixed and n.unit else getattr(n, mark) for c, n in numbers.items()}
                for mark in _DECIMAL_MARKS
                if self._options.decimal in ("", mark)
            )
            values = max(parses, key=lambda parse: share(lambda cell: parse[cell] is not None))
            distinct = set(values.values()) - {None}
            is_measure = len(distinct) > 10 or any(value % 1 for value in distinct)
        strays = [cell for cell, value in values.items() if value is None]
        stray_share = share(lambda cell: values[cell] is None)
        if is_measure and strays and (stray_share < 0.5 or len(strays) == 1):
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

    def _infer_from_strings(self, name: str, cells: Cells) -> AnyColumn | None:
        """Infer the schema of a column of strings, or return None if it holds plain words."""
        if numbers := self._infer_numbers(name, cells):
            if not _has_padded_codes(cells):
                return numbers
            self._raw.how.append(
                f"'{name}' read as categories, since leading zeros tell them apart"
            )
            return None
        if dates := self._infer_dates(name, cells):
            return dates
        if are_durations(list(cells.filled())):
            return TimeSchema(name)
        return None if self._check_strays(name, cells) else _infer_tags(name, cells.filled(NO_WORD))

    def column(self, name: str) -> AnyColumn:
        cells, listed_as_categories = self._table[name], name in self._options.categorical
        dtype_kind = cells.values.dtype.kind
        if name in self._options.text:
            return TextSchema(name)
        if dtype_kind in "iuf":
            return NumberSchema(name)
        if dtype_kind == "m":
            return TimeSchema(name)
        if dtype_kind == "M":
            dates = pd.DatetimeIndex(cells.values)
            first_year = century_start(dates.year.dropna().astype(int).unique().tolist(), [])
            return DateSchema(name, zoned=dates.tz is not None, first_year=first_year)
        declared = listed_as_categories or isinstance(cells.values, pd.Categorical)
        if not declared and (column := self._infer_from_strings(name, cells)):
            return column
        categories, counts = _infer_categories(name, cells)
        is_text = not listed_as_categories and privacy.is_free_text(counts)
        return TextSchema(name) if is_text else categories

    def with_decimal_mark(self, column: NumberSchema, other_marks: set[str]) -> NumberSchema:
        """Give a column the one mark that the other columns show, or stop if it needs one."""
        cells = self._table[column.name]
        if cells.values.dtype.kind == "f" and not self._options.decimal:
            return column  # a frame's floats are written with a point, whatever its text has
        if len(other_marks) == 1:
            return replace(column, decimal=next(iter(other_marks)))  # type: ignore[arg-type]
        has_marks = cells.values.dtype.kind == "O" and getattr(cells.plain_numbers, "mark", True)
        for cell in cells.filled() if has_marks else []:
            suspect = "," in cell or self._raw.separator == ";" or "comma" in other_marks
            if suspect and len(set(parse_number(cell)[:2])) > 1:
                raise DatasetError(
                    f"'{cell}' in column '{column.name}' (line {_line_of(cells, cell)}) could hold "
                    "a decimal mark or a thousands separator. Set `decimal` to point or comma."
                )
        return column

    def with_order(self, column: DateSchema, other_orders: set[str]) -> DateSchema:
        """Give a column the one order that the other columns show, or stop if it needs one."""
        if len(other_orders) == 1:
            return replace(column, order=next(iter(other_orders)))  # type: ignore[arg-type]
        cells = self._table[column.name]
        undecided = cells.filled() if cells.values.dtype.kind == "O" else []
        if any(len(set(parse_date(cell)[:2])) > 1 for cell in undecided):
            raise self._unclear_order_error(column.name)
        return column

    def columns(self) -> tuple[AnyColumn, ...]:
        """Decide on each column by itself, and then fill what is open from the other columns."""
        columns, options = list(map(self.column, self._table)), self._options
        marks = {c.decimal for c in columns if isinstance(c, NumberSchema)} | {options.decimal}
        orders = {c.order for c in columns if isinstance(c, DateSchema)} | {options.dates}
        for position, column in enumerate(columns):
            if isinstance(column, NumberSchema) and not column.decimal:
                columns[position] = self.with_decimal_mark(column, set(filter(None, marks)))
            elif isinstance(column, DateSchema) and not column.order:
                columns[position] = self.with_order(column, set(filter(None, orders)))
        return tuple(columns)


def _record_decisions(rows: TypedRows, raw: RawTable) -> None:
    schema = rows.schema
    kinds = {"date": "dates", "time": "times, in seconds", "tags": "lists of tags"}
    raw.how.extend(f"'{n}' read as {kinds[k]}" for k in kinds for n in schema.names_of(k))
    if any(getattr(column, "decimal", None) == "comma" for column in schema.columns):
        raw.how.append("decimal commas")
    infinite = (cells for (_, remark), cells in rows.remarks.items() if remark is Remark.INFINITE)
    if count := sum(cells.rows.total() for cells in infinite):
        raw.how.append(f"{count} infinite value(s) read as missing")


def read_features(raw: RawTable, options: ReadOptions) -> tuple[TableSchema, pd.DataFrame]:
    """Infer the schema of a training table, and give the typed table that it makes of it.

    The columns that `options` lists must be spelt as in the table.
    """
    to_text = [n for n in options.categorical if n in raw.frame and raw.frame[n].dtype.kind != "O"]
    table = cells_of(raw.frame.astype(dict.fromkeys(to_text, "str")) if to_text else raw.frame)
    schema = TableSchema(_Inference(table, raw, options).columns(), raw.subheaders)
    if len(schema.features) < sum(len(getattr(c, "tags", "1")) for c in schema.columns):
        raise DatasetError("has a column named as a tag of another is, `column: tag`. Rename it.")
    rows, columns = schema.apply(table, raw.frame.index), list(schema.columns)
    _record_decisions(rows, raw)
    for position, column in enumerate(columns):
        if isinstance(column, NumberSchema) and np.isnan(values := rows.columns[column.name]).any():
            empty = bool(np.isnan(values).all())
            columns[position] = replace(column, empty=empty, gap_codes=_gap_codes(values))
    return replace(schema, columns=tuple(columns)), rows.features


def read_numbers(raw: RawTable, options: ReadOptions) -> pd.DataFrame:
    """Read a table whose columns must all hold numbers."""
    text = raw.frame.astype(dict.fromkeys(raw.frame.select_dtypes(exclude="number"), "str"))
    for name, cells in cells_of(text.select_dtypes("str")).items():
        column = NumberSchema(name, decimal="comma" if options.decimal == "comma" else "point")
        if not _number_style(cells) and (filled := cells.filled()):
            cell = next((c for c in filled if np.isnan(column.read(c)[0])), next(iter(filled)))
            raise DatasetError(
                f"column '{name}' holds numbers, but line {_line_of(cells, cell)} has '{cell}'. "
                "Correct or empty that cell."
            )
    return read_features(replace(raw, frame=text), ReadOptions(decimal=options.decimal))[1]
