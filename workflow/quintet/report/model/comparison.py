"""Write what `quintet compare` prints, and its page."""

import numpy as np
import pandas as pd

from quintet.model.card import Card
from quintet.model.compare import SIDES, Comparison
from quintet.report.model.answers import KeyFigure
from quintet.report.model.origin import describe_model_file, describe_origin
from quintet.report.model.tables import metric_heading, metric_named
from quintet.report.phrases import capitalised, counted
from quintet.report.tables import Columns, Table, formatted, page, paragraphs

_VERDICTS = {
    "new": "The new model is better.",
    "old": "The old model is better.",
    "undecided": "These rows cannot tell which model is better.",
    "unfair": "These rows cannot say which model is better, since some were in training.",
}
_NEXT_STEPS = {
    "new": "Put the new model in use, if it is fast enough for you.",
    "old": "Keep the old model.",
    "undecided": "Keep the old model, or take the faster. More labelled rows may tell them apart.",
    "unfair": "Compare on rows that neither model has seen.",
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


def _describe_rule_gain(result: Comparison) -> list[str]:
    total = result.scores.set_index("metric").loc[result.metric, "gain"]
    if result.rule_gain is None or np.isnan(total):
        return []
    change = metric_named(result.metric).format_change
    return [
        f"The two decide by different rules. Of that gain, {change(result.rule_gain)} comes from "
        f"the new rule, which the old model could use too, and {change(total - result.rule_gain)} "
        "from the new model itself."
    ]


def _next_step(result: Comparison) -> str:
    old, new = (result.diagnoses[side].prediction for side in SIDES)
    if all(map(np.array_equal, old, new)):
        return "Keep either model, since they answer these rows alike."
    scores = result.scores.set_index("metric").loc[result.metric]
    if result.verdict == "new" and (result.rule_gain or -np.inf) >= scores["low"]:
        return "Give the old model the new one's rule, or use the new one. The rule is what gains."
    return _NEXT_STEPS[result.verdict]


def _models_table(result: Comparison) -> Table:
    def facts(card: Card) -> dict[str, str]:
        cut = 0.5 if card.rule == "likeliest" and len(card.classes) == 2 else card.threshold
        costs = ", ".join(f"{name}={cost:g}" for name, cost in card.error_costs.items())
        return {
            "Members": card.members.replace(";", ", "),
            "Rule": card.rule.replace("_", " "),
            "Threshold": "" if cut is None else f"{cut:.3g}",
            "Costs of errors": costs,
            "One row, ms": f"{card.latency.one_row_ms:,g}" if card.latency else "",
            "Batch, µs a row": f"{card.latency.per_row_us:,g}" if card.latency else "",
        }

    old, new = (facts(result.cards[side]) for side in SIDES)
    rows = [[name, old[name], new[name]] for name in old if old[name] or new[name]]
    note = "Each model's times were measured on the machine that fitted it."
    return Table("The two models", ["", "Old", "New"], rows, [False] * 3, note)


def _findings(result: Comparison) -> list[str]:
    metric, (old, new, gain, low, high) = metric_named(result.metric), _deciding_scores(result)
    rows = counted(len(result.diagnoses["new"].truth), "labelled row")
    interval = f" (95% interval {low} to {high})" if low else ""
    scores = (
        f"On {rows}, the {metric.label} is {new or 'unknown'} for the new model and "
        f"{old or 'unknown'} for the old one."
    )
    scores += f" The gain is {gain}{' points' * metric.in_percent}{interval}." if gain else ""
    return [
        _VERDICTS[result.verdict],
        scores,
        *_describe_rule_gain(result),
        *_overlap_notes(result),
    ]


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
        next_step=_next_step(result),
        origin=describe_origin(source, *map(describe_model_file, names, result.cards.values())),
        headline=[
            KeyFigure(f"{label} of the old model", old, (names[0],)),
            KeyFigure(f"{label} of the new model", new, (names[1],)),
            KeyFigure("Gain of the new one", gain, (f"95%: {low} to {high}",) * bool(low)),
        ],
        notes=result.notes,
        sections={
            "What each is": ([], [_models_table(result)], []),
            "How good each is": ([], [_scores_table(result)], []),
            "Where they differ": ([], [_agreement_table(result), _class_table(result)], []),
        },
    )


def comparison_text(result: Comparison) -> str:
    tables = (_models_table(result), _scores_table(result), _agreement_table(result))
    opening = paragraphs([*_findings(result), _next_step(result)]).strip()
    return "\n\n".join([opening, *(table.as_text() for table in tables)])
