"""Read CSV, TSV, Excel, Parquet and ARFF files into a frame."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pandas as pd

from quintet.data import delimited, grid
from quintet.data.arff import read_arff
from quintet.data.frames import declared_cells
from quintet.data.raw import Raw as Raw
from quintet.data.spec import FORMATS, MAX_BYTES, Reading, check_shape, extension
from quintet.errors import DatasetError, brief, suggest
from quintet.errors import about_file as about_file


def _limited(file: IO[bytes] | gzip.GzipFile) -> bytes:
    """Unpack in blocks, because asking for the limit at once would reserve that much memory."""
    content = io.BytesIO()
    while block := file.read(2**22):
        if content.write(block) and content.tell() > MAX_BYTES:
            raise DatasetError(
                f"unpacks to over {MAX_BYTES // 2**30} GiB, the limit. Use a sample."
            )
    return content.getvalue()


def _only_table(archive: zipfile.ZipFile) -> str:
    """The archive's one table. Text files beside another kind of table are taken for notes."""
    files = [name for name in archive.namelist() if not PurePosixPath(name).name.startswith(".")]
    tables = [name for name in files if extension(name) in FORMATS and extension(name) != ".zip"]
    tables = [name for name in tables if extension(name) != ".txt"] or tables
    if len(tables) != 1:
        found = f"the tables {tables[:10]}" if tables else f"no known table among {files[:10]}"
        raise DatasetError(f"holds {found}. Unpack it, and name the file to read.")
    return tables[0]


@contextmanager
def opened(path: Path) -> Iterator[tuple[IO[bytes] | gzip.GzipFile, str]]:
    """A file's table, unpacked as it is read, and its extension."""
    ending = extension(path.name)
    if not ending:
        raise DatasetError(f"has an unknown extension. Use {', '.join(FORMATS)}, plain or .gz.")
    try:
        with gzip.open(path) if ending.endswith(".gz") else path.open("rb") as file:
            if not ending.startswith(".zip"):
                yield file, ending.removesuffix(".gz")
                return
            with zipfile.ZipFile(file) as archive, archive.open(_only_table(archive)) as table:
                yield table, extension(table.name)
    # RuntimeError is zipfile's answer to a password or an unknown compression.
    except (OSError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile) as error:
        raise DatasetError(f"cannot be opened ({brief(error)}). Check or replace it.") from None


def _unpacked(path: Path) -> tuple[bytes, str]:
    with opened(path) as (file, form):
        if path.stat().st_size > MAX_BYTES:
            raise DatasetError(f"is over the limit of {MAX_BYTES // 2**30} GiB. Use a sample.")
        return file.read() if isinstance(file, io.BufferedReader) else _limited(file), form


@contextmanager
def parsing(form: str) -> Iterator[None]:
    try:
        yield
    except (DatasetError, MemoryError):
        raise
    except Exception as error:  # each format's library has its own family of exceptions
        raise DatasetError(
            f"is not a valid {form} file ({brief(error)}). Repair it or save it again."
        ) from None


def read(path: Path, reading: Reading, known: Sequence[str] = (), keep_empty: bool = False) -> Raw:
    """Read a table. `known` holds column names to expect, which help to find the header.

    A row of empty cells in text or a worksheet is left out, unless `keep_empty` is set.
    """
    content, form = _unpacked(path)
    with parsing(form):
        if form == ".parquet":
            raw = _parquet(content)
        elif form in (".xlsx", ".xls"):
            raw = _excel(content, reading, known, keep_empty)
        else:
            text, encoding = grid.decode(content, reading.encoding)
            del content
            if form == ".arff":
                warnings: list[str] = []
                raw = Raw(read_arff(text, warnings), [f"{encoding} ARFF"], warnings=warnings)
            else:
                raw = next(delimited_blocks([text], encoding, known, form == ".data", keep_empty))
    if raw.frame.empty:
        raise DatasetError("has no rows of data. Add rows below the header.")
    return raw


def _named(cells: pd.DataFrame, header: grid.Header) -> pd.DataFrame:
    """Columns by position become columns by name, less row names and empty, unnamed columns."""
    names = {
        i: name or f"unnamed {i + 1}"
        for i, name in enumerate(header.names)
        if i >= header.row_names and (name or (i in cells and cells[i].ne("").any()))
    }
    cells = cells if len(names) == cells.shape[1] else cells[list(names)]
    cells.columns = list(names.values())
    return cells


