"""What all pages share: tables of text, templates, and paragraphs for a terminal."""

import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import jinja2
import pandas as pd

from quintet.home import HOME

Format = str | Callable[[Any], str]
Columns = dict[str, tuple[str, Format]]  # by key, the heading and the format
_MOST_ROWS = 400


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    numeric: list[bool]
    note: str = ""
    folded: bool = False

    def as_text(self) -> str:
        lines = [self.header, *self.rows]
        widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
        forms = [f"{{:{'>' if n else '<'}{w}}}" for n, w in zip(self.numeric, widths, strict=True)]
        rows = ("  ".join(forms).format(*cells).rstrip() for cells in lines)
        return "\n".join([self.title, *rows, *textwrap.wrap(self.note, 100)])


def formatted(
    title: str,
    frame: pd.DataFrame,
    columns: Mapping[str, tuple[str, Format]],
    note: str = "",
    folded: bool = False,
) -> Table:
    if len(frame) > _MOST_ROWS:
        note += f" The first {_MOST_ROWS} of {len(frame):,} rows; the stored files have the rest."
    cells = [
        [
            "" if pd.isna(v) else form.format(v) if isinstance(form, str) else form(v)
            for v in frame[key][:_MOST_ROWS]
        ]
        for key, (_, form) in columns.items()
    ]
    numeric = [frame[key].dtype.kind in "if" for key in columns]
    header = [heading for heading, _ in columns.values()]
    return Table(title, header, list(map(list, zip(*cells, strict=True))), numeric, note, folded)


def page(template: str, **content: Any) -> str:
    """All text is escaped."""
    loader = jinja2.FileSystemLoader(HOME / "workflow" / "report")
    templates = jinja2.Environment(loader=loader, autoescape=True)
    return templates.get_template(f"{template}.html.j2").render(content)


def paragraphs(lines: list[str]) -> str:
    filled = (
        textwrap.fill(line, 100, break_on_hyphens=False, break_long_words=False) for line in lines
    )
    return "\n\n".join(filled) + "\n"
