"""Write what `quintet compare` prints, and its page."""

import numpy as np
import pandas as pd

from quintet.model.compare import SIDES, Comparison
from quintet.report.model.answers import KeyFigure
from quintet.report.model.tables import metric_heading, metric_named
from quintet.report.phrases import capitalised, counted
from quintet.report.tables import Columns, Table, formatted, page, paragraphs

_VERDICTS = {
    "new": "The new model is better.",
    "old": "The old model is better.",
    "undecided": "These rows cannot tell which model is better.",
    "unfair": "These rows cannot say which model is better, since some were in training. Compare "
    "on rows that neither model has seen.",
}


def _format_scores(row: pd.Series) -> list[str]:
    """Format the old score, the new one, the gain, and the ends of its interval."""
    metric = metric_named(row["metric"])
    forms = {"old": metric.shown, "new": metric.shown} | dict.fromkeys(
        ("gain", "low", "high"), metric.format_change
    )
    return ["" if np.isnan(row[key]) else form(row[key]) for key, form in forms.items()]


def _deciding_scores(result: Comparison) -> list[str]:
    return _format_scores(result.scores[result.scores["metric"] == result.metric].iloc[0])


def _overlap_notes(result: Comparison) -> list[str]:
    lines = []
    if len(left_out := result.left_out):
        lines.append(
            f"{counted(len(left_out), 'row')} between lines {left_out[0]:,} and {left_out[-1]:,} "
            "were left out, because they or their neighbours were in a model's training."
        )
    for side, overlap in result.seen.items():
        if overlap is None:
            lines.append(f"The {side} model cannot tell whether it was trained on these rows.")
        elif overlap.low > 0:
            lines.append(
                f"The {side} model has seen about {overlap.share:.0%} of the compared rows in "
                f"training (95% interval {overlap.low:.0%} to {overlap.high:.0%}), "
                "which flatters it."
            )
        else:
            limit = (
                f"it rules out a share above {overlap.high:.0%}"
                if overlap.high < 1
                else "the rows are too few for it"
            )
            lines.append(
                f"The test for rows that the {side} model has seen finds none, and {limit}."
            )
    return lines


def _findings(result: Comparison) -> list[str]:
    metric, (old, new, gain, low, high) = metric_named(result.metric), _deciding_scores(result)
    rows = counted(len(result.diagnoses["new"].truth), "labelled row")
    interval = f" (95% interval {low} to {high})" if low else ""
    scores = (
        f"On {rows}, the {metric.label} is {new or 'unknown'} for the new model and "
        f"{old or 'unknown'} for the old one."
    )
    scores += f" The gain is {gain}{' points' * metric.in_percent}{interval}." if gain else ""
    return [_VERDICTS[result.verdict], scores, *_overlap_notes(result)]


def _scores_table(result: Comparison) -> Table:
    rows = [
        [metric_heading(row["metric"]), *_format_scores(row)] for _, row in result.scores.iterrows()
    ]
    note = (
        "A gain above zero favours the new model, also where ↓ says that lower is better. From and "
        "To are the ends of its 95% interval. Gains of a percentage are in points."
    )
    stressed = tuple(np.flatnonzero(result.scores["metric"] == result.metric).tolist())
    header = ["Score", "Old", "New", "Gain", "From", "To"]
    return Table("Scores", header, rows, [False, *[True] * 5], note, stressed=stressed)


def _agreement_table(result: Comparison) -> Table:
    old, new = (
        predictions.prediction.labels == predictions.truth
        for predictions in map(result.diagnoses.__getitem__, SIDES)
    )
    kinds = {
        "Both": old & new,
        "Only the new model": new & ~old,
        "Only the old model": old & ~new,
        "Neither": ~old & ~new,
    }
    table = pd.DataFrame({"who": list(kinds), "rows": [mask.sum() for mask in kinds.values()]})
    return formatted("Who is right", table, {"who": ("Right", "{}"), "rows": ("Rows", "{:,}")})


def _class_table(result: Comparison) -> Table:
    old, new = (result.diagnoses[side].per_class for side in SIDES)
    table = new.assign(old=old["recall"], new=new["recall"]).query("rows > 0")
    columns: Columns = {"class": ("Class", "{}"), "rows": ("Rows", "{:,.0f}")}
    columns |= {side: (f"Found by the {side}", "{:.1%}") for side in SIDES}
    return formatted("Each class", table, columns, folded=len(table) > 12)


def comparison_page(source: str, names: tuple[str, str], result: Comparison) -> str:
    label = capitalised(metric_named(result.metric).label)
    old, new, gain, low, high = _deciding_scores(result)
    return page(
        "finding",
        title=f"Two models on {source}",
        fine=result.verdict == "new",
        opening=_findings(result),
        headline=[
            KeyFigure(f"{label} of the old model", old, (names[0],)),
            KeyFigure(f"{label} of the new model", new, (names[1],)),
            KeyFigure("Gain of the new one", gain, (f"95%: {low} to {high}",) * bool(low)),
        ],
        notes=result.notes,
        sections={
            "How good each is": ([], [_scores_table(result)], []),
            "Where they differ": ([], [_agreement_table(result), _class_table(result)], []),
        },
    )


def comparison_text(result: Comparison) -> str:
    tables = (table.as_text() for table in (_scores_table(result), _agreement_table(result)))
    return "\n\n".join([paragraphs(_findings(result)).strip(), *tables])
