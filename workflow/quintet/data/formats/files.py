"""Read CSV, TSV, Excel, Parquet and ARFF files into a frame."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO

import numpy as np

from quintet.data.formats import delimited, table_detection
from quintet.data.formats.arff import read_arff
from quintet.data.formats.worksheets import read_workbook
from quintet.data.raw import DATA_ROWS, KeptRows, RawTable
from quintet.data.spec import (
    FORMATS,
    MAX_LINE_BYTES,
    ReadOptions,
    check_bytes,
    check_line,
    check_shape,
    extension,
)
from quintet.errors import DatasetError, brief

_SPARE_LINES = 30_000  # for titles, comments and the declarations of ARFF
_MOST_LINES_A_ROW = 20  # on average, counting blank lines and those within quotes
_FEW_LINES = 1000  # in a block. Such a file reaches the limit on its size first


def check_unpacked(file: IO[bytes] | gzip.GzipFile, form: str, whole: bool) -> None:
    """Refuse a file that is past a limit, without holding any of it, and go back to its start.

    Only a file that is to be read `whole` is limited in its size and its rows.
    """
    size = lines = rows = quotes = line = 0
    while block := file.read(2**22):
        size += len(block)
        check_bytes(size * whole)
        if form in (".parquet", ".xlsx", ".xls"):
            continue
        end = b"\n" if b"\n" in block else b"\r"
        first, last = block.find(end), block.rfind(end)
        check_line(line + (len(block) if first < 0 else first))
        line = line + len(block) if first < 0 else len(block) - 1 - last
        if whole:
            lines += (own := block.count(end))
            if own > _FEW_LINES:
                rows += _row_ends(block, end, quotes)
            quotes += block.count(b'"') if b'"' in block else 0
            check_shape(max(rows - _SPARE_LINES, lines // _MOST_LINES_A_ROW), 0)
    file.seek(0)


def _row_ends(block: bytes, end: bytes, quotes_before: int) -> int:
    """The lines that end outside quotes and are not blank."""
    codes = np.frombuffer(block, np.uint8)
    ends = np.flatnonzero(codes == ord(end))
    quotes = quotes_before + np.searchsorted(np.flatnonzero(codes == ord('"')), ends)
    return int(np.count_nonzero((quotes % 2 == 0) & (np.diff(ends, prepend=-3) > 2)))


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
        check_bytes(path.stat().st_size)
        if not isinstance(file, io.BufferedReader) or path.stat().st_size > MAX_LINE_BYTES:
            check_unpacked(file, form, whole=True)
        return file.read(), form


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


def read(
    path: Path, reading: ReadOptions, known: Sequence[str] = (), keep: KeptRows = DATA_ROWS
) -> RawTable:
    """Read a table. `known` holds column names to expect, which help to find the header."""
    content, form = _unpacked(path)
    with parsing(form):
        if form == ".parquet":
            from quintet.data.formats.parquet import read_parquet

            raw = read_parquet(io.BytesIO(content))
        elif form in (".xlsx", ".xls"):
            raw = read_workbook(content, reading, known, keep)
        else:
            text, encoding = table_detection.decode(content, reading.encoding)
            del content
            if form == ".arff":
                frame, weights = read_arff(text)
                raw = RawTable(frame, [f"{encoding} ARFF"], weights=weights)
            else:
                raw = next(delimited_blocks([text], encoding, known, form == ".data", keep))
    if raw.frame.empty:
        raise DatasetError("has no rows of data. Add rows below the header.")
    return raw


def delimited_blocks(
    texts: Iterable[str], encoding: str, known: Sequence[str], headless: bool, keep: KeptRows
) -> Iterator[RawTable]:
    """The cells of each of the `texts`, which hold whole rows. The first decides the layout."""
    texts, before = iter(texts), 0
    text, separator = table_detection.tidy_text(next(texts), known)
    how = [
        f"{encoding} text separated by {table_detection.SEPARATORS.get(separator, repr(separator))}"
    ]
    warnings: list[str] = []
    sample = list(islice(table_detection.split_rows(text, separator), table_detection.SAMPLE))
    header = table_detection.find_header(
        sample, known, how, warnings, headless, not keep.subheaders
    )
    while True:
        cells = delimited.read_body(
            text, separator, header, sample, how, warnings, keep.empty, before
        )
        yield RawTable(header.naming(cells), how, separator, warnings, subheaders=header.subheaders)
        before, how, warnings = before + text.count("\n"), [], []
        if not (text := next(texts, "")):
            return
        text = table_detection.tidy_lines(text, separator, before)
