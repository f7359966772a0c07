"""Split the rows below a header into columns of text, with pyarrow, and know each row's line."""

from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from quintet.data.formats import table_detection
from quintet.data.spec import MAX_ROWS, check_shape


def _trim_whitespace(column: pa.ChunkedArray) -> pa.Array:
    cells = column.combine_chunks()
    # As signed bytes, all white space and all that is not ASCII is at most a space.
    has_no_spaces = np.frombuffer(cells.buffers()[2], np.int8).min(initial=127) > ord(" ")
    return cells if has_no_spaces else pc.utf8_trim_whitespace(cells)


def _parse_columns(
    body: pa.Buffer, separator: str, width: int, quoted: bool
) -> tuple[list[pa.ChunkedArray], dict[int, str]]:
    """Parse the rows of `width` cells into columns, and give the other rows' text by position."""
    irregular = {}

    def set_aside(row: csv.InvalidRow) -> str:
        irregular[row.number - 1] = row.text
        return "skip"

    names = list(map(str, range(width)))
    convert_options = csv.ConvertOptions(
        check_utf8=False, column_types=dict.fromkeys(names, pa.large_string())
    )
    parse_options = csv.ParseOptions(
        delimiter=separator,
        newlines_in_values=quoted,
        ignore_empty_lines=False,
        invalid_row_handler=set_aside,
    )

    def read_columns(size: int) -> list[pa.ChunkedArray]:
        read_options = csv.ReadOptions(use_threads=False, block_size=size, column_names=names)
        return list(csv.read_csv(body, read_options, parse_options, convert_options).columns)

    try:  # small blocks stay in the processor's cache
        return read_columns(max(2**19, 2**11 * width)), irregular
    except pa.ArrowInvalid:  # a row is longer than a block
        return read_columns(min(body.size + 1, 2**30)), irregular


def _rows_equal_to(columns: list[pa.Array], cells: list[str]) -> np.ndarray:
    """Find the positions of the rows that equal `cells`. The first column rules most out."""
    rows = np.flatnonzero(pc.equal(columns[0], cells[0]))
    for column, cell in zip(columns[1:], cells[1:], strict=False):
        if not len(rows):
            break
        rows = rows[pc.equal(column.take(rows), cell).to_numpy(zero_copy_only=False)]
    return rows


def _stray_quote_warnings(
    columns: list[pa.Array], lines: np.ndarray, separator: str, header: table_detection.Header
) -> list[str]:
    """Warn where a stray quote swallows the rows up to the next one, separators and all."""
    warnings = []
    for name, column in zip(header.names, columns, strict=False):
        multiline = pc.match_substring(column, "\n").to_numpy(zero_copy_only=False)
        joined = multiline & (pc.count_substring(column, separator).to_numpy() >= header.named - 1)
        if joined.any():
            warnings.append(
                f"A quote in column '{name}' on line {lines[joined.argmax()]} joins several lines "
                "into one cell. Remove it if they are separate rows."
            )
    return warnings


def read_body(
    text: str,
    separator: str,
    header: table_detection.Header,
    sample: list[table_detection.Row],
    notes: list[str],
    warnings: list[str],
    keep_empty: bool,
    offset: int = 0,
) -> pd.DataFrame:
    """Parse the data in tidy text, with columns by position and rows by line.

    The few rows that are unlike the rest are judged one by one, by `data_rows`. Text with an
    `offset` follows that many other lines, and is all data.
    """
    widths = Counter(len(cells) for line, cells in sample if line > header.end)
    if not widths and not keep_empty:
        return pd.DataFrame(columns=range(len(header.cells)))
    width = max(header.named, max(widths, key=widths.__getitem__, default=0))
    content, start = text.encode(), 0
    for _ in range(0 if offset else header.end + sum(cell.count("\n") for cell in header.cells)):
        start = content.find(b"\n", start) + 1 or len(content)
    first, count = offset + content.count(b"\n", 0, start) + 1, content.count(b"\n", start)
    if start == len(content):
        return pd.DataFrame(columns=range(len(header.cells)))
    quoted = content.find(b'"', start) >= 0
    if count > MAX_ROWS and not quoted:  # refuse before parsing
        check_shape(count - content.count(b"\n\n") - 1000, 0)
    columns, irregular = _parse_columns(pa.py_buffer(content)[start:], separator, width, quoted)

    spans = np.ones(len(columns[0]) + len(irregular), int)
    regular = np.delete(np.arange(len(spans)), list(irregular))
    multiline = len(spans) < count + (not content.endswith(b"\n"))
    del content
    if multiline:
        spans[regular] += sum(pc.count_substring(column, "\n").to_numpy() for column in columns)
        spans[list(irregular)] += np.array([row.count("\n") for row in irregular.values()], int)
    starts = first + np.cumsum(spans) - spans
    lines = starts[regular]
    for i, column in enumerate(columns):
        columns[i] = _trim_whitespace(column)
    if multiline:
        warnings += _stray_quote_warnings(columns, lines, separator, header)

    overfull = (pc.not_equal(column, "") for column in columns[len(header.cells) :])
    doubtful = np.concatenate(
        [_rows_equal_to(columns, header.cells), *map(np.flatnonzero, overfull)]
    )
    unusual = {int(lines[i]): [column[i].as_py() for column in columns] for i in doubtful}
    for position, row in irregular.items():
        unusual |= {
            int(starts[position]): cells for _, cells in table_detection.split_rows(row, separator)
        }
    accepted = dict(table_detection.data_rows(sorted(unusual.items()), header, notes))
    empty = _rows_equal_to(columns, [""] * width)
    if keep_empty:  # a blank line is no row, except between the rows of a single column
        text_lines, last = text.split("\n"), text.rstrip().count("\n") + (not text.isspace())
        empty_lines = lines[empty] - offset
        blank = [not text_lines[n - 1].strip(" ") and (width > 1 or n > last) for n in empty_lines]
        empty = empty[np.array(blank, bool)]

    dtype = pd.StringDtype(na_value=np.nan)
    cells = (pd.arrays.ArrowStringArray(column, dtype=dtype) for column in columns)
    frame = pd.DataFrame(dict(enumerate(cells)), lines, copy=False)
    if len(dropped := np.concatenate([doubtful, empty])):
        frame = frame.drop(lines[dropped])
    if accepted:
        added = pd.DataFrame(accepted.values(), list(accepted), dtype="str")
        frame = pd.concat([frame, added]).sort_index().astype("str").fillna("")
    check_shape(*frame.shape)
    return frame
