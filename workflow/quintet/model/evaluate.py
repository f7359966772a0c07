"""Score a saved model on labelled rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from quintet.data.spec import ReadOptions
from quintet.ensemble.decision_rule import costs_by_class
from quintet.ensemble.labelled_predictions import LabelledPredictions
from quintet.ensemble.metrics import METRICS, Metric, decision_metrics
from quintet.errors import naming_file
from quintet.model.card import Card, Estimate
from quintet.model.estimates import deciding_metric, estimate_in_blocks, has_fallen, top_estimates
from quintet.model.labelled import LabelledRows, source_name
from quintet.model.model import Model
from quintet.model.sketch import TrainingOverlap, seen_share
from quintet.model.subgroups import EMPTY, assign_subgroups, errors_by_subgroup


@dataclass(frozen=True)
class Evaluation:
    """The result of `quintet.evaluate`: a model's scores on labelled rows.

    Attributes:
        worse: Whether the model is clearly worse on these rows than its card says.
        metric: The score by which that is judged: the cost, or else the model's own metric.
        scores: A row per metric, with its `value`, the ends `low` and `high` of its interval, the
            score of the best constant answer (`commonest`),
            and what the model's card `expected`.
        subgroups: A row per subgroup and kind of error, if a column was given as `by`.
        decline: If that column has dates, and the later half of the rows scores clearly worse by
            the `metric`, the scores of the earlier and the later half.
        seen: The share of the rows that were in training, if the model can tell.
        notes: What was odd about the rows.
    """

    diagnosis: LabelledPredictions
    scores: pd.DataFrame
    notes: list[str]
    seen: TrainingOverlap | None
    metric: str
    worse: bool
    subgroups: pd.DataFrame | None = None
    decline: tuple[Estimate, Estimate] | None = None


def metrics_for(
    labelled: LabelledPredictions, error_costs: Mapping[str, float]
) -> dict[str, Metric]:
    """Collect every built-in metric, with the cost first if errors have costs."""
    of_rule = decision_metrics(labelled.positive, costs_by_class(error_costs, labelled.classes))
    return ({"cost": of_rule["cost"]} if error_costs else {}) | dict(METRICS) | of_rule


def _expected(card: Card) -> dict[str, Estimate]:
    """Give the card's estimates. Those of the latest rows replace any that were too good."""
    latest = card.latest
    return card.estimate | (
        {name: latest.estimate[name] for name in latest.worse} if latest else {}
    )


def _decline(
    labelled: LabelledPredictions, periods: pd.Series, metric: Metric
) -> tuple[Estimate, Estimate] | None:
    """Score the earlier and the later half of the periods' rows, if the later is clearly worse."""
    codes, dated = periods.cat.codes.to_numpy(), (periods != EMPTY).to_numpy()
    later = codes > np.median(codes[dated]) - 0.5
    halves = dated & ~later, dated & later
    if not all(half.any() for half in halves):
        return None
    before, after = (estimate_in_blocks(labelled.part(half), metric) for half in halves)
    return (before, after) if has_fallen(before, after, metric) else None


def evaluate(
    model: Model, X: Any, y: Any = None, by: str | None = None, reading: ReadOptions | None = None
) -> Evaluation:
    """Score a model on labelled rows.

    Args:
        model: What `quintet.load` gave, or a fitted `QuintetClassifier`.
        X: A table, or the path of a file.
        y: The labels, unless `X` has them in the same column as in training.
        by: A column of `X`, for the errors in each of its subgroups. Dates go by month or week.
        reading: How the command was told to read the file.
    """
    model = model.as_model()
    card = model.card
    with naming_file(source_name(X)):
        rows = LabelledRows.read(X, y, reading or ReadOptions(), card, card.classes)
        subgroups = assign_subgroups(rows, by) if by else None
        labelled, features = rows.predict_with(model)
    overlap = seen_share(card.sketch, features, card.coincidence) if card.sketch else None
    metrics, expected = metrics_for(labelled, card.error_costs), _expected(card)
    observed = {name: estimate_in_blocks(labelled, metric) for name, metric in metrics.items()}
    if labelled.positive is not None:
        observed |= top_estimates(partial(estimate_in_blocks, labelled))
    name = deciding_metric(card.metric, expected, observed)
    worse = name in expected and has_fallen(expected[name], observed[name], metrics[name])
    scores = pd.DataFrame(
        {"metric": key, **dict(estimate), "expected": getattr(expected.get(key), "value", np.nan)}
        for key, estimate in observed.items()
    ).drop(columns="single")
    errors = None if subgroups is None else errors_by_subgroup(labelled, subgroups, metrics[name])
    in_time = subgroups is not None and subgroups.cat.ordered
    decline = _decline(labelled, subgroups, metrics[name]) if in_time else None
    return Evaluation(labelled, scores, rows.raw.warnings, overlap, name, worse, errors, decline)
