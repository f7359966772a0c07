"""Score a saved model on labelled rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from quintet.data.spec import ReadOptions
from quintet.ensemble.decision_rule import costs_by_class
from quintet.ensemble.estimate import cheapest_class, score_in_blocks, score_summary
from quintet.ensemble.labelled_predictions import LabelledPredictions
from quintet.ensemble.metrics import METRICS, Metric, decision_metrics
from quintet.errors import naming_file
from quintet.model.card import Card
from quintet.model.labelled import LabelledRows, source_name
from quintet.model.model import Model
from quintet.model.sketch import TrainingOverlap, seen_share
from quintet.model.subgroups import assign_subgroups, errors_by_subgroup


@dataclass(frozen=True)
class Evaluation:
    """The result of `quintet.evaluate`: a model's scores on labelled rows.

    Attributes:
        scores: A row per metric, with its `value`, the ends `low` and `high` of its interval, the
            score of the `commonest` class, and what the model's card `expected`.
        subgroups: A row per subgroup and kind of error, if a column was given as `by`.
        seen: The share of the rows that were in training, if the model can tell.
        notes: What was odd about the rows.
    """

    diagnosis: LabelledPredictions
    scores: pd.DataFrame
    notes: list[str]
    seen: TrainingOverlap | None
    subgroups: pd.DataFrame | None = None


def metrics_for(
    labelled: LabelledPredictions, error_costs: Mapping[str, float]
) -> dict[str, Metric]:
    """Collect every built-in metric, with the cost first if errors have costs."""
    of_rule = decision_metrics(labelled.positive, costs_by_class(error_costs, labelled.classes))
    return ({"cost": of_rule["cost"]} if error_costs else {}) | dict(METRICS) | of_rule


def _score_table(labelled: LabelledPredictions, card: Card) -> pd.DataFrame:
    rows, costs = [], costs_by_class(card.error_costs, labelled.classes)
    for name, metric in metrics_for(labelled, card.error_costs).items():
        fold_scores = score_in_blocks(labelled, metric)
        baseline_class = cheapest_class(fold_scores.splits, costs) if name == "cost" else None
        expected = card.estimate[name].value if name in card.estimate else np.nan
        rows.append(
            {"metric": name, **score_summary(fold_scores, baseline_class), "expected": expected}
        )
    return pd.DataFrame(rows).astype({"expected": float})


def evaluate(
    model: Model, X: Any, y: Any = None, by: str | None = None, reading: ReadOptions | None = None
) -> Evaluation:
    """Score a model on labelled rows.

    Args:
        model: What `quintet.load` gave, or a fitted `QuintetClassifier`.
        X: A table, or the path of a file.
        y: The labels, unless `X` has them in the same column as in training.
        by: A column of `X`, for the errors in each of its subgroups.
        reading: How the command was told to read the file.
    """
    model = model.as_model()
    card = model.card
    with naming_file(source_name(X)):
        rows = LabelledRows.read(X, y, reading or ReadOptions(), card, card.classes)
        subgroups = assign_subgroups(rows, by) if by else None
        labelled, features = rows.predict_with(model)
    overlap = seen_share(card.sketch, features) if card.sketch else None
    errors = None if subgroups is None else errors_by_subgroup(labelled, subgroups)
    return Evaluation(labelled, _score_table(labelled, card), rows.raw.warnings, overlap, errors)
