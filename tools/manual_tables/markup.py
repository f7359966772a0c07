"""Writing tables, paragraphs and intervals as Markdown."""

import textwrap
from collections.abc import Iterable, Sequence


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = ["| " + " | ".join(map(str, cells)) + " |" for cells in (header, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(header), *lines[1:]])


def paragraph(text: str) -> str:
    return textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False)


def bullets(*items: str) -> str:
    return "\n".join("- " + paragraph(item).replace("\n", "\n  ") for item in items)


def interval(numbers: Iterable[float], spec: str = "+.2f") -> str:
    """Write a value followed by the two ends of its interval, as in `+0.2 (-0.1 to +0.5)`."""
    value, low, high = numbers
    return f"{value:{spec}} ({low:{spec}} to {high:{spec}})"