def delimited_blocks(
    texts: Iterable[str], encoding: str, known: Sequence[str], headless: bool, keep_empty: bool
) -> Iterator[Raw]:
    """The cells of each of the `texts`, which hold whole rows. The first decides the layout."""
    texts, before = iter(texts), 0
    text, separator = grid.tidy_text(next(texts), known)
    how = [f"{encoding} text separated by {grid.SEPARATORS.get(separator, repr(separator))}"]
    warnings: list[str] = []
    sample = list(islice(grid.split_rows(text, separator), grid.SAMPLE))
    header = grid.find_header(sample, known, how, warnings, headless)
    while True:
        cells = delimited.read_body(
            text, separator, header, sample, how, warnings, keep_empty, before
        )
        yield Raw(_named(cells, header), how, separator, warnings)
        before, how, warnings = before + text.count("\n"), [], []
        if not (text := next(texts, "")):
            return
        text = grid.tidy_lines(text, separator, before)


def _cell_text(value: Any) -> str:
    if pd.isna(value):
        return ""
    return value.isoformat(" ") if isinstance(value, datetime) else str(value).strip()


def _worksheet(
    sheet: pd.DataFrame, rows: list[grid.Row], name: str, known: Sequence[str], keep_empty: bool
) -> Raw:
    how = [f"worksheet '{name}'"]
    warnings: list[str] = []
    filled = (row for row in rows if any(row[1]))
    header = grid.find_header(list(islice(filled, grid.SAMPLE)), known, how, warnings)
    body = (row for row in rows[header.end :] if keep_empty or any(row[1]))
    texts = dict(grid.data_rows(body, header, how))
    cells = pd.DataFrame(texts.values(), list(texts), range(len(header.cells)), dtype="str")
    for position in cells if texts else []:  # fractions held as numbers have no decimal mark
        values = sheet.iloc[cells.index - 1, position]
        numbers = values[cells[position].to_numpy() != ""].infer_objects()
        if numbers.dtype == float:
            cells[position] = numbers.reindex(values.index).to_numpy()
    return Raw(_named(cells, header), how, warnings=warnings)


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


def _excel(content: bytes, reading: Reading, known: Sequence[str], keep_empty: bool) -> Raw:
    book = pd.ExcelFile(io.BytesIO(content))
    names = [str(name) for name in book.sheet_names]
    if reading.worksheet and reading.worksheet not in names:
        raise DatasetError(
            f"has no worksheet '{reading.worksheet}'. {suggest(reading.worksheet, names)}"
        )
    tables, problems, wanted = {}, [], set(map(grid.fold_name, known))
    for name in [reading.worksheet] if reading.worksheet else names:
        cells = pd.read_excel(book, name, header=None, dtype=object, na_filter=False)
        texts = [[_cell_text(v) for v in row] for row in cells.itertuples(index=False, name=None)]
        try:
            tables[name] = _worksheet(cells, list(enumerate(texts, 1)), name, known, keep_empty)
        except DatasetError as error:
            problems.append(DatasetError(f"worksheet '{name}' {error}"))
            rows = list(filter(any, texts))
            top = {grid.fold_name(text) for row in rows[:30] for text in row}
            if wanted & top or (not wanted and len(rows) > 1):  # it may be the one that was meant
                raise problems[-1] from None
    matching = [n for n, raw in tables.items() if wanted & set(map(grid.fold_name, raw.frame))]
    candidates = matching or [n for n, raw in tables.items() if raw.frame.shape[1] > 1]
    if len(candidates) > 1:
        raise DatasetError(f"has tables on the worksheets {candidates}. Set `worksheet` to one.")
    if not tables:
        raise problems[0]
    name = (candidates or list(tables))[0]
    tables[name].warnings.extend(_uncalculated(book, content, name))
    return tables[name]


def _parquet(content: bytes) -> Raw:
    import pyarrow.parquet as pq

    file = pq.ParquetFile(io.BytesIO(content))
    check_shape(file.metadata.num_rows, file.metadata.num_columns)
    return parquet_cells(file.read(use_threads=False))


def parquet_cells(table: Any) -> Raw:
    frame = table.to_pandas(use_threads=False)
    frame = frame.reset_index(drop=not any(frame.index.names))
    return Raw(declared_cells(frame), ["Parquet"])
