"""Find the table in delimited text or a worksheet: separator, header and rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from quintet.data.spec import check_shape, fold_name
from quintet.errors import DatasetError

SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars"}
Row = tuple[int, list[str]]  # line number, cells
_SAMPLE = 100
_NUMBER = re.compile(r"[+-]?\d+([.,]\d*)?")


def decode(raw: bytes, encoding: str = "") -> tuple[str, str]:
    """Text and the encoding it was in."""
    from bs4 import UnicodeDammit

    if encoding:
        return raw.decode(encoding).removeprefix("\ufeff"), encoding
    decoded = UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"])
    return decoded.unicode_markup or "", decoded.original_encoding or "utf-8"


def _parse(text: str, separator: str, strict: bool) -> Iterator[Row]:
    csv.field_size_limit(2**30)
    # Spaces after a closing quote would otherwise count as broken quoting.
    lines = (
        re.sub(rf'" +(?={re.escape(separator)}|\r?$)', '"', line) if '" ' in line else line
        for line in io.StringIO(text, newline=None)
    )
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    last = 0
    try:
        for cells in reader:
            stripped = [cell.strip() for cell in cells]
            if any(stripped):
                yield last + 1, stripped
            last = reader.line_num
    except csv.Error as error:
        raise DatasetError(
            f"has broken quoting at line {last + 1} ({error}). Close the quote, and double any "
            "quote inside a quoted cell."
        ) from None


def split_text(text: str, known: Sequence[str] = ()) -> tuple[Iterator[Row], str]:
    """The non-empty rows of delimited text, and its separator.

    `known` holds names expected in the header; a separator that yields them is preferred.
    """
    if "\0" in text[:4096]:
        raise DatasetError("is not text. Save it as CSV, or give it its real file extension.")
    if hint := re.match(r'"?sep=(.)"?(?=[\r\n])', text):  # Excel's separator line
        return _parse(text[hint.end() :], hint[1], strict=True), hint[1]
    wanted = set(map(fold_name, known))

    def fit(separator: str) -> tuple[bool, bool, int]:
        rows = [cells for _, cells in islice(_parse(text[: 2**22], separator, False), _SAMPLE)]
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        named = any(len(row) > 1 and wanted & set(map(fold_name, row)) for row in rows[:30])
        return bool(widths), named, max(widths.values(), default=0)

    separator = max(SEPARATORS, key=fit)
    if not fit(separator)[0]:
        separator = "\t"  # a single column, in which commas are text
    return _parse(text, separator, strict=True), separator


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _header_index(sample: list[Row], known: Sequence[str]) -> int:
    """Titles and notes fill few cells; the header is the first row about as full as the data."""
    wanted = set(map(fold_name, known))
    fills = [_filled(cells) for _, cells in sample]
    usual = sorted(fills)[len(fills) // 2]
    full = [i for i, fill in enumerate(fills) if fill >= max(min(2, usual), 0.6 * usual)]
    named = [i for i in full if wanted & set(map(fold_name, sample[i][1]))]
    if named:
        return max(named, key=lambda i: (len(wanted & set(map(fold_name, sample[i][1]))), -i))
    first = next((i for i in full if fills[i] >= usual - 1), full[0])
    line, cells = sample[first]
    recurs = cells[-1] and any(row[-1] == cells[-1] and row != cells for _, row in sample)
    if recurs or 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) >= len(cells):
        raise DatasetError(
            f"seems to have no header: line {line} looks like data. Add a row of column names, or "
            "name the `target` if there is one."
        )
    return first


def find_table(
    rows: Iterable[Row], known: Sequence[str], notes: list[str], ragged: bool = False
) -> tuple[list[str], Iterator[Row]]:
    """The column names and the data rows, each as wide as the header.

    A short row is an error, unless `ragged` allows its last cells to be left off.
    """
    rows = iter(rows)
    sample = list(islice(rows, _SAMPLE))
    if not sample:
        raise DatasetError("is empty. It needs a header and rows of data.")
    start = _header_index(sample, known)
    header = [" ".join(name.split()) for name in sample[start][1]]
    if start:
        notes.append(f"header on line {sample[start][0]}, {start} line(s) above it skipped")
    check_shape(0, len(header))
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise DatasetError(f"has more than one column named '{repeated[0]}'. Rename one.")
    body = _data_rows(chain(sample[start + 1 :], rows), sample[start][1], notes, ragged)
    return header, body


def _data_rows(
    rows: Iterable[Row], header: list[str], notes: list[str], ragged: bool
) -> Iterator[Row]:
    width = len(header)
    named = max(i for i, name in enumerate(header) if name) + 1
    for count, (line, cells) in enumerate(rows, 1):
        check_shape(count, width)
        if cells == header:
            notes.append(f"repeated header on line {line} skipped")
        elif cells[0].startswith("#") and len(cells) < named:
            notes.append(f"comment on line {line} skipped")
        elif (len(cells) < named and not ragged) or any(cells[width:]):
            raise DatasetError(
                f"has {len(cells)} cell(s) on line {line}, but {named} in the header. Complete or "
                "remove that line, and quote cells that contain the separator."
            )
        else:
            yield line, cells[:width] + [""] * (width - len(cells))
