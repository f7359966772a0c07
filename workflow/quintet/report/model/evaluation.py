"""What `quintet evaluate` prints, and its page."""

import pandas as pd

from quintet.model.card import Card
from quintet.model.evaluate import Evaluation
from quintet.model.sketch import TrainingOverlap
from quintet.report.model import answers, tables
from quintet.report.phrases import counted
from quintet.report.tables import page, paragraphs

_KINDS = {"errors": "It is wrong for", "missed": "It misses", "false alarms": "It wrongly flags"}
_MOST_DIFFERENCES = 6


def _of_training(seen: TrainingOverlap | None) -> tuple[str, bool]:
    """With whether that flatters the scores."""
    if seen is None:
        return (
            "This model cannot tell whether it was trained on these rows, which would flatter it.",
            True,
        )
    if seen.low > 0:
        return (
            f"The model has seen about {seen.share:.0%} of these rows in training (95% interval "
            f"{seen.low:.0%} to {seen.high:.0%}), so the scores flatter it."
        ), True
    if seen.high < 1:
        return (
            "There is no sign that these rows were in training. The test is coarse: it rules "
            f"out only a share above {seen.high:.0%}."
        ), False
    return "These rows are too few to tell what share of them the model has seen.", False


def _against_no_model(card: Card, scores: pd.DataFrame) -> list[str]:
    """A rule other than the likeliest class gives up accuracy on purpose."""
    table = scores.set_index("metric")
    if "cost" in table.index and (cost := table.loc["cost"])["value"] > cost["commonest"]:
        return [
            f"Its errors cost {cost['value']:.3f} a row, which is more than giving all rows the "
            f"cheapest answer ({cost['commonest']:.3f})."
        ]
    right = table.loc["accuracy"]
    if card.rule != "likeliest" or right["value"] >= right["commonest"]:
        return []
    return [
        f"It is right for {right['value']:.1%} of these rows, which is worse than always "
        f"answering their commonest class ({right['commonest']:.1%})."
    ]


def _differences(subgroups: pd.DataFrame) -> list[str]:
    found, column = (
        subgroups[subgroups["differs"]].sort_values("p", kind="stable"),
        subgroups["column"].iloc[0],
    )
    if subgroups["subgroup"].nunique() == 2:  # the other says the same
        found = found.sort_values("rate", ascending=False).drop_duplicates("measure")
    lines = [
        f"{_KINDS[row.measure]} {row.rate:.1%} where '{column}' is {row.subgroup}, against "
        f"{row.others:.1%} elsewhere. That is more than chance."
        for row in found[:_MOST_DIFFERENCES].itertuples()
    ]
    return lines or [f"No subgroup of '{column}' differs from the others by more than chance."]


def evaluation_page(source: str, card: Card, result: Evaluation) -> str:
    found, (training, flatters), apart = (
        result.diagnosis,
        _of_training(result.seen),
        result.subgroups,
    )
    rows = counted(len(found.truth), "labelled row")
    opening = [f"These are the model's predictions of '{card.target}' for {rows} of {source}."]
    caveats = [*_against_no_model(card, result.scores), *result.notes]
    (caveats if flatters else opening).append(training)
    return page(
        "model",
        title=f"The model of {card.dataset or 'a table'} on labelled rows",
        headline=answers.headline(result.scores, card, found),
        caveats=caveats,
        opening=opening,
        scores=tables.scores(result.scores, card.metric),
        subgroups=apart is not None and tables.subgroups(apart),
        differences=apart is not None and _differences(apart),
        **answers.results(found, card),
    )


def evaluation_text(card: Card, result: Evaluation) -> str:
    found, scores = result.diagnosis, result.scores
    heading = [counted(len(found.truth), "labelled row"), _of_training(result.seen)[0]]
    heading += [f"Warning: {text}" for text in _against_no_model(card, scores)]
    shown = [tables.scores(scores, card.metric), tables.per_class(found), tables.mistakes(found)]
    parts = [paragraphs(heading).strip(), *(one.as_text() for one in shown if one.rows)]
    if (apart := result.subgroups) is not None:
        parts += [tables.subgroups(apart).as_text(), paragraphs(_differences(apart)).strip()]
    return "\n\n".join(parts)
