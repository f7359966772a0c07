"""What to distrust about a fitted model, in plain sentences."""

import numpy as np
import pandas as pd

from quintet.data.checks.screening import TableFindings
from quintet.ensemble.labelled_predictions import LabelledPredictions
from quintet.ensemble.metrics import METRICS
from quintet.errors import listed
from quintet.model.card import Card
from quintet.report import verdict
from quintet.report.model.words import of_group, of_latest
from quintet.report.phrases import not_loaded, rows_held

_FEW_ROWS, _FEW_OF_A_CLASS = 200, 10
_SUSPICIOUSLY_RIGHT = 0.99
_MOST_FIRST = 3
_ENDED_EARLY = "The race was ended early, so a whole one may give a better model."


def first_of_all(card: Card, about: TableFindings) -> list[str]:
    """What makes the usual scores misleading. `about` has what reading the table found."""
    lines = list(about.giveaways.values())[:_MOST_FIRST]
    return [*lines, of_latest(card, card.latest)] if card.latest and card.latest.worse else lines


def _of_scores(card: Card, found: LabelledPredictions) -> list[str]:
    metric, tested = METRICS[card.metric], found.per_class.query("rows > 0")
    by_accuracy = metric.averages_rows and card.rule == "likeliest"  # others trade it, by design
    caveats = []
    for name in dict.fromkeys([card.metric, *["accuracy"] * by_accuracy]):
        caveats += verdict.against_commonest(METRICS[name], card.estimate[name])
    if (cost := card.estimate.get("cost")) and np.fmax(cost.high, cost.value) >= cost.commonest:
        caveats.append(f"It is not clearly cheaper than always answering '{card.cheapest_class}'.")
    caveats += verdict.never_answered(metric, list(tested["class"][tested["precision"].isna()]))
    if untested := len(found.classes) - len(tested):
        caveats.append(
            f"No held-out row tested {untested} of the {len(found.classes)} classes, so the "
            "scores say nothing of those."
        )
    sizes = pd.Series(found.truth).value_counts()
    if len(found.truth) < _FEW_ROWS:
        caveats.append(f"Only {len(found.truth)} rows tested it, so every figure is rough.")
    elif rare := [found.classes[code] for code in sorted(sizes.index[sizes < _FEW_OF_A_CLASS])]:
        which = listed(rare) if len(rare) < 4 else f"each of {len(rare)} classes"
        caveats.append(
            f"Fewer than {_FEW_OF_A_CLASS} rows tested {which}. Those figures are rough."
        )
    return caveats


def _of_columns(card: Card, importance: pd.DataFrame | None) -> list[str]:
    if importance is None or card.giveaways:
        return []
    worth = importance["importance"].dropna().clip(lower=0)
    if len(worth) < 2 or card.estimate["accuracy"].value < _SUSPICIOUSLY_RIGHT:
        return []
    if worth.max() <= 0.8 * worth.sum():
        return []
    column = importance["column"][worth.idxmax()]
    return [
        f"It is nearly always right, and rests on the column '{column}'. If that is known only "
        "after the outcome, list it under `ignore`."
    ]


def _open(card: Card, about: TableFindings) -> list[str]:
    """Those of reading the table, less those that come first or that the fit has dealt with."""
    dealt_with = {
        "group": card.group,
        "copies": card.race and card.race.copied_rows,
        "time": card.latest,
    }
    said = [text for key, text in about.leaks.items() if dealt_with[key]]
    said += list(about.giveaways.values())[:_MOST_FIRST]
    return [text for text in about.warnings if text not in said]


def caveats(
    card: Card,
    found: LabelledPredictions,
    about: TableFindings,
    importance: pd.DataFrame | None,
) -> list[str]:
    race, lines = card.race, [*rows_held(card), *_of_scores(card, found)]
    lines += [*_of_columns(card, importance), *_open(card, about)]
    lines += not_loaded(race.unavailable if race else {})
    if race and race.ended_early:
        lines.append(_ENDED_EARLY)
    elif race and race.hurried:
        partial = [name for name, rows in race.member_rows.items() if rows < card.rows]
        lines.append(
            f"The time budget of {race.time_budget:g} s cut the search short"
            + (f", and {listed(partial)} learnt from only some of the rows" if partial else "")
            + ". More time may give a better model, and the same time another."
        )
    return lines


def of_table(card: Card, about: TableFindings) -> list[str]:
    """Those that the estimator gives as Python warnings, which leave the scores aside."""
    lines = [*first_of_all(card, about), *rows_held(card)]
    lines += not_loaded(card.race.unavailable if card.race else {})
    if card.group_guessed:
        lines.append(of_group(card))
    if card.race and card.race.ended_early:
        lines.append(_ENDED_EARLY)
    return [*lines, *_open(card, about)]
