"""Read a file of any length in parts of bounded size."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from quintet.data import formats, grid
from quintet.data.raw import Raw
from quintet.data.spec import Reading

BLOCK_BYTES = 2**22
_PARQUET_CELLS = 2**19
_TEXT = (".csv", ".tsv", ".txt", ".data")


def _encoding(file: Any) -> str:
    """That of the first lines that are not plain ASCII. UTF-16 needs an even number of bytes."""
    blocks = iter(lambda: file.read(BLOCK_BYTES) + file.readline(BLOCK_BYTES), b"")
    telling = next((block for block in blocks if not block.isascii()), b"  ")
    return grid.decode(telling + b"\0" * (len(telling) % 2))[1]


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


def _parquet(file: Any) -> Iterator[Raw]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    table, before = pq.ParquetFile(file, buffer_size=2**16, pre_buffer=False), 0
    rows = 1 + _PARQUET_CELLS // table.metadata.num_columns
    indices = (table.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    counted = [one for one in indices if isinstance(one, dict) and one["name"]]  # not stored
    for batch in table.iter_batches(rows, use_threads=False):
        raw = formats.parquet_cells(pa.Table.from_batches([batch]))
        for one in counted if len(batch) < table.metadata.num_rows else []:
            raw.frame[one["name"]] = one["start"] + one["step"] * (before + np.arange(len(batch)))
        yield replace(raw, frame=raw.frame.set_axis(raw.frame.index + before))
        before += len(batch)


def _blocks(path: Path, reading: Reading, known: Sequence[str]) -> Iterator[Raw]:
    """Nothing for a file that is short, or of a format that can only be read whole."""
    with formats.opened(path) as (file, form):
        if len(file.read(BLOCK_BYTES + 1)) <= BLOCK_BYTES and form != ".parquet":
            return
        file.seek(0)
        with formats.parsing(form):
            if form == ".parquet":
                yield from _parquet(file)
            elif form in _TEXT:
                encoding = reading.encoding or _encoding(file)
                file.seek(0)
                text = io.TextIOWrapper(file, encoding)
                if text.read(1) != "\ufeff":
                    text.seek(0)
                rows = _whole_rows(text)
                yield from formats.delimited_blocks(rows, encoding, known, form == ".data", True)


def read_blocks(path: Path, reading: Reading, known: Sequence[str]) -> Iterator[Raw]:
    """Together they are what `formats.read` gives with `keep_empty`, without its limits."""
    found = False
    for raw in _blocks(path, reading, known):
        if not raw.frame.empty:
            found = True
            yield raw
    if not found:
        yield formats.read(path, reading, known, keep_empty=True)
