"""Store JSON, Parquet and pickle files with a format version, and check it when they are read."""

from __future__ import annotations

import json
import pickle
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from quintet.disk import StrPath, atomic, reading, write_text
from quintet.errors import QuintetError, SkippedDatasetError
from quintet.format_version import FORMAT, format_of

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa
    import pyarrow.parquet as pq


def _check_header(path: StrPath, header: dict[str, Any]) -> dict[str, Any]:
    version = header.pop("format")
    if version > FORMAT:
        raise QuintetError(f"{path}: has format {version}, newer than {FORMAT}. Upgrade Quintet.")
    if "skipped" in header:
        raise SkippedDatasetError(header["skipped"])
    return header


def as_json(value: Any) -> Any:
    """Return a value as it would come back from a JSON file."""
    return json.loads(json.dumps(value, default=str))


def with_format(content: Mapping[str, Any]) -> dict[str, Any]:
    return {"format": FORMAT, **content}


def json_text(content: dict[str, Any]) -> str:
    return json.dumps(with_format(content), indent=1, ensure_ascii=False) + "\n"


def write_json(path: StrPath, content: dict[str, Any]) -> None:
    write_text(path, json_text(content))


def read_json(path: StrPath) -> dict[str, Any]:
    with reading(path):
        return _check_header(path, json.loads(Path(path).read_bytes()))


@contextmanager
def parquet_writer(
    path: StrPath, schema: pa.Schema, /, **header: Any
) -> Iterator[pq.ParquetWriter]:
    """Write a Parquet file in parts; `header` is kept as JSON in its metadata."""
    import pyarrow.parquet as pq

    schema = schema.with_metadata({"quintet": json.dumps(with_format(header))})
    with (
        atomic(path) as scratch,
        pq.ParquetWriter(scratch, schema, compression="zstd", write_page_checksum=True) as writer,
    ):
        yield writer


def open_parquet(path: StrPath) -> tuple[pq.ParquetFile, dict[str, Any]]:
    """Open a stored Parquet file, and return it with its header."""
    import pyarrow.parquet as pq

    with reading(path):
        file = pq.ParquetFile(path, page_checksum_verification=True)
        return file, _check_header(path, json.loads((file.schema_arrow.metadata or {})[b"quintet"]))


def is_stored(path: StrPath) -> bool:
    """Say whether a file is one of Quintet's own JSON or Parquet files."""
    return bool(format_of(path))


def write_pickle(path: StrPath, *parts: Any) -> None:
    with atomic(path) as scratch, scratch.open("wb") as file:
        pickle.dump((FORMAT, *parts), file, protocol=5)


def read_pickle(path: StrPath) -> list[Any]:
    with Path(path).open("rb") as file:
        version, *parts = pickle.load(file)
    _check_header(path, {"format": version})
    return parts


def write_table(path: StrPath, frame: pd.DataFrame, **header: Any) -> None:
    import pyarrow as pa

    table = pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)
    with parquet_writer(path, table.schema, **header) as writer:
        writer.write_table(table)


def read_table(path: StrPath) -> pd.DataFrame:
    """Read a stored table, with its header in `.attrs`."""
    file, header = open_parquet(path)
    with reading(path):
        frame = file.read(use_threads=False).to_pandas(use_threads=False)
    frame.attrs = header
    return frame


def write_placeholder(path: StrPath, reason: str) -> None:
    """Stand in for an output of a skipped data set. Reading it raises `SkippedDatasetError`."""
    if Path(path).suffix == ".parquet":
        import pyarrow as pa

        with parquet_writer(path, pa.schema([("skipped", pa.string())]), skipped=reason):
            pass
    else:
        write_json(path, {"skipped": reason})
