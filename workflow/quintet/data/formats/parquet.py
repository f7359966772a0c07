"""Read a Parquet file, whose size unpacked is found before any repeated text is written out."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from quintet.data.columns.frames import as_file_cells, from_arrow
from quintet.data.raw import RawTable
from quintet.data.spec import check_bytes, check_line, check_shape

# These were chosen by judgement: larger blocks have less overhead, but take more memory.
_BLOCK_CELLS, _BLOCK_BYTES = 2**19, 2**25


def _batches(file: Any, **options: Any) -> Iterator[Any]:
    table = pq.ParquetFile(file, buffer_size=2**16, pre_buffer=False, **options)
    return iter(
        table.iter_batches(1 + _BLOCK_CELLS // table.metadata.num_columns, use_threads=False)
    )


def _text_bytes(column: Any) -> np.ndarray:
    """Count the bytes of text in each row. Lists and records share their total out equally."""
    if pa.types.is_dictionary(column.type):
        return np.asarray(pc.binary_length(column.dictionary).take(column.indices).fill_null(0))
    if pa.types.is_nested(column.type):
        parts = column.flatten() if pa.types.is_struct(column.type) else [column.values]
        return np.full(len(column), sum(_text_bytes(p).sum() for p in parts) // max(1, len(column)))
    return np.zeros(len(column), int)


def _row_bytes(file: Any) -> Iterator[np.ndarray]:
    """Yield the number of bytes that each row's text unpacks to, in batches."""
    metadata = pq.read_metadata(file)
    leaves = map(metadata.schema.column, range(metadata.num_columns))
    if texts := [leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"]:
        for batch in _batches(file, read_dictionary=texts):
            sizes = sum(_text_bytes(column).astype(np.int64) for column in batch.columns)
            check_line(int(np.max(sizes)))
            yield np.asarray(sizes)


def _to_raw_table(table: Any, offset: int = 0) -> RawTable:
    """Convert rows that follow `offset` others, restoring a named range index from metadata."""
    metadata = table.schema.pandas_metadata or {}
    for index in metadata.get("index_columns", []):
        if isinstance(index, dict) and index["name"]:
            index_values = index["start"] + index["step"] * (offset + np.arange(len(table)))
            table = table.add_column(0, str(index["name"]), pa.array(index_values))
        elif isinstance(index, str):
            values, table = table[index], table.drop_columns(index)
            unnamed = index.startswith("__index_level_")
            table = table if unnamed else table.add_column(0, index, values)
    table, lines = table.replace_schema_metadata(), range(offset + 1, offset + len(table) + 1)
    frame = as_file_cells(from_arrow(table)).set_axis(lines)
    verbatim = table.to_pandas(use_threads=False, types_mapper=pd.ArrowDtype)
    return RawTable(
        frame, ["Parquet"], verbatim=verbatim.set_axis(frame.columns, axis=1).set_axis(lines)
    )


def read_parquet(file: Any) -> RawTable:
    metadata = pq.read_metadata(file)
    check_shape(metadata.num_rows, metadata.num_columns)
    check_bytes(sum(metadata.row_group(i).total_byte_size for i in range(metadata.num_row_groups)))
    check_bytes(sum(int(sizes.sum()) for sizes in _row_bytes(file)))
    return _to_raw_table(pq.ParquetFile(file).read(use_threads=False))


def parquet_blocks(file: Any) -> Iterator[RawTable]:
    """Yield blocks of a bounded size, however long the file is."""
    longest = max((int(sizes.max()) for sizes in _row_bytes(file)), default=0)
    table, offset = pq.ParquetFile(file, buffer_size=2**16, pre_buffer=False), 0
    rows = 1 + min(_BLOCK_CELLS // table.metadata.num_columns, _BLOCK_BYTES // (1 + longest))
    for batch in table.iter_batches(rows, use_threads=False):
        yield _to_raw_table(pa.Table.from_batches([batch]), offset)
        offset += len(batch)
