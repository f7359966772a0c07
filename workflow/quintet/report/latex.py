"""The report's tables as a LaTeX document, with booktabs."""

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
\begin{document}
\footnotesize\setlength{\tabcolsep}{4pt}
"""


def escaped(text: str) -> str:
    return text.translate(str.maketrans(_ESCAPES))


def _columns(table: Table) -> str:
    """Long texts share the width that the other columns leave."""
    lengths = [max(map(len, cells)) for cells in zip(table.header, *table.rows, strict=True)]
    long = [n > _WIDEST and not numeric for n, numeric in zip(lengths, table.numeric, strict=True)]
    wanted = sum(n for n, wrapped in zip(lengths, long, strict=True) if wrapped)
    left = max(_LETTERS_ACROSS - _PADDING * len(lengths) - sum(lengths) + wanted, 12 * sum(long))
    share = min(1, left / (wanted or 1)) / _LETTERS_ACROSS
    return "".join(
        rf">{{\raggedright\arraybackslash}}p{{{n * share:.3f}\linewidth}}"
        if wrapped
        else "lr"[number]
        for n, wrapped, number in zip(lengths, long, table.numeric, strict=True)
    )


def _table(table: Table) -> str:
    def row(cells: list[str]) -> str:
        return " & ".join(map(escaped, cells)) + r" \\"

    caption = escaped(f"{table.title}. {table.note}".strip())
    lines = [
        rf"\begin{{longtable}}{{{_columns(table)}}}",
        rf"\caption{{{caption}}} \\",
        *(r"\toprule", row(table.header), r"\midrule \endfirsthead"),
        *(r"\toprule", row(table.header), r"\midrule \endhead"),
        *map(row, table.rows),
        r"\bottomrule",
        r"\end{longtable}",
    ]
    return "\n".join(lines)


def document(tables: Iterable[Table]) -> str:
    body = "\n\n".join(_table(table) for table in tables if table.rows) or "There are no tables."
    return f"{_PREAMBLE}\n{body}\n\n\\end{{document}}\n"
