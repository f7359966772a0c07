"""Read and write Quintet's own CSV tables, in which a user's text stays text in a spreadsheet."""

from __future__ import annotations

import io
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from quintet.disk import StrPath, reading, write_text

if TYPE_CHECKING:
    import pandas as pd

# This matches what a spreadsheet would run. A plain signed number or a lone sign is harmless.
_FORMULA = r"[=@\t\r]|[+-](?!([\d.,% ]*([eE][+-]?\d+)?|inf)\Z)"
_NEEDS_APOSTROPHE, _APOSTROPHE = re.compile(_FORMULA), re.compile(rf"^'(?={_FORMULA})")
_TEXT_COLUMNS = (
    *("dataset", "learner", "members", "target", "single", "column", "reason", "class", "at"),
    *("commonest_class", "never_predicted", "positive", "member_weights", "selected_weights"),
)


def escape_formulas(frame: pd.DataFrame) -> tuple[pd.DataFrame, bool]:
    """Put an apostrophe before text that a spreadsheet would run, and say if there was any."""

    def escapes(values: Iterable[Any]) -> dict[str, str]:
        return {v: f"'{v}" for v in values if isinstance(v, str) and _NEEDS_APOSTROPHE.match(v)}

    frame, escaped_names = frame.copy(deep=False), escapes(frame.columns)
    changed = bool(escaped_names)
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        text = frame[name].astype("str")
        if escaped := escapes(text.dropna().unique()):
            frame[name], changed = text.map(escaped).fillna(text), True
    return frame.rename(columns=escaped_names), changed


def csv_text(frame: pd.DataFrame, exact: bool = False) -> str:
    """Format a table as CSV. Unless `exact`, escape text that a spreadsheet would run."""
    return str(
        (frame if exact else escape_formulas(frame)[0]).to_csv(index=False, lineterminator="\n")
    )


def write_csv(path: StrPath, frame: pd.DataFrame) -> None:
    write_text(path, csv_text(frame))


def parse_csv(text: str) -> pd.DataFrame:
    """Parse CSV text and undo its escaping. Names such as `NA` or `007` stay text."""
    import pandas as pd

    dtypes = dict.fromkeys(_TEXT_COLUMNS, "str")
    table = pd.read_csv(io.StringIO(text), dtype=dtypes, keep_default_na=False, na_values=[""])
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
