"""Read a file of any length in parts of bounded size."""

import io
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from quintet.data.formats import files, table_detection
from quintet.data.raw import DATA_ROWS, KeptRows, RawTable
from quintet.data.spec import ReadOptions

BLOCK_BYTES = 2**22  # by judgement: larger blocks have less overhead, but take more memory
_TEXT_FORMATS = (".csv", ".tsv", ".txt", ".data")


def _detect_encoding(file: Any) -> str:
    """Detect the encoding of the first non-ASCII block. UTF-16 needs an even number of bytes."""
    blocks = iter(lambda: file.read(BLOCK_BYTES) + file.readline(BLOCK_BYTES), b"")
    sample = next((block for block in blocks if not block.isascii()), b"  ")
    return table_detection.decode(sample + b"\0" * (len(sample) % 2))[1]


def _text_blocks(file: TextIO) -> Iterator[str]:
    """Yield blocks that end neither inside quotes nor on a blank line, which may yet be a row."""
    for text in iter(partial(file.read, BLOCK_BYTES), ""):
        lines, quotes, added = [text], text.count('"'), 0
        for line in iter(file.readline, ""):
            lines.append(line)
            quotes, added = quotes + line.count('"'), added + len(line)
            if line.strip() and (quotes % 2 == 0 or added > BLOCK_BYTES):  # or the quote is stray
                break
        yield "".join(lines)


def _stream_blocks(
    path: Path, options: ReadOptions, expected: Sequence[str], keep: KeptRows
) -> Iterator[RawTable]:
    """Yield a file's blocks, or nothing if it is short or its format can only be read whole."""
    with files.open_table(path) as (file, suffix):
        if len(file.read(BLOCK_BYTES + 1)) <= BLOCK_BYTES and suffix != ".parquet":
            return
        file.seek(0)
        with files.parser_errors(suffix):
            if suffix == ".parquet":
                from quintet.data.formats.parquet import parquet_blocks

                yield from parquet_blocks(file)
            elif suffix in _TEXT_FORMATS:
                files.check_unpacked(file, suffix, whole=False)
                encoding = options.encoding or _detect_encoding(file)
                file.seek(0)
                text = io.TextIOWrapper(file, encoding)
                if text.read(1) != "\ufeff":
                    text.seek(0)
                rows = _text_blocks(text)
                yield from files.delimited_blocks(rows, encoding, expected, suffix == ".data", keep)


def read_blocks(
    path: Path, options: ReadOptions, expected: Sequence[str], keep: KeptRows = DATA_ROWS
) -> Iterator[RawTable]:
    """Give in parts what `files.read` gives whole, without its limits."""
    has_rows = False
    for raw in _stream_blocks(path, options, expected, keep):
        if not raw.frame.empty:
            has_rows = True
            yield raw
    if not has_rows:
        yield files.read(path, options, expected, keep)
