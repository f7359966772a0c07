"""Write the report's tables as a LaTeX document, with booktabs."""

import re
from collections import Counter
from collections.abc import Iterable

from quintet.report.tables import Table

_ESCAPES = {mark: f"\\{mark}" for mark in "&%$#_{}"} | {"[": "{[}", "]": "{]}", "*": "{*}"}
_ESCAPES |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_ESCAPES |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
_ESCAPES |= dict.fromkeys(map(chr, [*range(32), 127]), " ")
# These widths, in letters, were chosen by judgement for the preamble's page and font size.
_WIDEST_UNWRAPPED = 22  # of a column that is not wrapped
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


def _column_spec(table: Table) -> str:
    """Write the column specification. Long texts share the width that the other columns leave."""
    lengths = [max(map(len, cells)) for cells in zip(table.header, *table.rows, strict=True)]
    long = [n > _WIDEST_UNWRAPPED for n in lengths]
    long_width = sum(n for n, wrapped in zip(lengths, long, strict=True) if wrapped)
    free_width = max(
        _LETTERS_ACROSS - _PADDING * len(lengths) - sum(lengths) + long_width, 12 * sum(long)
    )
    share = min(1, free_width / (long_width or 1)) / _LETTERS_ACROSS
    return "".join(
        rf">{{\raggedright\arraybackslash}}p{{{n * share:.3f}\linewidth}}"
        if wrapped
        else "lr"[numeric]
        for n, wrapped, numeric in zip(lengths, long, table.numeric, strict=True)
    )


def _longtable(table: Table, label: str) -> str:
    def row(cells: list[str], place: int = -1) -> str:
        bold = [place in table.stressed or (place, i) in table.bold for i in range(len(cells))]
        texts = zip(map(escaped, cells), bold, strict=True)
        return (
            " & ".join(rf"\textbf{{{text}}}" if is_bold else text for text, is_bold in texts)
            + r" \\"
        )

    caption = escaped(f"{table.title}. {table.note}".strip())
    lines = [
        rf"\begin{{longtable}}{{{_column_spec(table)}}}",
        rf"\caption{{{caption}}}\label{{{label}}} \\",
        *(r"\toprule", row(table.header), r"\midrule \endfirsthead"),
        *(r"\toprule", row(table.header), r"\midrule \endhead"),
        *(row(cells, place) for place, cells in enumerate(table.rows)),
        r"\bottomrule",
        r"\end{longtable}",
    ]
    return "\n".join(lines)


def document(tables: Iterable[Table]) -> str:
    """Write the tables as a document. Each is labelled by its title, as in `tab:all-methods`."""
    parts, label_counts = [], Counter[str]()
    for table in (table for table in tables if table.rows):
        label_counts[name := "-".join(re.findall("[a-z0-9]+", table.title.lower()))] += 1
        parts.append(
            _longtable(table, f"tab:{name}" + f"-{label_counts[name]}" * (label_counts[name] > 1))
        )
    body = "\n\n".join(parts) or "There are no tables."
    return f"{_PREAMBLE}\n{body}\n\n\\end{{document}}\n"
