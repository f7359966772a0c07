"""Read ARFF, dense or sparse, as Weka does."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from quintet.data.columns.dates import parse_date, zones_as_offsets
from quintet.data.spec import check_shape
from quintet.errors import DatasetError

_CELLS_PER_CHUNK = 500_000  # by judgement: larger chunks have less overhead, but take more memory
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)")
# A token is a value, a comment, a brace or stray quote, or the nothing between two commas.
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[^\s,{{}}'"]+|[{{}}'"]|(?:^|(?<=,))(?=\s*(?:,|$))""")
_NEEDS_TOKENS = re.compile(r"""[\s%{}'"]""")
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "b": "\b", "f": "\f"}
_JAVA_DATE = {"y": "%y", "yyy": "%Y", "M": "%m", "MMM": "%b", "MMMM": "%B", "d": "%d", "D": "%j"}
_JAVA_DATE |= {"E": "%a", "EEEE": "%A", "H": "%H", "h": "%I", "a": "%p", "m": "%M", "s": "%S"}
_JAVA_DATE |= {"S": "%f", "Z": "%z", "z": "%z", "X": "%z"}


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str  # numeric, nominal, string or date
    values: tuple[str, ...] = ()
    date_format: str = "ISO8601"


def _line_error(line: int, cause: str) -> DatasetError:
    return DatasetError(f"is not a valid .arff file: line {line} {cause}. Correct that line.")


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    if code[0] in "01234567":
        return chr(int(code, 8))
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPES.get(code, code)


def _parse_value(token: str) -> str | None:
    if token[:1] in ("'", '"'):
        return re.sub(r"\\([0-7]{1,3}|u[0-9a-fA-F]{4}|.)", _unescape, token[1:-1])
    return None if token in ("", "?") else token


def _strptime_format(pattern: str, line: int) -> str:
    def directive(match: re.Match[str]) -> str:
        if not match[2]:
            return match[1].replace("%", "%%") or "'"
        runs = (match[0][:length] for length in (4, 3, 1))
        if symbol := next((run for run in runs if run in _JAVA_DATE), None):
            return _JAVA_DATE[symbol]
        raise _line_error(line, f"has '{match[0]}' in a date pattern, which Quintet cannot read")

    return re.sub(r"'([^']*)'|([A-Za-z])\2*", directive, pattern)


def _parse_attribute(text: str, line: int) -> _Attribute:
    match = _ATTRIBUTE.match(text)
    if not match:
        raise _line_error(line, "should be @relation, @attribute with a name and a type, or @data")
    name, kind = match[1].strip("\"'"), match[2]
    tokens = [token for token in _TOKEN.findall(kind) if token and token[0] != "%"]
    if tokens[:1] == ["{"] and "}" in tokens:
        values = [v for v in map(_parse_value, tokens[1 : tokens.index("}")]) if v is not None]
        if len(set(values)) < len(values) or {"'", '"'} & set(tokens):
            raise _line_error(line, "repeats a value or leaves a quote open")
        return _Attribute(name, "nominal", tuple(values))
    if re.match(r"(?i)integer|real|numeric", kind):
        return _Attribute(name, "numeric")
    if re.match(r"(?i)string\b", kind):
        return _Attribute(name, "string")
    if not re.match(r"(?i)date\b", kind):
        raise _line_error(line, f"has the type '{kind}', not numeric, string, date or {{values}}")
    quoted = re.match(_QUOTED, pattern := kind[4:].strip())
    pattern = _parse_value(quoted[0] if quoted else pattern.partition("%")[0].strip()) or ""
    return _Attribute(name, "date", (), _strptime_format(pattern, line) or "ISO8601")


def _tokenise(text: str, line: int, attributes: list[_Attribute]) -> list[str]:
    """Split a row, without its comment. A `%` ending a word stays if it can be part of a value."""
    tokens = _TOKEN.findall(text)
    for i, token in enumerate(tokens if "%" in text else []):
        if "%" in token and token[0] not in "'\"":
            word = token.partition("%")[0]
            if not word or not any(a.kind == "string" or token in a.values for a in attributes):
                tokens = [*tokens[:i], word] if word else tokens[:i]
                break
    if "'" in tokens or '"' in tokens:
        raise _line_error(line, "leaves a quote open")
    return tokens


def _sparse_row(tokens: list[str], line: int, attributes: list[_Attribute]) -> list[str | None]:
    """Fill in omitted values with Weka's zero: 0, the first nominal value, or 1970-01-01."""
    row: list[str | None] = [a.values[0] if a.values else "0" for a in attributes]
    pairs = [token for token in tokens if token]
    positions = pairs[1:-1:2]
    if pairs[-1] != "}" or len(pairs) % 2 or not all(map(str.isdecimal, positions)):
        raise _line_error(line, "should be pairs of a position and a value, in braces")
    for position, token in zip(map(int, positions), pairs[2:-1:2], strict=True):
        if position >= len(row):
            raise _line_error(
                line, f"has the position {position}, but there are {len(row)} attributes"
            )
        row[position] = _parse_value(token)
    return row


