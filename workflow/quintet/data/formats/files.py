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

# These allowances were chosen by judgement, so that a rough count of rows does not refuse a file
# that is within the limits.
_SPARE_LINES = 30_000  # for titles, comments and the declarations of ARFF
_MAX_LINES_PER_ROW = 20  # on average, counting blank lines and those within quotes
_FEW_LINES_PER_BLOCK = 1000  # a file with fewer reaches the limit on its size first


def check_unpacked(file: IO[bytes] | gzip.GzipFile, suffix: str, whole: bool) -> None:
    """Refuse a file that is past a limit, without holding any of it, and go back to its start.

    Only a file that is to be read `whole` is limited in its size and its rows.
    """
    size = lines = rows = quotes = line_length = 0
    while block := file.read(2**22):
        size += len(block)
        check_bytes(size * whole)
        if suffix in (".parquet", ".xlsx", ".xls"):
            continue
        newline = b"\n" if b"\n" in block else b"\r"
        first, last = block.find(newline), block.rfind(newline)
        check_line(line_length + (len(block) if first < 0 else first))
        line_length = line_length + len(block) if first < 0 else len(block) - 1 - last
        if whole:
            lines += (block_lines := block.count(newline))
            if block_lines > _FEW_LINES_PER_BLOCK:
                rows += _count_rows(block, newline, quotes)
            quotes += block.count(b'"') if b'"' in block else 0
            check_shape(max(rows - _SPARE_LINES, lines // _MAX_LINES_PER_ROW), 0)
    file.seek(0)


def _count_rows(block: bytes, newline: bytes, quotes_before: int) -> int:
    """Count the lines that end outside quotes and are not blank."""
    codes = np.frombuffer(block, np.uint8)
    ends = np.flatnonzero(codes == ord(newline))
    quotes = quotes_before + np.searchsorted(np.flatnonzero(codes == ord('"')), ends)
    return int(np.count_nonzero((quotes % 2 == 0) & (np.diff(ends, prepend=-3) > 2)))


def _only_table(archive: zipfile.ZipFile) -> str:
    """Name the archive's one table. Text files beside another kind of table are taken for notes."""
    files = [name for name in archive.namelist() if not PurePosixPath(name).name.startswith(".")]
    tables = [name for name in files if extension(name) in FORMATS and extension(name) != ".zip"]
    tables = [name for name in tables if extension(name) != ".txt"] or tables
    if len(tables) != 1:
        contents = f"the tables {tables[:10]}" if tables else f"no known table among {files[:10]}"
        raise DatasetError(f"holds {contents}. Unpack it, and name the file to read.")
    return tables[0]


@contextmanager
def open_table(path: Path) -> Iterator[tuple[IO[bytes] | gzip.GzipFile, str]]:
    """Open a file's table, which is unpacked as it is read, and yield it with its extension."""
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
    except FileNotFoundError:
        raise DatasetError("no such file. Check its path.") from None
    # RuntimeError is zipfile's answer to a password or an unknown compression.
    except (OSError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile) as error:
        raise DatasetError(f"cannot be opened ({brief(error)}). Check or replace it.") from None


def _read_unpacked(path: Path) -> tuple[bytes, str]:
    with open_table(path) as (file, suffix):
        check_bytes(path.stat().st_size)
        if not isinstance(file, io.BufferedReader) or path.stat().st_size > MAX_LINE_BYTES:
            check_unpacked(file, suffix, whole=True)
        return file.read(), suffix


@contextmanager
def parser_errors(suffix: str) -> Iterator[None]:
    """Report any failure of a format's parser as a `DatasetError`."""
    try:
        yield
    except (DatasetError, MemoryError):
        raise
    except Exception as error:  # each format's library has its own family of exceptions
        raise DatasetError(
            f"is not a valid {suffix} file ({brief(error)}). Repair it or save it again."
        ) from None


def read(
    path: Path, options: ReadOptions, expected: Sequence[str] = (), keep: KeptRows = DATA_ROWS
) -> RawTable:
    """Read a table. The `expected` column names help to find the header."""
    content, suffix = _read_unpacked(path)
    with parser_errors(suffix):
        if suffix == ".parquet":
            from quintet.data.formats.parquet import read_parquet

            raw = read_parquet(io.BytesIO(content))
        elif suffix in (".xlsx", ".xls"):
            raw = read_workbook(content, options, expected, keep)
        else:
            text, encoding = table_detection.decode(content, options.encoding)
            del content
            if suffix == ".arff":
                frame, weights = read_arff(text)
                raw = RawTable(frame, [f"{encoding} ARFF"], weights=weights)
            else:
                raw = next(delimited_blocks([text], encoding, expected, suffix == ".data", keep))
    if raw.frame.empty:
        raise DatasetError("has no rows of data. Add rows below the header.")
    return raw


def delimited_blocks(
    texts: Iterable[str], encoding: str, expected: Sequence[str], headless: bool, keep: KeptRows
) -> Iterator[RawTable]:
    """Parse each of the `texts`, which hold whole rows. The first decides the layout."""
    texts, offset = iter(texts), 0
    text, separator = table_detection.tidy_text(next(texts), expected)
    how = [
        f"{encoding} text separated by {table_detection.SEPARATORS.get(separator, repr(separator))}"
    ]
    warnings: list[str] = []
    sample = list(islice(table_detection.split_rows(text, separator), table_detection.HEAD_ROWS))
    header = table_detection.find_header(
        sample, expected, how, warnings, headless, not keep.subheaders
    )
    while True:
        cells = delimited.read_body(
            text, separator, header, sample, how, warnings, keep.empty, offset
        )
        yield RawTable(
            header.name_columns(cells), how, separator, warnings, subheaders=header.subheaders
        )
        offset, how, warnings = offset + text.count("\n"), [], []
        if not (text := next(texts, "")):
            return
        text = table_detection.tidy_lines(text, separator, offset)
