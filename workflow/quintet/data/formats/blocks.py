"""Read a file of any length in parts of bounded size."""

import io
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from quintet.data.formats import files, table_detection
from quintet.data.raw import DATA_ROWS, KeptRows, RawTable
from quintet.data.spec import ReadOptions

BLOCK_BYTES = 2**22
_TEXT = (".csv", ".tsv", ".txt", ".data")


def _encoding(file: Any) -> str:
    """That of the first lines that are not plain ASCII. UTF-16 needs an even number of bytes."""
    blocks = iter(lambda: file.read(BLOCK_BYTES) + file.readline(BLOCK_BYTES), b"")
    telling = next((block for block in blocks if not block.isascii()), b"  ")
    return table_detection.decode(telling + b"\0" * (len(telling) % 2))[1]


def _whole_rows(file: TextIO) -> Iterator[str]:
    """Blocks that end neither inside quotes nor on a blank line, which may yet be a row."""
    for text in iter(partial(file.read, BLOCK_BYTES), ""):
        lines, quotes, added = [text], text.count('"'), 0
        for line in iter(file.readline, ""):
            lines.append(line)
            quotes, added = quotes + line.count('"'), added + len(line)
            if line.strip() and (quotes % 2 == 0 or added > BLOCK_BYTES):  # or the quote is stray
                break
        yield "".join(lines)


def _blocks(
    path: Path, reading: ReadOptions, known: Sequence[str], keep: KeptRows
) -> Iterator[RawTable]:
    """Nothing for a file that is short, or of a format that can only be read whole."""
    with files.opened(path) as (file, form):
        if len(file.read(BLOCK_BYTES + 1)) <= BLOCK_BYTES and form != ".parquet":
            return
        file.seek(0)
        with files.parsing(form):
            if form == ".parquet":
                from quintet.data.formats.parquet import parquet_blocks

                yield from parquet_blocks(file)
            elif form in _TEXT:
                files.check_unpacked(file, form, whole=False)
                encoding = reading.encoding or _encoding(file)
                file.seek(0)
                text = io.TextIOWrapper(file, encoding)
                if text.read(1) != "\ufeff":
                    text.seek(0)
                rows = _whole_rows(text)
                yield from files.delimited_blocks(rows, encoding, known, form == ".data", keep)


def read_blocks(
    path: Path, reading: ReadOptions, known: Sequence[str], keep: KeptRows = DATA_ROWS
) -> Iterator[RawTable]:
    """Give in parts what `files.read` gives whole, without its limits."""
    found = False
    for raw in _blocks(path, reading, known, keep):
        if not raw.frame.empty:
            found = True
            yield raw
    if not found:
        yield files.read(path, reading, known, keep)
