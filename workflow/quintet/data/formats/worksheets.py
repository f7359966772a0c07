"""Read an Excel file's table. Only filled cells are held, wherever on a sheet they lie."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice, pairwise
from typing import Any
from zipfile import ZipFile, is_zipfile

import pandas as pd

from quintet.data.columns.words import NO_VALUE
from quintet.data.formats import table_detection
from quintet.data.raw import KeptRows, RawTable
from quintet.data.spec import ReadOptions, check_bytes, check_shape, fold_name
from quintet.errors import DatasetError, suggest

Sheet = dict[int, dict[int, Any]]  # the filled cells, by line from 1 and by column from 0
# These limits were chosen by judgement. They let a sparse table through, but keep a few far-off
# cells from making a huge one.
_MAX_GAP, _MAX_STRAY_CELLS = 100, 3  # empty rows or columns, and the cells beyond them
_ALWAYS_READ_CELLS, _MIN_FILLED_SHARE = 2_000_000, 0.01  # cells, and the share of them beyond that


def _cell_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value.isoformat(" ") if isinstance(value, datetime) else str(value).strip()


def _sheet_rows(book: pd.ExcelFile, name: str) -> Iterator[Iterable[tuple[int, Any]]]:
    """Yield each row's values with their columns. Sheets of .xls are small enough for pandas."""
    if book.engine != "openpyxl":
        cells = pd.read_excel(book, name, header=None, dtype=object, na_filter=False)
        yield from map(enumerate, cells.fillna("").itertuples(index=False, name=None))
        return
    from openpyxl.cell.read_only import EMPTY_CELL

    book.book[name].reset_dimensions()
    for row in book.book[name].rows:
        written = (cell for cell in row if cell is not EMPTY_CELL and cell.value is not None)
        yield ((cell.column - 1, cell.value) for cell in written if cell.data_type != "e")


def _read_sheet(book: pd.ExcelFile, name: str) -> Sheet:
    rows = (
        {col: value for col, value in row if _cell_text(value)} for row in _sheet_rows(book, name)
    )
    return {line: row for line, row in enumerate(rows, 1) if row}


def _stray_positions(counts: dict[int, int]) -> set[int]:
    """Find the few rows or columns that lie far beyond the rest, given each one's cell count."""
    places, strays = sorted(counts, reverse=True), set[int]()
    for count, (place, previous) in enumerate(pairwise(places[: _MAX_STRAY_CELLS + 1]), 1):
        beyond = sum(counts[index] for index in places[:count])
        if place - previous > _MAX_GAP and beyond <= _MAX_STRAY_CELLS:
            strays = set(places[:count])
    return strays


def _without_strays(sheet: Sheet, warnings: list[str]) -> Sheet:
    from openpyxl.utils import get_column_letter

    lines = _stray_positions({line: len(row) for line, row in sheet.items()})
    columns = _stray_positions(Counter(col for row in sheet.values() for col in row))
    if not (lines or columns):
        return sheet
    strays = [(n, col) for n, row in sheet.items() for col in row if n in lines or col in columns]
    cells = ", ".join(f"{get_column_letter(col + 1)}{line}" for line, col in strays)
    warnings.append(f"The cell(s) {cells} lie far from the table, and were left out.")
    for line, col in strays:
        del sheet[line][col]
    return {line: row for line, row in sheet.items() if row}


