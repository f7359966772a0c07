"""Find the table in delimited text or a worksheet: separator, header and rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from typing import TYPE_CHECKING

from quintet.data.columns.words import NO_VALUE
from quintet.data.spec import check_shape, fold_name
from quintet.errors import DatasetError

if TYPE_CHECKING:
    import pandas as pd

SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
Row = tuple[int, list[str]]  # line number, cells
# The sample's size, and the thresholds in the functions below, were chosen by judgement. They trade
# layouts that are misread against time and needless stops.
HEAD_ROWS = 100
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|\.\d+)([eE][+-]?\d+)?")
_QUOTED = r'"[^"]*+(?:""[^"]*+)*+"'


@dataclass(frozen=True)
class Header:
    """A table's header, whose `cells` have a name or nothing for each column.

    The data begins after line `end`. With `subheaders`, rows of units or questions lie between the
    names and the data.
    """

    cells: list[str]
    end: int
    row_names: bool = False
    subheaders: bool = False

    @property
    def names(self) -> list[str]:
        return [" ".join(name.split()) for name in self.cells]

    @property
    def named(self) -> int:
        """The number of cells that a row needs to reach the last name."""
        return max(i for i, name in enumerate(self.cells) if name) + 1

    def name_columns(self, cells: "pd.DataFrame") -> "pd.DataFrame":
        """Name the columns, and drop row names and columns that are both empty and unnamed."""
        names = {
            i: name or f"unnamed {i + 1}"
            for i, name in enumerate(self.names)
            if i >= self.row_names and (name or (i in cells and cells[i].ne("").any()))
        }
        cells = cells if len(names) == cells.shape[1] else cells[list(names)]
        cells.columns = list(names.values())
        return cells


def decode(content: bytes, encoding: str = "") -> tuple[str, str]:
    """Decode bytes, and return the text with the encoding that it was in."""
    from bs4 import UnicodeDammit

    if encoding:
        return content.decode(encoding).removeprefix("\ufeff"), encoding
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    return decoded.unicode_markup or "", decoded.original_encoding or "utf-8"


def _strip(text: str, separator: str) -> str:
    """Remove the spaces around quoted cells, or the spare ones where spaces separate."""
    if separator == " ":
        return re.sub(rf"(?m)({_QUOTED})|^ +| +$|(?<= ) +", r"\1", text.replace("\t", " "))
    end = text.rfind('"') + 2
    if " " not in text or (text.find(' "', 0, end) < 0 and text.find('" ', 0, end) < 0):
        return text
    inside = rf"[^{re.escape(separator)}\n]"
    return re.sub(rf"(?<!{inside}) *({_QUOTED}) *(?!{inside})", r"\1", text)


def _check_quotes(text: str, separator: str, offset: int) -> None:
    inside = rf"[^{re.escape(separator)}\n]"
    text = text[: text.rfind('"') + 2]
    valid = re.match(rf'(?:[^"]++|(?<!{inside}){_QUOTED}(?!{inside})|(?<={inside})")*+', text)
    if valid and valid.end() < len(text):
        line = offset + text.count("\n", 0, valid.end()) + 1
        raise DatasetError(
            f"has broken quoting at line {line}. Close the quote, and double any quote inside a "
            "quoted cell."
        )


def split_rows(text: str, separator: str) -> Iterator[Row]:
    """Yield the non-empty rows of tidy text."""
    csv.field_size_limit(2**30)
    reader = csv.reader((line[0] for line in re.finditer(".*\n?", text)), delimiter=separator)
    last = 0
    for cells in reader:
        stripped = list(map(str.strip, cells))
        if any(stripped):
            yield last + 1, stripped
        last = reader.line_num


def _is_gap(cell: str) -> bool:
    return cell.lower() in NO_VALUE


def _mostly_numbers(cells: list[str]) -> bool:
    return 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) >= len(cells)


def _find_separator(text: str, expected: Sequence[str]) -> str:
    """Choose the separator that yields an expected name, and then the most rows of one width."""
    folded, top = set(map(fold_name, expected)), text[: 2**20]

    def sample(separator: str) -> list[list[str]]:
        return [row for _, row in islice(split_rows(_strip(top, separator), separator), HEAD_ROWS)]

    def score(rows: list[list[str]]) -> tuple[bool, int]:
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        has_name = any(len(row) > 1 and folded & set(map(fold_name, row)) for row in rows[:30])
        return bool(folded) and has_name, max(widths.values(), default=0)

    scores = {mark: score(sample(mark)) if mark in top else (False, 0) for mark in "\t;,|"}
    best = max(scores, key=lambda mark: scores[mark])  # a tab if none splits: commas are then text
    has_name, agreeing = scores[best]
    if has_name or not (rows := sample(" ")):
        return best
    if best == "," and all(_NUMBER.fullmatch(c) for row in rows for c in row if "," in c):
        agreeing = 0  # they may all be decimal commas
    if any(fold_name(" ".join(row)) in folded for row in rows):  # one column, with spaces in it
        return best
    has_name, by_spaces = score(rows)
    if best == "\t" and by_spaces == len(rows) and _mostly_numbers(rows[0]):
        return " "  # numbers lined up with a mix of tabs and spaces
    return " " if 2 * agreeing <= len(rows) and (has_name or 2 * by_spaces > len(rows)) else best


def tidy_text(text: str, expected: Sequence[str] = ()) -> tuple[str, str]:
    """Rewrite delimited text so that any CSV parser splits it alike, and find its separator.

    Lines keep their numbers. A separator that yields the `expected` names is preferred.
    """
    if "\0" in text[:4096]:
        raise DatasetError("is not text. Save it as CSV, or give it its real file extension.")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if hint := re.match(r'"?sep=(.)"?(?=\n)', text):  # Excel's separator line
        text = text[hint.end() :]
    separator = hint[1] if hint else _find_separator(text, expected)
    return tidy_lines(text, separator), separator


def tidy_lines(text: str, separator: str, offset: int = 0) -> str:
    """Tidy whole rows whose separator is known, and which follow `offset` other lines."""
    text = _strip(text, separator)
    _check_quotes(text, separator, offset)
    return text


def split_text(text: str, expected: Sequence[str] = ()) -> tuple[Iterator[Row], str]:
    """Split a short delimited text into its non-empty rows, and give its separator too."""
    text, separator = tidy_text(text, expected)
    return split_rows(text, separator), separator


def _header_index(sample: list[Row], folded: set[str]) -> int:
    """Find the header: the first row about as full as the data, since titles fill few cells."""
    fills = [len(cells) - cells.count("") for _, cells in sample]
    median = sorted(fills)[len(fills) // 2]
    full = [i for i, fill in enumerate(fills) if fill >= max(min(2, median), 0.6 * median)]
    best, top = next((i for i in full if fills[i] >= median - 1), full[0]), 0
    for i in full:
        if top < len(folded) and (hits := len(folded & set(map(fold_name, sample[i][1])))) > top:
            best, top = i, hits
    return best


def _recurring_cells(cells: list[str], rows: list[Row]) -> list[bool]:
    """Flag each cell that another row has too, in the same column."""
    columns = zip_longest(cells, *(row[: len(cells)] for _, row in rows if row != cells))
    return [bool(cell) and cell in others for cell, *others in columns]


def _is_data(first: Row, sample: list[Row], folded: set[str], headless: bool) -> bool:
    """Say whether the row taken for the header is data instead, or stop if that is unclear."""
    line, cells = first
    numbers = [bool(_NUMBER.fullmatch(cell)) for cell in cells]
    recurs = _recurring_cells(cells, sample)
    counting = cells in ([str(i + start) for i in range(len(cells))] for start in (0, 1))
    like_data = not counting and all(
        number or repeats or _is_gap(cell)
        for cell, number, repeats in zip(cells, numbers, recurs, strict=True)
    )
    if named := [i for i, cell in enumerate(cells) if fold_name(cell) in folded]:
        if not (like_data and all(recurs[i] for i in named)):
            return False
    elif folded and all(re.fullmatch(r"column \d+", name) for name in folded):
        return not any(re.fullmatch(r"column \d+", fold_name(cell)) for cell in cells)
    elif not (recurs[-1] or _mostly_numbers(cells) or (headless and any(numbers + recurs))):
        values = sum(number or repeats for number, repeats in zip(numbers, recurs, strict=True))
        if not (recurs[0] and values > 1):  # the class may come first
            return False
    elif not folded and (headless or (like_data and any(numbers))):
        return True
    raise DatasetError(
        f"seems to have no header: line {line} looks like data. Add a row of column names, or "
        f"name the `target`: as 'column 1' or 'column {len(cells)}', say, if there is no header."
    )


def _is_subheader(cells: list[str], body: list[Row]) -> bool:
    """Say whether a row holds questions or units: unique words above numbers or set answers."""
    filled = [i for i, cell in enumerate(cells) if not _is_gap(cell)]
    if len(body) < 5 or len(filled) < 2 or any(_NUMBER.fullmatch(cell) for cell in cells):
        return False
    if any(_recurring_cells([cell if not _is_gap(cell) else "" for cell in cells], body)):
        return False
    below = [[row[i] for _, row in body if i < len(row) and not _is_gap(row[i])] for i in filled]
    over_numbers = any(
        column and all(map(_NUMBER.fullmatch, column)) and not re.match(r"\W*\d", cells[i])
        for i, column in zip(filled, below, strict=True)
    )
    return over_numbers or sum(0 < 4 * len(set(column)) <= len(column) for column in below) > 2


def _has_row_names(names: list[str], body: list[Row]) -> bool:
    """Say whether each row starts with a name that has no header above it, as R writes them."""
    if not body or any(len(row) != len(names) + 1 for _, row in body):
        return False
    firsts = [row[0] for _, row in body]
    distinct = len(set(firsts)) == len(firsts) and all(firsts)
    has_fractions = any(_NUMBER.fullmatch(cell) and not cell.isdecimal() for cell in firsts)
    return distinct and not has_fractions and any(row[-1] for _, row in body)


def find_header(
    sample: list[Row],
    expected: Sequence[str],
    notes: list[str],
    warnings: list[str],
    headless: bool = False,
    subheaders: bool = True,
) -> Header:
    """Find the header among a table's first rows.

    `headless` says that such files seldom have one. Without `subheaders`, all rows below it are
    data.
    """
    if not sample:
        raise DatasetError("is empty. It needs a header and rows of data.")
    folded = set(map(fold_name, expected))
    start = _header_index(sample, folded)
    (line, cells), body = sample[start], sample[start + 1 :]
    check_shape(0, len(cells))
    if _is_data(sample[start], sample, folded, headless):
        line = next(number for number, row in sample if len(row) == len(cells))
        width = max(i for _, row in sample for i, cell in enumerate(row[: len(cells)]) if cell) + 1
        messages = notes if headless or folded else warnings
        messages.append(f"No header: line {line} was read as data, and the columns were numbered.")
        return Header([f"column {i + 1}" for i in range(width)], line - 1)
    if start:
        notes.append(f"header on line {line}, {start} line(s) above it skipped")
    counts = Counter(Header(cells, line).names)
    if repeated := [name for name, count in counts.items() if name and count > 1]:
        raise DatasetError(f"has more than one column named '{repeated[0]}'. Rename one.")
    if _has_row_names(cells, body):
        if [row[0] for _, row in body] == [str(i + 1) for i in range(len(body))]:
            notes.append("row names left out")
        else:
            warnings.append(
                "The header is one name short, so each row's first cell was taken for a row name, "
                "as R writes them, and left out. If it is data, complete the header."
            )
        return Header(["", *cells], line, row_names=True)
    for count in (2, 1) if subheaders else ():
        extra = [row for row in body[:count] if row[1] != cells]
        if len(extra) == count and all(_is_subheader(r, body[count:]) for _, r in extra):
            warnings.extend(
                f"Line {number} was left out as a further header row. Correct it if it is data."
                for number, _ in extra
            )
            return Header(cells, extra[-1][0], subheaders=True)
    return Header(cells, line)


def data_rows(
    rows: Iterable[Row], header: Header, notes: list[str], ragged: bool = False
) -> Iterator[Row]:
    """Yield the rows that are data, each as wide as the header.

    A short row is an error, unless `ragged` allows its last cells to be left off.
    """
    width, named = len(header.cells), header.named
    for line, cells in rows:
        if cells == header.cells[header.row_names :]:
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


def find_table(
    rows: Iterable[Row], expected: Sequence[str], notes: list[str], ragged: bool = False
) -> tuple[list[str], Iterator[Row]]:
    """Find the column names and the data rows of a table that is split into rows already."""
    rows = iter(rows)
    sample = list(islice(rows, HEAD_ROWS))
    header = find_header(sample, expected, notes, notes)
    body = (row for row in chain(sample, rows) if row[0] > header.end)
    return header.names, data_rows(body, header, notes, ragged)
