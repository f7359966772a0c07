"""Write what `quintet evaluate` prints, and its page."""

import pandas as pd

from quintet.model.card import Card
from quintet.model.evaluate import Evaluation
from quintet.model.sketch import TrainingOverlap
from quintet.report.model import answers, tables
from quintet.report.phrases import counted
from quintet.report.tables import page, paragraphs

_ERROR_PHRASES = {
    "errors": "It is wrong for",
    "missed": "It misses",
    "false alarms": "It wrongly flags",
}
_MOST_DIFFERENCES = 6  # chosen by judgement, to keep the text short; the table has them all


def _overlap_note(overlap: TrainingOverlap | None) -> tuple[str, bool]:
    """Say whether the model was trained on these rows, and tell whether that may flatter it."""
    if overlap is None:
        return (
            "This model cannot tell whether it was trained on these rows, which would flatter it.",
            True,
        )
    if overlap.low > 0:
        return (
            f"The model has seen about {overlap.share:.0%} of these rows in training (95% interval "
            f"{overlap.low:.0%} to {overlap.high:.0%}), so the scores flatter it."
        ), True
    if overlap.high < 1:
        return (
            "There is no sign that these rows were in training. The test is coarse: it rules "
            f"out only a share above {overlap.high:.0%}."
        ), False
    return "These rows are too few to tell what share of them the model has seen.", False


def _baseline_warnings(card: Card, scores: pd.DataFrame) -> list[str]:
    """Warn if the model does worse than giving every row the same answer.

    A rule other than the likeliest class gives up accuracy on purpose.
    """
    table = scores.set_index("metric")
    if "cost" in table.index and (cost := table.loc["cost"])["value"] > cost["commonest"]:
        return [
            f"Its errors cost {cost['value']:.3f} a row, which is more than giving all rows the "
            f"cheapest answer ({cost['commonest']:.3f})."
        ]
    accuracy = table.loc["accuracy"]
    if card.rule != "likeliest" or accuracy["value"] >= accuracy["commonest"]:
        return []
    return [
        f"It is right for {accuracy['value']:.1%} of these rows, which is worse than always "
        f"answering their commonest class ({accuracy['commonest']:.1%})."
    ]


def _subgroup_findings(subgroups: pd.DataFrame) -> list[str]:
    differing = subgroups[subgroups["differs"]].sort_values("p", kind="stable")
    column = subgroups["column"].iloc[0]
    if subgroups["subgroup"].nunique() == 2:  # the other says the same
        differing = differing.sort_values("rate", ascending=False).drop_duplicates("measure")
    lines = [
        f"{_ERROR_PHRASES[row.measure]} {row.rate:.1%} where '{column}' is {row.subgroup}, against "
        f"{row.others:.1%} elsewhere. That is more than chance."
        for row in differing[:_MOST_DIFFERENCES].itertuples()
    ]
    return lines or [f"No subgroup of '{column}' differs from the others by more than chance."]


def evaluation_page(source: str, card: Card, result: Evaluation) -> str:
    predictions = result.diagnosis
    overlap_note, flatters = _overlap_note(result.seen)
    subgroups = result.subgroups
    rows = counted(len(predictions.truth), "labelled row")
    opening = [f"These are the model's predictions of '{card.target}' for {rows} of {source}."]
    caveats = [*_baseline_warnings(card, result.scores), *result.notes]
    (caveats if flatters else opening).append(overlap_note)
    return page(
        "model",
        title=f"The model of {card.dataset or 'a table'} on labelled rows",
        headline=answers.key_figures(result.scores, card, predictions),
        caveats=caveats,
        opening=opening,
        scores=tables.scores(result.scores, card.metric),
        subgroups=subgroups is not None and tables.subgroups(subgroups),
        differences=subgroups is not None and _subgroup_findings(subgroups),
        **answers.page_content(predictions, card),
    )


def evaluation_text(card: Card, result: Evaluation) -> str:
    predictions, scores = result.diagnosis, result.scores
    heading = [counted(len(predictions.truth), "labelled row"), _overlap_note(result.seen)[0]]
    heading += [f"Warning: {text}" for text in _baseline_warnings(card, scores)]
    result_tables = [
        tables.scores(scores, card.metric),
        tables.per_class(predictions),
        tables.commonest_mistakes(predictions),
    ]
    parts = [
        paragraphs(heading).strip(),
        *(table.as_text() for table in result_tables if table.rows),
    ]
    if (subgroups := result.subgroups) is not None:
        parts += [
            tables.subgroups(subgroups).as_text(),
            paragraphs(_subgroup_findings(subgroups)).strip(),
        ]
    return "\n\n".join(parts)
