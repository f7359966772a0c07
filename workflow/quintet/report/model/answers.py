"""What a model's answers find and cost under its decision rule, and what another would."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from quintet.ensemble.labelled_predictions import LabelledPredictions
from quintet.model.card import Card
from quintet.report.model import tables
from quintet.report.model.charts import charts, gains_and_lift
from quintet.report.model.tables import metric_named
from quintet.report.phrases import capitalised, percent
from quintet.report.verdict import with_interval
from quintet.settings import RULE_KEYS

_RARE = 0.4  # of the share that a class would have if all were equal
_MOST_WITH_COUNTS, _MOST_IN_PICTURE = 10, 100  # classes of a confusion matrix
_SLIDER_CUTS = (0.001, 0.002, 0.005, *(step / 100 for step in range(1, 100)), 0.995, 0.999)


class KeyFigure(NamedTuple):
    """A large number at the top of a page, with some small `lines` under it."""

    label: str
    value: str
    lines: tuple[str, ...] = ()


def _of_interest(found: LabelledPredictions) -> tuple[int, bool]:
    """The positive class, or else the rarest that was tested; and whether it is rare."""
    rows = found.per_class["rows"]
    code = int(rows[rows > 0].idxmin()) if found.positive is None else found.positive
    return code, bool(rows[code] < _RARE * rows.mean())


def leads(card: Card, found: LabelledPredictions) -> bool:
    """Whether what it finds of one class says more than its accuracy."""
    if found.positive is None:
        return _of_interest(found)[1] and len(found.classes) <= _MOST_WITH_COUNTS
    return card.rule != "likeliest" or _of_interest(found)[1]


def own_cut(card: Card, found: LabelledPredictions) -> float | None:
    """None if the answers are not those of a threshold."""
    by_half = card.rule == "likeliest" and len(card.classes) == 2
    return None if found.positive is None else 0.5 if by_half else card.threshold


def _miss_and_alarm(card: Card) -> tuple[float, float] | None:
    """What each costs, if that is known."""
    if len(costs := dict(card.error_costs)) != 2:
        return None
    return costs.pop(str(card.positive)), costs.popitem()[1]


def rule(card: Card, found: LabelledPredictions) -> str:
    costs = ", ".join(f"'{name}' {cost:g}" for name, cost in card.error_costs.items())
    if (cut := own_cut(card, found)) is None:
        cheapest = f"of the least expected cost, where a wrong row costs: {costs}"
        return f"The model answers the class {cheapest if costs else 'that it finds likeliest'}."
    why = {
        "likeliest": "No threshold was fitted: that is where it becomes the likelier class.",
        "fitted": "That threshold scored best on held-out rows.",
        "threshold": "That is the `threshold` that was asked for.",
        "top": f"The top {100 * (card.top or 0):g}% of the held-out rows reached that.",
        "error_costs": f"That has the least expected cost, where a wrong row costs: {costs}.",
    }
    name = found.classes[found.positive or 0]
    return f"The model answers '{name}' from a probability of {cut:.3g}. {why[card.rule]}"


def what_it_costs(card: Card) -> list[str]:
    if not (own := card.estimate.get("cost")):
        return []
    cost = metric_named("cost")
    return [
        f"On rows that it had not learnt from, its errors cost {with_interval(cost, own)} a row. "
        f"Always answering '{card.cheapest_class}', the cheapest without a model, costs "
        f"{cost.shown(own.commonest)}."
    ]


def _another_cut(card: Card, found: LabelledPredictions, flagged: float) -> str:
    """At the class's share, its rows count as much as all others. A half is right most often."""
    share = found.per_class["rows"][found.positive] / found.counts.sum()
    table = found.thresholds([float(f"{share:.2g}"), 0.5])
    other = table.loc[(table["found"] + table["false"] - flagged).abs().idxmax()]
    cost = ""
    if costs := _miss_and_alarm(card):
        total = other["missed"] * costs[0] + other["false"] * costs[1]
        cost = f", and cost {total / found.counts.sum():.3f} a row"
    return (
        f"From a probability of {other['cut']:g}, it would find {other['found']:,.0f} with "
        f"{other['false']:,.0f} false alarms{cost}. To move the cut, set `threshold`, `top` or "
        "`error_costs`. That trains nothing again."
    )


