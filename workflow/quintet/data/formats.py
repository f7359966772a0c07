"""Read CSV, TSV, Excel, Parquet and ARFF files into a frame."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from quintet.data import grid
from quintet.data.spec import FORMATS, MAX_BYTES, Reading, check_shape, extension
from quintet.errors import DatasetError, brief, suggest

_CELLS_PER_CHUNK = 500_000


@dataclass(frozen=True)
class Raw:
    """A file's cells, indexed by line or row number.

    Columns whose type the file declares are numbers, categories or dates; the rest are text.
    Each step of reading adds to `how`, `warnings` and `habits`, the file's conventions.
    """

    frame: pd.DataFrame
    how: list[str] = field(default_factory=list)
    separator: str = ""
    warnings: list[str] = field(default_factory=list)
    habits: dict[str, Any] = field(default_factory=dict)


@contextmanager
def about_file(path: str | Path) -> Iterator[None]:
    """Put the file's name before any complaint raised inside."""
    try:
        yield
    except DatasetError as error:
        raise DatasetError(f"{path}: {error}") from None


def read(path: Path, reading: Reading, known: Sequence[str] = ()) -> Raw:
    """Read a table. `known` holds column names to expect, which help to find the header."""
    ending = extension(path.name)
    if not ending:
        raise DatasetError(f"has an unknown extension. Use {', '.join(FORMATS)}, plain or .gz.")
    try:
        if path.stat().st_size > MAX_BYTES:
            raise DatasetError(f"is over the limit of {MAX_BYTES // 2**30} GiB. Use a sample.")
        with gzip.open(path) if ending.endswith(".gz") else path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise DatasetError(f"cannot be opened ({brief(error)}). Check or replace it.") from None
    if len(content) > MAX_BYTES:
        raise DatasetError(f"unpacks to over {MAX_BYTES // 2**30} GiB, the limit. Use a sample.")
    form = ending.removesuffix(".gz")
    try:
        raw = _READERS.get(form, _delimited)(content, reading, known)
    except (DatasetError, MemoryError):
        raise
    except Exception as error:  # each format's library has its own family of exceptions
        raise DatasetError(
            f"is not a valid {form} file ({brief(error)}). Repair it or save it again."
        ) from None
    if raw.frame.empty:
        raise DatasetError("has no rows of data. Add rows below the header.")
    return raw


