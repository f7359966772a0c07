"""Write predictions in the format that a file's name asks for, and lose nothing by it."""

import gzip
import io
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any
from zipfile import ZipFile, is_zipfile

import pandas as pd

from quintet import csv_io, disk, store
from quintet.data.columns.frames import as_cells
from quintet.data.formats.blocks import read_blocks
from quintet.data.spec import ReadOptions, find_column
from quintet.errors import QuintetError
from quintet.model.card import Card
from quintet.model.folder import FILES, holds_model

Parts = Iterable[pd.DataFrame]
_SHEET_ROWS = 2**20  # Excel's limit, with the header
_SHEET_INTEGER_LIMIT = 10**15  # Excel keeps fifteen digits of a number


def _is_training_table(path: Path, card: Card) -> bool:
    """Say whether a file is the model's training file, or has its columns and no answers."""
    if disk.sha256(path) == card.data_sha256:
        return True
    with suppress(QuintetError):
        names = list(next(read_blocks(path, ReadOptions(), card.columns)).frame)
        required = [*card.columns, card.target]
        return "prediction" not in names and all(find_column(name, names) for name in required)
    return False


def _has_several_sheets(path: Path) -> bool:
    if path.suffix.lower() != ".xlsx" or not is_zipfile(path):
        return False
    with ZipFile(path) as book:
        return sum(name.startswith("xl/worksheets/sheet") for name in book.namelist()) > 1


def refuse_to_overwrite(output: Path, inputs: Sequence[Path], card: Card) -> None:
    """Let an output replace earlier ones, but not an input, training data or a model's files."""
    if not output.is_file():
        return
    file = output.resolve()
    in_model = file.name in FILES and holds_model(file.parent)
    if any(path.exists() and file.samefile(path) for path in inputs):
        cause = "is an input"
    elif in_model or file.suffix in (".pkl", ".onnx") or store.is_stored(file):
        cause = "belongs to a model or a study"
    elif _is_training_table(file, card):
        cause = "holds the model's training data"
    elif _has_several_sheets(file):
        cause = "has several worksheets"
    else:
        return
    raise QuintetError(f"{output}: {cause}, and would be lost. Choose another --output.")


def _nested_as_text(part: pd.DataFrame) -> pd.DataFrame:
    """Write a Parquet file's lists and bytes as they would be read again."""
    kinds = {name: getattr(kind, "type", None) for name, kind in part.dtypes.items()}
    nested = [name for name, kind in kinds.items() if kind in (list, bytes)]
    return part.assign(**{name: as_cells(part[name].astype(object)) for name in nested})


def _write_text(separator: str, file: IO[bytes] | gzip.GzipFile, parts: Parts) -> None:
    for number, part in enumerate(parts):
        text = part.to_csv(sep=separator, index=False, header=not number, lineterminator="\n")
        file.write(text.encode(errors="replace"))


def _write_gzip(separator: str, file: IO[bytes], parts: Parts) -> None:
    with gzip.GzipFile("", "wb", 6, file, mtime=0) as compressed:
        _write_text(separator, compressed, parts)


def _write_parquet(file: IO[bytes], parts: Parts) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    tables = (pa.Table.from_pandas(part, preserve_index=False, nthreads=1) for part in parts)
    first = next(tables).replace_schema_metadata()
    with pq.ParquetWriter(file, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table.cast(first.schema))


def _sheet_cell(sheet: Any, value: Any) -> Any:
    """Make a cell that is no formula. What Excel would round or cannot hold becomes text."""
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    if pd.isna(value) is True:
        return None
    if isinstance(value, float) or (isinstance(value, int) and abs(value) < _SHEET_INTEGER_LIMIT):
        return value
    cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", str(value)))
    cell.data_type = "s"
    return cell


def _write_workbook(file: IO[bytes], parts: Parts) -> None:
    from openpyxl import Workbook

    tables, rows = [], 1
    for part in parts:
        tables.append(part)
        if (rows := rows + len(part)) > _SHEET_ROWS:
            raise QuintetError(f"A sheet holds only {_SHEET_ROWS:,} rows. Write .csv or .parquet.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet("predictions")
    sheet.append([_sheet_cell(sheet, name) for name in tables[0]])
    for table in tables:
        for row in table.astype(object).itertuples(index=False):
            sheet.append([_sheet_cell(sheet, value) for value in row])
    book.save(file)


def _writer_for(path: Path | None) -> tuple[Callable[[IO[bytes], Parts], None], bool]:
    """Choose how to write a file by its ending, and say whether that is as text."""
    name = path.name.lower() if path else ""
    ending = Path(name.removesuffix(".gz")).suffix
    if ending in ("", ".csv", ".tsv", ".txt") or (path and path.exists() and not path.is_file()):
        write = _write_gzip if name.endswith(".gz") else _write_text
        return partial(write, "\t" if ending == ".tsv" else ","), True
    if name.endswith((".parquet", ".xlsx")):
        return _write_parquet if ending == ".parquet" else _write_workbook, False
    raise QuintetError(f"{path}: end it in .csv, .tsv, .csv.gz, .tsv.gz, .parquet or .xlsx.")


@contextmanager
def whole_or_nothing(path: Path | None) -> Iterator[IO[bytes]]:
    """Open a file, or standard output, in which nothing appears unless the block succeeds.

    What exists already is written in place, so a file keeps its mode and a link or pipe works.
    """
    if path and not (path.exists() or path.is_symlink()):
        with disk.atomic(path) as scratch, scratch.open("wb") as file:
            yield file
        return
    if path and path.is_file() and path.stat().st_nlink == 1 and not path.is_symlink():
        with disk.atomic(path) as scratch, scratch.open("wb") as file:
            shutil.copymode(path, scratch)
            yield file
        return
    with disk.writing(path or "standard output"), SpooledTemporaryFile(2**24) as spool:
        yield spool
        spool.seek(0)
        try:
            if path:
                # Opened afresh, `/dev/stdout` would lose what it was to be added to.
                mode = "ab" if path.parent in (Path("/dev"), Path("/dev/fd")) else "wb"
                with path.open(mode) as file:
                    shutil.copyfileobj(spool, file)
            else:
                shutil.copyfileobj(io.TextIOWrapper(spool, "utf-8", newline=""), sys.stdout)
                sys.stdout.flush()
        except BrokenPipeError:  # the reader has seen enough, as `head` does
            if not path:  # or else Python complains when it flushes at exit
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def write_predictions(path: Path | None, parts: Parts, exact: bool) -> bool:
    """Write a table's parts, and say whether any text got an apostrophe to keep it from running."""
    (write, as_text), escaped = _writer_for(path), []

    def escape_formulas(part: pd.DataFrame) -> pd.DataFrame:
        part, changed = csv_io.escape_formulas(part)
        escaped.append(changed)
        return part

    with whole_or_nothing(path) as file:
        parts = map(_nested_as_text, parts) if as_text else parts
        write(file, map(escape_formulas, parts) if as_text and not exact else parts)
    return any(escaped)
