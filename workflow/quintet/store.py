"""Stored files: written atomically, stamped with a format version, checked when read."""

from __future__ import annotations

import hashlib
import io
import json
import os
import pickle
import re
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from quintet.errors import QuintetError, SkippedDatasetError, brief
from quintet.format_version import FORMAT, format_of

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa
    import pyarrow.parquet as pq

SCRATCH = ".partial-"  # starts the name of a file still being written

StrPath = str | Path
# What a spreadsheet would run or calculate: any signed text but a plain number or a lone sign.
_FORMULA = r"[=@\t\r]|[+-](?!([\d.,% ]*([eE][+-]?\d+)?|inf)\Z)"
_NEEDS_APOSTROPHE, _APOSTROPHE = re.compile(_FORMULA), re.compile(rf"^'(?={_FORMULA})")
_TEXT_COLUMNS = (
    *("dataset", "learner", "members", "target", "single", "column", "reason", "class", "at"),
    *("commonest_class", "never_predicted", "positive", "member_weights", "selected_weights"),
)


@contextmanager
def writing(path: StrPath) -> Iterator[None]:
    """Turn a full disk or a read-only folder into an error that names the place."""
    try:
        yield
    except OSError as error:
        if error.errno is None:
            raise
        raise QuintetError(
            f"{path}: could not be written ({os.strerror(error.errno)}). Check the free space and "
            "permissions there, then run again."
        ) from error


@contextmanager
def atomic(path: StrPath) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block succeeds."""
    path = Path(path)
    scratch = path.with_name(f"{SCRATCH}{uuid.uuid4().hex[:8]}-{path.name}")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)


@contextmanager
def reading(path: StrPath) -> Iterator[None]:
    """Turn a failure to decode a stored file into an error that names it."""
    try:
        yield
    except QuintetError:
        raise
    except FileNotFoundError:
        raise QuintetError(f"{path}: is missing. Run the study to build it.") from None
    except (OSError, ValueError, KeyError, TypeError, EOFError) as error:
        raise QuintetError(
            f"{path}: is damaged ({brief(error)}). Delete it and run the whole study again."
        ) from error


def sha256(path: StrPath) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _checked(path: StrPath, header: dict[str, Any]) -> dict[str, Any]:
    version = header.pop("format")
    if version > FORMAT:
        raise QuintetError(f"{path}: has format {version}, newer than {FORMAT}. Upgrade Quintet.")
    if "skipped" in header:
        raise SkippedDatasetError(header["skipped"])
    return header


def write_text(path: StrPath, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def as_json(value: Any) -> Any:
    """A value as it comes back from a JSON file."""
    return json.loads(json.dumps(value, default=str))


def stamped(content: Mapping[str, Any]) -> dict[str, Any]:
    return {"format": FORMAT, **content}


def json_text(content: dict[str, Any]) -> str:
    return json.dumps(stamped(content), indent=1, ensure_ascii=False) + "\n"


def write_json(path: StrPath, content: dict[str, Any]) -> None:
    write_text(path, json_text(content))


def read_json(path: StrPath) -> dict[str, Any]:
    with reading(path):
        return _checked(path, json.loads(Path(path).read_bytes()))


@contextmanager
def parquet_writer(
    path: StrPath, schema: pa.Schema, /, **header: Any
) -> Iterator[pq.ParquetWriter]:
    """Write a Parquet file in parts; `header` is kept as JSON in its metadata."""
    import pyarrow.parquet as pq

    schema = schema.with_metadata({"quintet": json.dumps(stamped(header))})
    with (
        atomic(path) as scratch,
        pq.ParquetWriter(scratch, schema, compression="zstd", write_page_checksum=True) as writer,
    ):
        yield writer


def open_parquet(path: StrPath) -> tuple[pq.ParquetFile, dict[str, Any]]:
    """A stored Parquet file and its header."""
    import pyarrow.parquet as pq

    with reading(path):
        file = pq.ParquetFile(path, page_checksum_verification=True)
        return file, _checked(path, json.loads((file.schema_arrow.metadata or {})[b"quintet"]))


def is_stored(path: StrPath) -> bool:
    """Say whether a file is one of Quintet's own JSON or Parquet files."""
    return bool(format_of(path))


def write_pickle(path: StrPath, *parts: Any) -> None:
    with atomic(path) as scratch, scratch.open("wb") as file:
        pickle.dump((FORMAT, *parts), file, protocol=5)


def read_pickle(path: StrPath) -> list[Any]:
    with Path(path).open("rb") as file:
        version, *parts = pickle.load(file)
    _checked(path, {"format": version})
    return parts


def write_table(path: StrPath, frame: pd.DataFrame, **header: Any) -> None:
    import pyarrow as pa

    table = pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)
    with parquet_writer(path, table.schema, **header) as writer:
        writer.write_table(table)


def read_table(path: StrPath) -> pd.DataFrame:
    """A stored table, with its header in `.attrs`."""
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


def inert(frame: pd.DataFrame) -> tuple[pd.DataFrame, bool]:
    """Put an apostrophe before text that a spreadsheet would run, and say if there was any."""

    def changes(values: Iterable[Any]) -> dict[str, str]:
        return {v: f"'{v}" for v in values if isinstance(v, str) and _NEEDS_APOSTROPHE.match(v)}

    frame, names = frame.copy(deep=False), changes(frame.columns)
    changed = bool(names)
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        text = frame[name].astype("str")
        if escaped := changes(text.dropna().unique()):
            frame[name], changed = text.map(escaped).fillna(text), True
    return frame.rename(columns=names), changed


def csv_text(frame: pd.DataFrame, exact: bool = False) -> str:
    """A table as CSV. Unless `exact`, text that a spreadsheet would run gets an apostrophe."""
    return str((frame if exact else inert(frame)[0]).to_csv(index=False, lineterminator="\n"))


def write_csv(path: StrPath, frame: pd.DataFrame) -> None:
    write_text(path, csv_text(frame))


def parse_csv(text: str) -> pd.DataFrame:
    """Undo `csv_text`. Names such as `NA` or `007` stay text."""
    import pandas as pd

    names = dict.fromkeys(_TEXT_COLUMNS, "str")
    table = pd.read_csv(io.StringIO(text), dtype=names, keep_default_na=False, na_values=[""])
    return table.replace(_APOSTROPHE, "", regex=True) if "'" in text else table


def read_csv(path: StrPath) -> pd.DataFrame:
    """Read one of Quintet's own CSV tables."""
    with reading(path):
        if not (text := Path(path).read_bytes().decode()).endswith("\n"):
            raise EOFError("the last line is cut short")
        return parse_csv(text)


def read_csvs(paths: Mapping[str, StrPath]) -> dict[str, pd.DataFrame]:
    return {name: read_csv(path) for name, path in paths.items()}


def write_csvs(paths: Mapping[str, StrPath], tables: Mapping[str, pd.DataFrame]) -> None:
    for name, table in tables.items():
        write_csv(paths[name], table)