def _chunks(rows: Iterable[Any], width: int) -> Iterator[list[Any]]:
    rows = iter(rows)
    while chunk := list(islice(rows, max(1, _CELLS_PER_CHUNK // width))):
        yield chunk


def _from_grid(
    rows: Iterable[grid.Row],
    known: Sequence[str],
    how: list[str],
    sheet: pd.DataFrame | None = None,
) -> pd.DataFrame:
    header, body = grid.find_table(rows, known, how)
    names = [name or f"unnamed {i + 1}" for i, name in enumerate(header)]
    parts = [
        pd.DataFrame([cells for _, cells in chunk], [line for line, _ in chunk], names, dtype="str")
        for chunk in _chunks(body, len(names))
    ]
    if not parts:
        return pd.DataFrame()
    frame = pd.concat(parts)
    for position, (name, given) in enumerate(zip(names, header, strict=True)):
        if not given and not frame[name].any():
            del frame[name]
        elif sheet is not None:  # fractions that Excel holds as numbers have no decimal mark
            cells = sheet.iloc[frame.index - 1, position]
            numbers = cells[frame[name].to_numpy() != ""].infer_objects()
            if numbers.dtype == float:
                frame[name] = numbers.reindex(cells.index).to_numpy()
    return frame


def _delimited(content: bytes, reading: Reading, known: Sequence[str]) -> Raw:
    text, encoding = grid.decode(content, reading.encoding)
    check_shape(text.count("\n") - text.count('"') - 1000, 0)  # refuse before parsing
    rows, separator = grid.split_text(text, known)
    how = [f"{encoding} text separated by {grid.SEPARATORS.get(separator, repr(separator))}"]
    raw = Raw(_from_grid(rows, known, how), how, separator)
    for name, column in raw.frame.items() if '"' in text else []:
        long = column[column.str.contains("\n", regex=False)]
        joined = long[long.str.count(re.escape(separator)) >= raw.frame.shape[1] - 1]
        if len(joined):
            raw.warnings.append(
                f"A quote in column '{name}' on line {joined.index[0]} joins several lines into "
                "one cell. Remove it if they are separate rows."
            )
    return raw


def _cell_text(value: Any) -> str:
    if pd.isna(value):
        return ""
    return value.isoformat(" ") if isinstance(value, datetime) else str(value).strip()


def _excel(content: bytes, reading: Reading, known: Sequence[str]) -> Raw:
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
        rows, how = [(i, t) for i, t in enumerate(texts, 1) if any(t)], [f"worksheet '{name}'"]
        try:
            tables[name] = Raw(_from_grid(rows, known, how, cells), how)
        except DatasetError as error:
            problems.append(DatasetError(f"worksheet '{name}' {error}"))
            top = {grid.fold_name(text) for _, row in rows[:30] for text in row}
            if wanted & top or (not wanted and len(rows) > 1):  # it may be the one that was meant
                raise problems[-1] from None
    matching = [n for n, raw in tables.items() if wanted & set(map(grid.fold_name, raw.frame))]
    candidates = matching or [n for n, raw in tables.items() if raw.frame.shape[1] > 1]
    if len(candidates) > 1:
        raise DatasetError(f"has tables on the worksheets {candidates}. Set `worksheet` to one.")
    if not tables:
        raise problems[0]
    return tables[(candidates or list(tables))[0]]


def _parquet(content: bytes, reading: Reading, known: Sequence[str]) -> Raw:
    import pyarrow.parquet as pq

    file = pq.ParquetFile(io.BytesIO(content))
    check_shape(file.metadata.num_rows, file.metadata.num_columns)
    frame = file.read().to_pandas()
    frame = frame.reset_index(drop=not any(frame.index.names))
    frame = frame.rename(columns=lambda name: " ".join(str(name).split()))
    if frame.columns.has_duplicates:
        name = frame.columns[frame.columns.duplicated()][0]
        raise DatasetError(f"has more than one column named '{name}'. Rename one.")
    for name, column in frame.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            frame[name] = column.cat.rename_categories(str)
        elif column.dtype.kind not in "iufM":
            frame[name] = column.astype("str").str.strip().fillna("")
    return Raw(frame.set_axis(range(1, len(frame) + 1)), ["Parquet"])


_ATTRIBUTE = (
    r"""(?im)^([ \t]*@attribute)[ \t]+('(?:\\.|[^'])*'|"(?:\\.|[^"])*"|[^\s{]+)[ \t]*(.*)$"""
)
_JAVA_DATE = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"}
_JAVA_DATE |= {"dd": "%d", "d": "%d", "HH": "%H", "mm": "%M", "ss": "%S", "SSS": "%f", "'": ""}


def _arff(content: bytes, reading: Reading, known: Sequence[str]) -> Raw:
    import arff

    text, encoding = grid.decode(content, reading.encoding)
    formats: list[str | None] = []

    def plain_type(match: re.Match[str]) -> str:
        """Reword the declarations that Weka accepts and liac-arff does not."""
        kind = match[3].strip()
        date = re.fullmatch(r"(?i)date(?:\s+(['\"]?)(.*)\1)?", kind)
        formats.append((date[2] or "") if date else None)
        if re.match(r"(?i)integer|real|numeric", kind):
            kind = "numeric"  # also keeps liac-arff from truncating a fraction in an `integer`
        return f"{match[1]} {match[2]} {'string' if date else kind}"

    lines = io.StringIO(re.sub(_ATTRIBUTE, plain_type, text), newline=None)
    check_shape(text.count("\n") - text.count("%") - len(formats) - 1000, len(formats))
    file = arff.load((line.strip() for line in lines), return_type=arff.DENSE_GEN)
    names = [name for name, _ in file["attributes"]]
    kinds = {name: float if kind == "NUMERIC" else "str" for name, kind in file["attributes"]}
    parts = [
        pd.DataFrame(np.array(chunk, object), columns=names).astype(kinds)
        for chunk in _chunks(file["data"], len(names))
    ]
    if not parts:
        return Raw(pd.DataFrame())
    frame = pd.concat(parts, ignore_index=True)
    for (name, kind), pattern in zip(file["attributes"], formats, strict=True):
        if isinstance(kind, list):
            frame[name] = pd.Categorical(frame[name], [v for v in kind if v is not None])
        elif pattern is not None:
            form = re.sub("|".join(_JAVA_DATE), lambda m: _JAVA_DATE[m[0]], pattern)
            frame[name] = pd.to_datetime(frame[name], format=form or "ISO8601", utc=True)
        elif kind == "STRING":
            frame[name] = frame[name].astype("category")
    return Raw(frame.set_axis(range(1, len(frame) + 1)), [f"{encoding} ARFF"])


_READERS: dict[str, Callable[[bytes, Reading, Sequence[str]], Raw]] = {
    ".arff": _arff,
    ".parquet": _parquet,
    ".xlsx": _excel,
    ".xls": _excel,
}
