"""Say what a model's answers find and cost under its decision rule, and what another's would."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from quintet.ensemble.labelled_predictions import LabelledPredictions
from quintet.model.card import Card
from quintet.report.model import tables
from quintet.report.model.charts import curve_charts, gains_and_lift
from quintet.report.model.tables import metric_named
from quintet.report.phrases import capitalised, percent
from quintet.report.verdict import with_interval
from quintet.settings import RULE_KEYS

# These were chosen by judgement: when accuracy hides a class, and how much a page shows legibly.
_RARE_FRACTION = 0.4  # of the share that a class would have if all were equal
_MOST_WITH_COUNTS, _MOST_IN_PICTURE = 10, 100  # classes of a confusion matrix
_WORST_CLASSES = 3
_SLIDER_CUTS = (0.001, 0.002, 0.005, *(step / 100 for step in range(1, 100)), 0.995, 0.999)


class KeyFigure(NamedTuple):
    """A large number at the top of a page, with some small `lines` under it."""

    label: str
    value: str
    lines: tuple[str, ...] = ()


def _class_of_interest(predictions: LabelledPredictions) -> tuple[int, bool]:
    """Return the positive class, or else the rarest that was tested, and whether it is rare."""
    rows = predictions.per_class["rows"]
    code = int(rows[rows > 0].idxmin()) if predictions.positive is None else predictions.positive
    return code, bool(rows[code] < _RARE_FRACTION * rows.mean())


def class_leads(card: Card, predictions: LabelledPredictions) -> bool:
    """Tell whether what the model finds of one class says more than its accuracy."""
    if predictions.positive is None:
        return _class_of_interest(predictions)[1] and len(predictions.classes) <= _MOST_WITH_COUNTS
    return card.rule != "likeliest" or _class_of_interest(predictions)[1]


def model_threshold(card: Card, predictions: LabelledPredictions) -> float | None:
    """Return the threshold that the model answers by, or None if it has none."""
    by_half = card.rule == "likeliest" and len(card.classes) == 2
    return None if predictions.positive is None else 0.5 if by_half else card.threshold


def _error_costs(card: Card) -> tuple[float, float] | None:
    """Return the costs of a missed row and of a false alarm, if they are known."""
    if len(costs := dict(card.error_costs)) != 2:
        return None
    return costs.pop(str(card.positive)), costs.popitem()[1]


def describe_rule(card: Card, predictions: LabelledPredictions) -> str:
    costs = ", ".join(f"'{name}' {cost:g}" for name, cost in card.error_costs.items())
    if (cut := model_threshold(card, predictions)) is None:
        cheapest = f"of the least expected cost, where a wrong row costs: {costs}"
        return f"The model answers the class {cheapest if costs else 'that it finds likeliest'}."
    reasons = {
        "likeliest": "No threshold was fitted: that is where it becomes the likelier class.",
        "fitted": "That threshold scored best on held-out rows.",
        "threshold": "That is the `threshold` that was asked for.",
        "top": f"That flags at most {100 * (card.top or 0):g}% of the rows.",
        "error_costs": f"That has the least expected cost, where a wrong row costs: {costs}.",
    }
    name = predictions.classes[predictions.positive or 0]
    return f"The model answers '{name}' from a probability of {cut:.3g}. {reasons[card.rule]}"


def describe_error_cost(card: Card) -> list[str]:
    if not (estimate := card.estimate.get("cost")):
        return []
    cost = metric_named("cost")
    return [
        f"On rows that it had not learnt from, its errors cost {with_interval(cost, estimate)} "
        f"a row. Always answering '{card.cheapest_class}', the cheapest without a model, costs "
        f"{cost.shown(estimate.commonest)}."
    ]


def _describe_other_threshold(card: Card, predictions: LabelledPredictions, flagged: float) -> str:
    """Say what another threshold would find: the class's share or a half, whichever differs more.

    At the class's share, its rows count as much as all others. A half is right most often.
    """
    share = predictions.per_class["rows"][predictions.positive] / predictions.counts.sum()
    table = predictions.thresholds([float(f"{share:.2g}"), 0.5])
    other = table.loc[(table["found"] + table["false"] - flagged).abs().idxmax()]
    cost = ""
    if costs := _error_costs(card):
        total = other["missed"] * costs[0] + other["false"] * costs[1]
        cost = f", and cost {total / predictions.counts.sum():.3f} a row"
    return (
        f"From a probability of {other['cut']:g}, it would find {other['found']:,.0f} with "
        f"{other['false']:,.0f} false alarms{cost}. To move the cut, set `threshold`, `top` or "
        "`error_costs`. That trains nothing again."
    )


def describe_recall(card: Card, predictions: LabelledPredictions) -> list[str]:
    code, _ = _class_of_interest(predictions)
    rows = predictions.confusion[code].sum()
    right = predictions.confusion[code, code]
    predicted = predictions.confusion[:, code].sum()
    if not rows or (predictions.positive is None and not class_leads(card, predictions)):
        return []
    text = (
        f"It found {right:,.0f} of the {rows:,.0f} held-out rows of '{predictions.classes[code]}' "
        f"({percent(right / rows)}), with {predicted - right:,.0f} false alarms."
    )
    if predicted:
        flagged = percent(predicted / predictions.counts.sum())
        precision = percent(right / predicted)
        text += f" So it flags {flagged} of the rows, and {precision} of those are right."
    if card.weight:
        text += f" Each row counts here by its '{card.weight}'."
    if predictions.positive is None:
        return [f"{text} To find more of that rarest class, give it a higher `error_costs`."]
    if not class_leads(card, predictions):
        return [text]
    return [
        f"{describe_rule(card, predictions)} {text}" if card.rule != "likeliest" else text,
        _describe_other_threshold(card, predictions, predicted),
    ]


def key_figures(
    scores: pd.DataFrame, card: Card, predictions: LabelledPredictions
) -> list[KeyFigure]:
    """Pick the key figures from `scores`, a row per `metric`. The model's metric is always one."""
    leading = ["recall", "precision"] if class_leads(card, predictions) else ["accuracy"]
    requested = [card.metric]
    order = (
        [*leading, *requested]
        if card.rule in RULE_KEYS or requested == ["log_loss"]
        else [*requested, *leading]
    )
    labels = {"recall": f"Found of '{card.positive}'", "precision": "Right when flagged"}
    table, figures = scores.set_index("metric").dropna(subset="value"), []
    for name in (name for name in dict.fromkeys(["cost", *order]) if name in table.index):
        metric, estimate = metric_named(name), table.loc[name]
        lines = (
            []
            if np.isnan(estimate["low"])
            else [f"95%: {metric.shown(estimate['low'])} to {metric.shown(estimate['high'])}"]
        )
        lines += (
            [] if name in labels else [f"without a model: {metric.shown(estimate['commonest'])}"]
        )
        label = labels.get(name, capitalised(metric.label)) + " (lower is better)" * (
            metric.sign < 0
        )
        figures.append(KeyFigure(label, metric.shown(estimate["value"]), tuple(lines)))
    return figures


