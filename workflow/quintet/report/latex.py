"""The report's tables as a LaTeX document, with booktabs."""

import re
from collections import Counter
from collections.abc import Iterable

from quintet.report.tables import Table

_ESCAPES = {mark: f"\\{mark}" for mark in "&%$#_{}"} | {"[": "{[}", "]": "{]}", "*": "{*}"}
_ESCAPES |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_ESCAPES |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
_ESCAPES |= dict.fromkeys(map(chr, [*range(32), 127]), " ")
_WIDEST = 22  # letters of a column that is not wrapped
_LETTERS_ACROSS, _PADDING = 165, 2
_PREAMBLE = r"""\documentclass{article}
\usepackage[a4paper, landscape, margin=15mm]{geometry}
\usepackage{array, booktabs, longtable}
% pdfLaTeX prints ? for a letter that it lacks. Other scripts need LuaLaTeX and a font.
\makeatletter\def\UTFviii@undefined@err#1{?}\makeatother
\DeclareRobustCommand{\_}{\textunderscore\allowbreak}
\begin{document}
\footnotesize\setlength{\tabcolsep}{4pt}
"""


def escaped(text: str) -> str:
    return text.translate(str.maketrans(_ESCAPES))


def _columns(table: Table) -> str:
    """Long texts share the width that the other columns leave."""
    lengths = [max(map(len, cells)) for cells in zip(table.header, *table.rows, strict=True)]
    long = [n > _WIDEST for n in lengths]
    wanted = sum(n for n, wrapped in zip(lengths, long, strict=True) if wrapped)
    left = max(_LETTERS_ACROSS - _PADDING * len(lengths) - sum(lengths) + wanted, 12 * sum(long))
    share = min(1, left / (wanted or 1)) / _LETTERS_ACROSS
    return "".join(
        rf">{{\raggedright\arraybackslash}}p{{{n * share:.3f}\linewidth}}"
        if wrapped
        else "lr"[number]
        for n, wrapped, number in zip(lengths, long, table.numeric, strict=True)
    )


def _table(table: Table, label: str) -> str:
    def row(cells: list[str], place: int = -1) -> str:
        bold = [place in table.stressed or (place, i) in table.bold for i in range(len(cells))]
        texts = zip(map(escaped, cells), bold, strict=True)
        return " & ".join(rf"\textbf{{{text}}}" if so else text for text, so in texts) + r" \\"

    caption = escaped(f"{table.title}. {table.note}".strip())
    lines = [
        rf"\begin{{longtable}}{{{_columns(table)}}}",
        rf"\caption{{{caption}}}\label{{{label}}} \\",
        *(r"\toprule", row(table.header), r"\midrule \endfirsthead"),
        *(r"\toprule", row(table.header), r"\midrule \endhead"),
        *(row(cells, place) for place, cells in enumerate(table.rows)),
        r"\bottomrule",
        r"\end{longtable}",
    ]
    return "\n".join(lines)


def document(tables: Iterable[Table]) -> str:
    """A table's label is made from its title, such as `tab:all-methods`."""
    parts, used = [], Counter[str]()
    for table in (table for table in tables if table.rows):
        used[name := "-".join(re.findall("[a-z0-9]+", table.title.lower()))] += 1
        parts.append(_table(table, f"tab:{name}" + f"-{used[name]}" * (used[name] > 1)))
    body = "\n\n".join(parts) or "There are no tables."
    return f"{_PREAMBLE}\n{body}\n\n\\end{{document}}\n"