def _parse_row(
    text: str, line: int, attributes: list[_Attribute], weights: dict[int, float]
) -> list[str | None]:
    tokens = _tokenise(text, line, attributes) if _NEEDS_TOKENS.search(text) else text.split(",")
    if "{" in text and "{" in tokens[1:]:
        start = tokens.index("{", 1)
        weight = re.fullmatch(r"\{(\+?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?)\}", "".join(tokens[start:]))
        if not weight:
            raise _line_error(line, "has braces that hold no weight")
        weights[line] = float(weight[1])
        tokens = tokens[:start]
    if tokens[:1] == ["{"]:
        return _sparse_row(tokens, line, attributes)
    if len(tokens) != len(attributes):  # to Weka, commas are only space between values
        tokens = [token for token in tokens if token]
    if len(tokens) != len(attributes):
        raise _line_error(line, f"has {len(tokens)} value(s) for {len(attributes)} attributes")
    return [_parse_value(token) if token[:1] in "?'\"" else token for token in tokens]


def _to_dates(cells: np.ndarray, pattern: str) -> pd.Series:
    text = pd.Series(cells, dtype="str")
    if "%z" in pattern or pattern == "ISO8601":
        text = text.map(zones_as_offsets, na_action="ignore").astype("str")
    dates = pd.to_datetime(text, format=pattern, utc=True, errors="coerce")
    if "%y" in pattern:  # Java puts two digits between 80 years ago and 20 years ahead
        century = pd.DateOffset(years=100)
        latest = pd.Timestamp.now("UTC") + pd.DateOffset(years=20)
        dates = dates.mask(dates >= latest, dates - century)
        in_full = pd.to_datetime(
            text, format=pattern.replace("%y", "%Y"), utc=True, errors="coerce"
        )
        dates = dates.fillna(in_full)
    dates = dates.mask(dates.isna() & (text == "0"), pd.Timestamp(0, tz="UTC"))
    zones = (getattr(parse_date(cell).dayfirst, "tzinfo", None) for cell in text.dropna().unique())
    return dates if "%z" in pattern or any(zones) else dates.dt.tz_localize(None)


def _to_column(
    cells: np.ndarray, lines: list[int], attribute: _Attribute
) -> pd.Series | np.ndarray:
    if attribute.kind == "numeric":
        try:
            return cells.astype(float)
        except ValueError:
            values, expected = pd.to_numeric(pd.Series(cells), errors="coerce"), "a number"
    elif attribute.kind == "nominal":
        names = pd.Index(attribute.values, dtype="str")
        values = pd.Series(pd.Categorical.from_codes(names.get_indexer(cells), names))
        expected = "a declared value"
    elif attribute.kind == "date":
        values, expected = _to_dates(cells, attribute.date_format), "a date in the declared pattern"
    else:
        return pd.Series(cells, dtype="str")
    if (invalid := values.isna().to_numpy() & pd.notna(cells)).any():
        row = invalid.argmax()
        raise _line_error(lines[row], f"has '{cells[row]}' for '{attribute.name}', not {expected}")
    return values


def _parse_header(lines: Iterator[tuple[int, str]]) -> list[_Attribute]:
    attributes: dict[str, _Attribute] = {}
    for line, text in lines:
        if text.lower().startswith("@data") and attributes:
            return list(attributes.values())
        if not text.lower().startswith("@relation"):
            attribute = _parse_attribute(text, line)
            if attributes.setdefault(attribute.name, attribute) is not attribute:
                raise _line_error(line, f"declares '{attribute.name}' again")
    raise DatasetError("is not a valid .arff file: it has no @data line. Check or replace it.")


def read_arff(text: str) -> tuple[pd.DataFrame, pd.Series | None]:
    """Read the rows, indexed by line and in their declared types, and their weights if any."""
    stripped = enumerate(map(str.strip, io.StringIO(text, newline=None)), 1)
    lines = ((line, content) for line, content in stripped if content and content[0] != "%")
    attributes = _parse_header(lines)
    check_shape(text.count("\n") - text.count("%") - len(attributes) - 1000, len(attributes))
    parts = []
    weights: dict[int, float] = {}
    while chunk := dict(islice(lines, max(1, _CELLS_PER_CHUNK // len(attributes)))):
        rows = [_parse_row(content, line, attributes, weights) for line, content in chunk.items()]
        numbers, cells = list(chunk), zip(np.array(rows, object).T, attributes, strict=True)
        columns = {attr.name: _to_column(column, numbers, attr) for column, attr in cells}
        parts.append(pd.DataFrame(columns).set_axis(numbers))
    if not parts:
        return pd.DataFrame(), None
    frame = pd.concat(parts)
    for name in (attribute.name for attribute in attributes if attribute.kind == "string"):
        frame[name] = frame[name].astype("category")
    per_row = (
        pd.Series(weights, dtype=float, name="instance weights").reindex(frame.index).fillna(1)
    )
    return frame, per_row if per_row.ne(1).any() else None
