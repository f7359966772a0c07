"""Write what `quintet check` prints, and its page."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from quintet.errors import quoted_list
from quintet.model.check import Check, describe_bins
from quintet.model.model import Model
from quintet.report.model.answers import KeyFigure
from quintet.report.model.charts import COLOURS, GREY, Bar, Chart
from quintet.report.model.origin import describe_model_file, describe_origin
from quintet.report.phrases import counted
from quintet.report.tables import Columns, Table, formatted, page, paragraphs

# These were chosen by judgement, to keep the findings short and the charts legible.
_MOST_NAMED, _MOST_LISTED, _MOST_DRAWN, _MOST_BINS = 3, 10, 6, 6
_FEW_ROWS = 100  # below this, the verdict says that only a large change would show
_INPUTS_ONLY_NOTE = (
    "The check sees only the inputs. It cannot see a change in what they mean for the label, which "
    "takes labelled rows and `quintet evaluate`."
)


def _findings(result: Check) -> list[str]:
    moved, rows = result.columns[result.columns["moved"]], counted(result.rows, "row")
    rows += f" of {counted(result.cases, 'group')}" if result.cases < result.rows else ""
    verdict = f"The input has moved, in {rows}."
    if not result.moved:
        verdict = f"Nothing that matters to the model has clearly moved, in {rows}."
        verdict += " So few show only a large change." if result.cases < _FEW_ROWS else ""
    lines = [
        f"'{row.column}' is {row.change}. It is {row.part} in {row.now:.1%} of the rows, against "
        f"{row.before:.1%} in training. That alters about {row.effect:.0%} of the decisions at "
        "stake."
        for row in moved[:_MOST_NAMED].itertuples()
    ]
    answers = "have shifted" if result.answers_moved else "have not clearly shifted"
    refusal = (
        [f"`quintet predict` would refuse these rows: {result.refusal}"] if result.refusal else []
    )
    return [verdict, *lines, f"The model's answers {answers}.", *refusal]


def _next_step(result: Check) -> str:
    if not result.moved:
        return "Check a larger batch." if result.cases < _FEW_ROWS else "Nothing needs doing."
    leading = list(result.columns.query("moved")["column"][:_MOST_NAMED])
    return (
        f"Ask whether the source of {quoted_list(leading) or 'these rows'} has changed, as by a "
        "new unit, form or join, and correct any fault. If the change is real, label some recent "
        "rows and run `quintet evaluate`, and fit again if that finds the model worse."
    )


def _columns_table(columns: pd.DataFrame, title: str) -> Table:
    moved = columns["moved"]
    columns = columns.assign(
        change=columns["change"].where(moved, "no"), effect=columns["effect"].where(moved)
    )
    formats: Columns = {"column": ("Column", "{}")}
    formats |= {"change": ("Moved", "{}"), "effect": ("Decisions altered", "{:.0%}")}
    formats |= {"part": ("Where it differs most", "{}"), "before": ("In training", "{:.1%}")}
    formats |= {
        "now": ("Now", "{:.1%}"),
        "importance": ("Importance", lambda importance: f"{100 * importance:.1f}"),
    }
    note = (
        "The decisions at stake are those other than the usual answer. The importance is how far "
        "the probability moves, in points, when the column takes the value of another row."
    )
    return formatted(title, columns, formats, note, stressed=columns["moved"])


def _answers_table(result: Check) -> Table:
    table = result.answers.reset_index(names="answer")
    change = (table["now"] - table["before"]).abs().sort_values(ascending=False, kind="stable")
    formats: Columns = {"answer": ("Answer", "{}"), "before": ("On held-out rows", "{:.1%}")}
    return formatted(
        "The share of each answer",
        table.loc[change.index[:_MOST_LISTED]],
        formats | {"now": ("Now", "{:.1%}")},
    )


def _before_and_now_chart(title: str, shares: pd.DataFrame, before: str) -> Chart:
    scale, bars = 100 / shares.max(axis=None), []
    for name, (old, new) in shares[shares.any(axis=1)].iterrows():
        bars += [Bar(name, scale * old, f"{old:.0%}", GREY), Bar("", scale * new, f"{new:.0%}")]
    return Chart(title, bars=bars, keys=[(before, GREY), ("now", COLOURS[0])])


def _column_chart(model: Model, name: str, shares: pd.DataFrame) -> Chart:
    """Chart a column's shares, in joined bins of numbers or in the categories that changed most."""
    bins, positions = model.reference.bins(name), np.arange(len(shares))
    values = positions[:-2]
    parts: list[Any] = [[place] for place in positions[-2:]]
    if bins.ordered:
        parts = [*np.array_split(values, min(len(values), _MOST_BINS) or 1), *parts]
    else:
        change = (shares["now"] - shares["before"]).abs()[: len(values)]
        parts = [*([place] for place in sorted(change.nlargest(_MOST_BINS).index)), *parts]
    joined = {
        describe_bins(model, name, np.isin(positions, part)): shares.iloc[part].sum()
        for part in parts
        if len(part)
    }
    return _before_and_now_chart(name, pd.DataFrame(joined).T, "in training")


def check_page(source: str, place: str, model: Model, result: Check) -> str:
    card, columns = model.card, result.columns
    subject = f"'{card.positive}'" if card.positive else "the likeliest class"
    ranges = [
        f"{low:.0%} to {high:.0%}" for low, high in pairwise([*result.probabilities.index, 1])
    ]
    probabilities = _before_and_now_chart(
        f"The probability of {subject}", result.probabilities.set_axis(ranges), "on held-out rows"
    )
    column_charts = [
        _column_chart(model, name, result.shares[name]) for name in columns["column"][:_MOST_DRAWN]
    ]
    label = (
        card.positive or (result.answers["now"] - result.answers["before"].fillna(0)).abs().idxmax()
    )
    before, now = result.answers.loc[label]
    all_columns = replace(
        _columns_table(columns, f"All {len(columns):,} columns"),
        folded=len(columns) > 2 * _MOST_LISTED,
    )
    return page(
        "finding",
        title=f"Has the input of {card.dataset or 'the model'} moved in {source}?",
        fine=not result.moved,
        next_step=_next_step(result),
        origin=describe_origin(source, describe_model_file(place, card)),
        opening=[*_findings(result), _INPUTS_ONLY_NOTE],
        headline=[
            KeyFigure(
                "Columns that moved", f"{columns['moved'].sum():,}", (f"of {len(columns):,}",)
            ),
            KeyFigure(
                f"Answered '{label}'",
                f"{now:.1%}",
                (f"on held-out rows: {before:.1%}",) * bool(before >= 0),
            ),
        ],
        notes=result.notes,
        sections={
            "The columns": ([], [all_columns], column_charts),
            "The answers": ([], [_answers_table(result)], [probabilities]),
        },
    )


def check_text(result: Check) -> str:
    leading = _columns_table(result.columns[:_MOST_LISTED], "The leading columns")
    parts = [
        paragraphs([*_findings(result), _next_step(result)]),
        leading.as_text(),
        _answers_table(result).as_text(),
        paragraphs([_INPUTS_ONLY_NOTE]),
    ]
    return "\n\n".join(part.strip() for part in parts)