def _slider_data(card: Card, predictions: LabelledPredictions) -> dict[str, Any]:
    threshold = model_threshold(card, predictions)
    table = predictions.thresholds(_SLIDER_CUTS, threshold)
    rows = table.assign(cut=table["cut"].map("{:.3g}".format))[["cut", "found", "missed", "false"]]
    start = int((table["cut"] - (threshold or 0.5)).abs().idxmin())
    return {
        "name": predictions.classes[predictions.positive or 0],
        "rows": rows.round(4).to_numpy().tolist(),
        "total": predictions.counts.sum(),
        "start": start,
        "own": -1 if threshold is None else start,
        "costs": [f"{cost:g}" for cost in _error_costs(card) or (1, 1)],
    }


def _describe_worst_classes(predictions: LabelledPredictions) -> list[str]:
    classes = predictions.per_class.query("rows > 0 and recall < 1")
    if len(predictions.classes) < 3 or classes.empty:
        return []
    worst = classes.nsmallest(_WORST_CLASSES, "recall")[["class", "recall", "rows"]].to_numpy()
    shares = (
        f"{percent(recall)} of the {rows:,.0f} rows of '{name}'" for name, recall, rows in worst
    )
    return [f"On its worst classes, it finds {', '.join(shares)}."]


def page_content(predictions: LabelledPredictions, card: Card) -> dict[str, Any]:
    """Collect what a model's page shows of any labelled rows."""
    count, has_positive = len(predictions.classes), predictions.positive is not None
    shares = predictions.confusion / predictions.confusion.sum(axis=1, keepdims=True).clip(1e-12)
    return {
        "classes": predictions.classes,
        "counts": predictions.confusion.tolist() if count <= _MOST_WITH_COUNTS else None,
        "shares": shares.round(3).tolist() if count <= _MOST_IN_PICTURE else None,
        "mistakes": tables.commonest_mistakes(predictions) if count > _MOST_WITH_COUNTS else None,
        "worst_classes": _describe_worst_classes(predictions),
        "is_fitted": card.rule == "fitted",
        "per_class": tables.per_class(predictions),
        "curves": curve_charts(predictions),
        "gains": gains_and_lift(predictions),
        "rule": describe_rule(card, predictions),
        "slider": has_positive and _slider_data(card, predictions),
        "thresholds": has_positive
        and tables.thresholds(predictions, model_threshold(card, predictions), _error_costs(card)),
    }
