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
_WIDEST_GAP, _MOST_STRAYS = 100, 3  # empty rows or columns, and the cells beyond them
_ALWAYS_READ, _LEAST_FILLED = 2_000_000, 0.01  # cells, and the share of them beyond that


def _cell_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value.isoformat(" ") if isinstance(value, datetime) else str(value).strip()


def _rows(book: pd.ExcelFile, name: str) -> Iterator[Iterable[tuple[int, Any]]]:
    """Each row's values with their columns. The old format's sheets are small enough for pandas."""
    if book.engine != "openpyxl":
        cells = pd.read_excel(book, name, header=None, dtype=object, na_filter=False)
        yield from map(enumerate, cells.fillna("").itertuples(index=False, name=None))
        return
    from openpyxl.cell.read_only import EMPTY_CELL

    book.book[name].reset_dimensions()
    for row in book.book[name].rows:
        written = (cell for cell in row if cell is not EMPTY_CELL and cell.value is not None)
        yield ((cell.column - 1, cell.value) for cell in written if cell.data_type != "e")


def _filled(book: pd.ExcelFile, name: str) -> Sheet:
    rows = ({at: value for at, value in row if _cell_text(value)} for row in _rows(book, name))
    return {line: row for line, row in enumerate(rows, 1) if row}


def _strays(counts: dict[int, int]) -> set[int]:
    """Of some rows or columns with their numbers of cells, the few that lie far beyond the rest."""
    places, found = sorted(counts, reverse=True), set[int]()
    for count, (place, before) in enumerate(pairwise(places[: _MOST_STRAYS + 1]), 1):
        beyond = sum(counts[one] for one in places[:count])
        if place - before > _WIDEST_GAP and beyond <= _MOST_STRAYS:
            found = set(places[:count])
    return found


def _without_strays(sheet: Sheet, warnings: list[str]) -> Sheet:
    from openpyxl.utils import get_column_letter

    lines = _strays({line: len(row) for line, row in sheet.items()})
    columns = _strays(Counter(at for row in sheet.values() for at in row))
    if not (lines or columns):
        return sheet
    strays = [(n, at) for n, row in sheet.items() for at in row if n in lines or at in columns]
    cells = ", ".join(f"{get_column_letter(at + 1)}{line}" for line, at in strays)
    warnings.append(f"The cell(s) {cells} lie far from the table, and were left out.")
    for line, at in strays:
        del sheet[line][at]
    return {line: row for line, row in sheet.items() if row}


def _table(sheet: Sheet, name: str, known: Sequence[str], keep: KeptRows) -> RawTable:
    how, warnings = [f"worksheet '{name}'"], list[str]()
    sheet = _without_strays(sheet, warnings)
    width = 1 + max((at for row in sheet.values() for at in row), default=0)
    check_shape(len(sheet), width)
    lines = list(sheet)
    for before, line in pairwise(sheet if keep.empty else []):
        lines += range(before + 1, line) if line - before <= _WIDEST_GAP else []
    if len(lines) * width > _ALWAYS_READ + sum(map(len, sheet.values())) / _LEAST_FILLED:
        raise DatasetError("has cells scattered far apart. Delete those outside the table.")

    def texts(own: Iterable[int]) -> Iterator[table_detection.Row]:
        for line in own:
            row = sheet.get(line, {})
            yield line, [_cell_text(row.get(at, "")) for at in range(width)]

    header = table_detection.find_header(
        list(islice(texts(sheet), table_detection.SAMPLE)),
        known,
        how,
        warnings,
        subheaders=not keep.subheaders,
    )
    body = dict(
        table_detection.data_rows(texts(n for n in sorted(lines) if n > header.end), header, how)
    )
    cells = pd.DataFrame(body.values(), list(body), range(len(header.cells)), dtype="str")
    mixed = {}
    for at in cells if body else []:  # fractions held as numbers have no decimal mark
        values = {n: value for n in body if type(value := sheet.get(n, {}).get(at)) in (int, float)}
        if ((numbers := pd.Series(values, dtype=float)) % 1).any():
            if cells[at].drop(numbers.index).str.lower().isin(NO_VALUE).all():
                cells[at] = numbers
            else:
                mixed[at] = numbers.astype(object).combine_first(cells[at].astype(object))
    native = header.naming(pd.DataFrame(dict(cells.items()) | mixed)) if mixed else None
    return RawTable(
        header.naming(cells), how, warnings=warnings, subheaders=header.subheaders, native=native
    )


def _uncalculated(book: pd.ExcelFile, content: bytes, name: str) -> list[str]:
    """A program that writes formulas stores no results, or zeros; a spreadsheet stores them."""
    if book.engine != "openpyxl":
        return []
    from openpyxl import load_workbook

    written = load_workbook(io.BytesIO(content), read_only=True)[name]
    written.reset_dimensions()
    places = {cell.coordinate for row in written.rows for cell in row if cell.data_type == "f"}
    rows = book.book[name].rows if places else []
    results = [c for row in rows for c in row if getattr(c, "coordinate", "") in places]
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
    content: bytes, reading: ReadOptions, known: Sequence[str], keep: KeptRows
) -> RawTable:
    if is_zipfile(io.BytesIO(content)):
        check_bytes(sum(part.file_size for part in ZipFile(io.BytesIO(content)).infolist()))
    book = pd.ExcelFile(io.BytesIO(content))
    names = [str(name) for name in book.sheet_names]
    if reading.worksheet and reading.worksheet not in names:
        raise DatasetError(
            f"has no worksheet '{reading.worksheet}'. {suggest(reading.worksheet, names)}"
        )
    tables, problems, wanted = {}, [], set(map(fold_name, known))
    for name in [reading.worksheet] if reading.worksheet else names:
        sheet = _filled(book, name)
        try:
            tables[name] = _table(sheet, name, known, keep)
        except DatasetError as error:
            problems.append(DatasetError(f"worksheet '{name}' {error}"))
            top = (value for row in islice(sheet.values(), 30) for value in row.values())
            named = wanted & {fold_name(_cell_text(value)) for value in top}
            if named or (not wanted and len(sheet) > 1):  # it may be the one that was meant
                raise problems[-1] from None
    matching = [name for name, raw in tables.items() if wanted & set(map(fold_name, raw.frame))]
    candidates = matching or [name for name, raw in tables.items() if raw.frame.shape[1] > 1]
    if len(candidates) > 1:
        raise DatasetError(f"has tables on the worksheets {candidates}. Set `worksheet` to one.")
    if not tables:
        raise problems[0]
    name = (candidates or list(tables))[0]
    tables[name].warnings.extend(_uncalculated(book, content, name))
    return tables[name]