def what_it_finds(card: Card, found: LabelledPredictions) -> list[str]:
    code, _ = _of_interest(found)
    rows, right, said = (
        found.confusion[code].sum(),
        found.confusion[code, code],
        found.confusion[:, code].sum(),
    )
    if not rows or (found.positive is None and not leads(card, found)):
        return []
    text = (
        f"It found {right:,.0f} of the {rows:,.0f} held-out rows of '{found.classes[code]}' "
        f"({percent(right / rows)}), with {said - right:,.0f} false alarms."
    )
    if said:
        flagged, precision = percent(said / found.counts.sum()), percent(right / said)
        text += f" So it flags {flagged} of the rows, and {precision} of those are right."
    if card.weight:
        text += f" Each row counts here by its '{card.weight}'."
    if found.positive is None:
        return [f"{text} To find more of that rarest class, give it a higher `error_costs`."]
    if not leads(card, found):
        return [text]
    return [
        f"{rule(card, found)} {text}" if card.rule != "likeliest" else text,
        _another_cut(card, found, said),
    ]


def headline(scores: pd.DataFrame, card: Card, found: LabelledPredictions) -> list[KeyFigure]:
    """`scores` has a row per `metric`. The one that was asked for is always among the figures."""
    of_class = ["recall", "precision"] if leads(card, found) else ["accuracy"]
    asked = [card.metric]
    order = (
        [*of_class, *asked]
        if card.rule in RULE_KEYS or asked == ["log_loss"]
        else [*asked, *of_class]
    )
    labels = {"recall": f"Found of '{card.positive}'", "precision": "Right when flagged"}
    table, figures = scores.set_index("metric").dropna(subset="value"), []
    for name in (name for name in dict.fromkeys(["cost", *order]) if name in table.index):
        metric, own = metric_named(name), table.loc[name]
        lines = (
            []
            if np.isnan(own["low"])
            else [f"95%: {metric.shown(own['low'])} to {metric.shown(own['high'])}"]
        )
        lines += [] if name in labels else [f"without a model: {metric.shown(own['commonest'])}"]
        label = labels.get(name, capitalised(metric.label)) + " (lower is better)" * (
            metric.sign < 0
        )
        figures.append(KeyFigure(label, metric.shown(own["value"]), tuple(lines)))
    return figures


def _slider(card: Card, found: LabelledPredictions) -> dict[str, Any]:
    own = own_cut(card, found)
    table = found.thresholds(_SLIDER_CUTS, own)
    rows = table.assign(cut=table["cut"].map("{:.3g}".format))[["cut", "found", "missed", "false"]]
    start = int((table["cut"] - (own or 0.5)).abs().idxmin())
    return {
        "name": found.classes[found.positive or 0],
        "rows": rows.round(4).to_numpy().tolist(),
        "total": found.counts.sum(),
        "start": start,
        "own": -1 if own is None else start,
        "costs": [f"{cost:g}" for cost in _miss_and_alarm(card) or (1, 1)],
    }


def results(found: LabelledPredictions, card: Card) -> dict[str, Any]:
    """What a model's page shows of any labelled rows."""
    count, by_cut = len(found.classes), found.positive is not None
    shares = found.confusion / found.confusion.sum(axis=1, keepdims=True).clip(1e-12)
    return {
        "classes": found.classes,
        "counts": found.confusion.tolist() if count <= _MOST_WITH_COUNTS else None,
        "shares": shares.round(3).tolist() if count <= _MOST_IN_PICTURE else None,
        "mistakes": tables.mistakes(found) if count > _MOST_WITH_COUNTS else None,
        "per_class": tables.per_class(found),
        "curves": charts(found),
        "gains": gains_and_lift(found),
        "rule": rule(card, found),
        "slider": by_cut and _slider(card, found),
        "thresholds": by_cut
        and tables.thresholds(found, own_cut(card, found), _miss_and_alarm(card)),
    }