def _sheet_table(sheet: Sheet, name: str, expected: Sequence[str], keep: KeptRows) -> RawTable:
    how, warnings = [f"worksheet '{name}'"], list[str]()
    sheet = _without_strays(sheet, warnings)
    width = 1 + max((col for row in sheet.values() for col in row), default=0)
    check_shape(len(sheet), width)
    lines = list(sheet)
    for previous, line in pairwise(sheet if keep.empty else []):
        lines += range(previous + 1, line) if line - previous <= _MAX_GAP else []
    if len(lines) * width > _ALWAYS_READ_CELLS + sum(map(len, sheet.values())) / _MIN_FILLED_SHARE:
        raise DatasetError("has cells scattered far apart. Delete those outside the table.")

    def as_text(line_numbers: Iterable[int]) -> Iterator[table_detection.Row]:
        for line in line_numbers:
            row = sheet.get(line, {})
            yield line, [_cell_text(row.get(col, "")) for col in range(width)]

    header = table_detection.find_header(
        list(islice(as_text(sheet), table_detection.HEAD_ROWS)),
        expected,
        how,
        warnings,
        subheaders=not keep.subheaders,
    )
    body = dict(
        table_detection.data_rows(as_text(n for n in sorted(lines) if n > header.end), header, how)
    )
    cells = pd.DataFrame(body.values(), list(body), range(len(header.cells)), dtype="str")
    mixed = {}
    for col in cells if body else []:  # fractions held as numbers have no decimal mark
        values = {
            n: value for n in body if type(value := sheet.get(n, {}).get(col)) in (int, float)
        }
        if ((numbers := pd.Series(values, dtype=float)) % 1).any():
            if cells[col].drop(numbers.index).str.lower().isin(NO_VALUE).all():
                cells[col] = numbers
            else:
                mixed[col] = numbers.astype(object).combine_first(cells[col].astype(object))
    native = header.name_columns(pd.DataFrame(dict(cells.items()) | mixed)) if mixed else None
    return RawTable(
        header.name_columns(cells),
        how,
        warnings=warnings,
        subheaders=header.subheaders,
        native=native,
    )


def _formula_warnings(book: pd.ExcelFile, content: bytes, name: str) -> list[str]:
    """Warn of formulas without stored results, or with only zeros, as a program writes them."""
    if book.engine != "openpyxl":
        return []
    from openpyxl import load_workbook

    sheet = load_workbook(io.BytesIO(content), read_only=True)[name]
    sheet.reset_dimensions()
    formulas = {cell.coordinate for row in sheet.rows for cell in row if cell.data_type == "f"}
    rows = book.book[name].rows if formulas else []
    results = [c for row in rows for c in row if getattr(c, "coordinate", "") in formulas]
    lacking = [cell for cell in results if cell.value is None and cell.data_type != "str"]
    fix = "Open the file in a spreadsheet program, recalculate and save it."
    if lacking:
        return [
            f"{len(lacking)} formula(s), the first in {lacking[0].coordinate}, have no stored "
            f"value and were read as empty. {fix}"
        ]
    if len(results) > 1 and all(cell.value == 0 for cell in results):
        return [f"Every formula has the stored value 0, as if it was never calculated. {fix}"]
    return []


def read_workbook(
    content: bytes, options: ReadOptions, expected: Sequence[str], keep: KeptRows
) -> RawTable:
    if is_zipfile(io.BytesIO(content)):
        check_bytes(sum(part.file_size for part in ZipFile(io.BytesIO(content)).infolist()))
    book = pd.ExcelFile(io.BytesIO(content))
    names = [str(name) for name in book.sheet_names]
    if options.worksheet and options.worksheet not in names:
        raise DatasetError(
            f"has no worksheet '{options.worksheet}'. {suggest(options.worksheet, names)}"
        )
    tables, problems, folded = {}, [], set(map(fold_name, expected))
    for name in [options.worksheet] if options.worksheet else names:
        sheet = _read_sheet(book, name)
        try:
            tables[name] = _sheet_table(sheet, name, expected, keep)
        except DatasetError as error:
            problems.append(DatasetError(f"worksheet '{name}' {error}"))
            top = (value for row in islice(sheet.values(), 30) for value in row.values())
            named = folded & {fold_name(_cell_text(value)) for value in top}
            if named or (not folded and len(sheet) > 1):  # it may be the one that was meant
                raise problems[-1] from None
    matching = [name for name, raw in tables.items() if folded & set(map(fold_name, raw.frame))]
    candidates = matching or [name for name, raw in tables.items() if raw.frame.shape[1] > 1]
    if len(candidates) > 1:
        raise DatasetError(f"has tables on the worksheets {candidates}. Set `worksheet` to one.")
    if not tables:
        raise problems[0]
    name = (candidates or list(tables))[0]
    tables[name].warnings.extend(_formula_warnings(book, content, name))
    return tables[name]
