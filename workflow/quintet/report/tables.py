"""Provide what all pages share: tables of text, templates, and paragraphs for a terminal."""

import re
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from markupsafe import Markup, escape

from quintet.home import HOME

Format = str | Callable[[Any], str]
Columns = dict[str, tuple[str, Format]]  # by key, the heading and the format
_MOST_ROWS = 400  # chosen by judgement, to keep a page small


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    numeric: list[bool]
    note: str = ""
    folded: bool = False
    stressed: tuple[int, ...] = ()  # rows
    bold: frozenset[tuple[int, int]] = frozenset()  # cells, by row and column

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
    stressed: Any = (),
) -> Table:
    """Turn a frame into a table of text. `stressed` says of each row whether it is to stand out."""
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
    rows, marked = list(map(list, zip(*cells, strict=True))), np.flatnonzero(stressed).tolist()
    return Table(title, header, rows, numeric, note.strip(), folded, tuple(marked))


def _mark_up_code(text: str) -> Markup:
    """Escape a sentence, and set as code the settings and commands that it has in backticks."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(HOME / "workflow" / "report")
    templates = jinja2.Environment(loader=loader, autoescape=True)
    templates.filters["prose"] = _mark_up_code
    return templates


def page(template: str, **content: Any) -> str:
    """Render a template with all text escaped, and make a table of contents from its headings."""
    html = _templates().get_template(f"{template}.html.j2").render(content)
    links: list[str] = []

    def add_anchor(heading: re.Match[str]) -> str:
        links.append(f'<a href="#part-{len(links) + 1}">{heading[1]}</a>')
        return f'<h2 id="part-{len(links)}">{heading[1]}</h2>'

    html = re.sub("<h2>(.*?)</h2>", add_anchor, html)
    return html.replace("<nav></nav>", f'<nav aria-label="Contents">{" ".join(links)}</nav>')


def paragraphs(lines: list[str], width: int = 100) -> str:
    filled = (
        textwrap.fill(line, width, break_on_hyphens=False, break_long_words=False) for line in lines
    )
    return "\n\n".join(filled) + "\n"
