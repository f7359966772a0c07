"""Score two saved models on the same labelled rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from quintet.data.spec import ReadOptions
from quintet.ensemble.estimate import gain, score_in_blocks
from quintet.ensemble.labelled_predictions import LabelledPredictions
from quintet.ensemble.metrics import METRICS, Metric
from quintet.errors import naming_file
from quintet.model.card import Card
from quintet.model.evaluate import metrics_for
from quintet.model.labelled import LabelledRows, match_labels, source_name
from quintet.model.model import Model
from quintet.model.sketch import TrainingOverlap, seen_share, seen_stretch

SIDES = ("old", "new")
_FEWEST_ROWS = 20  # fewer give too unreliable an interval for a verdict; chosen by judgement


@dataclass(frozen=True)
class Comparison:
    """The result of `quintet.compare`: which of two models is better, and by how much.

    Attributes:
        verdict: "new" or "old" for the better model, "undecided" if the rows cannot tell, or
            "unfair" if the one that may be better has seen some of them in training.
        metric: The score by which the verdict goes.
        scores: A row per metric, with the `old` and the `new` model's score, and by how much the
            new one is better: `gain`, between `low` and `high`.
        left_out: The lines or rows that were passed over, since a model was trained on them.
        seen: For each model, the share of the other rows that it was trained on, if it can tell.
        notes: What was odd about the rows.
    """

    verdict: str
    metric: str
    scores: pd.DataFrame
    left_out: pd.Index
    seen: dict[str, TrainingOverlap | None]
    notes: list[str]
    diagnoses: dict[str, LabelledPredictions]


def _deciding_metric(old: Card, new: Card, positive: int | None) -> str:
    """Pick the metric that the new model was made for.

    A metric of probabilities alone would not show a change of decision rule.
    """
    if new.error_costs or old.error_costs:
        return "cost"
    name = new.metric if new.metric in METRICS else "log_loss"
    has_cut_off = {old.rule, new.rule} & {"threshold", "top"} and positive is not None
    return "f1" if has_cut_off and METRICS[name].needs_probabilities else name


def _score_row(
    old: LabelledPredictions, new: LabelledPredictions, metric: Metric
) -> dict[str, Any]:
    old_scores, new_scores = score_in_blocks(old, metric), score_in_blocks(new, metric)
    difference = gain(new_scores, old_scores)
    values = {"metric": metric.name, "old": old_scores.value, "new": new_scores.value}
    return values | {"gain": difference.value, "low": difference.low, "high": difference.high}


def _verdict(row: pd.Series, overlaps: dict[str, TrainingOverlap | None], rows: int) -> str:
    leaked = {side for side, overlap in overlaps.items() if overlap and overlap.low > 0}
    winner = "new" if row["low"] > 0 else "old" if row["high"] < 0 else "undecided"
    winner = winner if rows >= _FEWEST_ROWS else "undecided"
    return "unfair" if winner in leaked or (leaked and winner == "undecided") else winner


def compare(
    old: Model, new: Model, X: Any, y: Any = None, reading: ReadOptions | None = None
) -> Comparison:
    """Say which of two models is better on the same labelled rows.

    Args:
        old: The model in use, from `quintet.load`, or a fitted `QuintetClassifier`.
        new: The one that may replace it.
        X: A table, or the path of a file.
        y: The labels, unless `X` has them in the same column as the new model's table had.
        reading: How the command was told to read the file.
    """
    old, new = old.as_model(), new.as_model()
    cards = {"old": old.card, "new": new.card}
    classes = new.card.classes
    classes = list(dict.fromkeys([*classes, *match_labels(old.card.classes, classes)]))
    with naming_file(source_name(X)):
        rows = LabelledRows.read(X, y, reading or ReadOptions(), new.card, classes)
        answers = {"old": rows.predict_with(old), "new": rows.predict_with(new)}
        metrics = metrics_for(answers["new"][0], new.card.error_costs or old.card.error_costs)
    sketches = {side: card.sketch for side, card in cards.items() if card.sketch}
    unseen = np.ones(len(rows.truth), bool)
    for side, sketch in sketches.items():
        unseen[seen_stretch(sketch, answers[side][1])] = False
    unseen |= unseen.sum() < _FEWEST_ROWS
    overlaps = dict.fromkeys(SIDES) | {
        side: seen_share(sketch, answers[side][1][unseen]) for side, sketch in sketches.items()
    }
    labelled = {side: answers[side][0].part(unseen) for side in SIDES}
    scores = pd.DataFrame(
        [_score_row(labelled["old"], labelled["new"], m) for m in metrics.values()]
    )
    metric = _deciding_metric(old.card, new.card, rows.positive)
    verdict = _verdict(scores.set_index("metric").loc[metric], overlaps, unseen.sum())
    left_out = rows.raw.frame.index[~unseen]
    return Comparison(verdict, metric, scores, left_out, overlaps, rows.raw.warnings, labelled)
