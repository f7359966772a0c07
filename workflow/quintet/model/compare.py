"""Score two saved models on the same labelled rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from quintet.data.spec import ReadOptions
from quintet.ensemble.combination import decide
from quintet.ensemble.decision_rule import CutLadder, DecisionRule, costs_by_class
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
            "unfair" if a model has seen enough of them in training to change the verdict.
        metric: The score by which the verdict goes.
        scores: A row per metric, with the `old` and the `new` model's score, and by how much the
            new one is better: `gain`, between `low` and `high`.
        left_out: The lines or rows that were passed over, since a model was trained on them.
        seen: For each model, the share of the other rows that it was trained on, if it can tell.
        notes: What was odd about the rows.
        rule_gain: If the two decide by different rules, what the old model would gain in the
            `metric` from the new one's rule alone.
    """

    verdict: str
    metric: str
    scores: pd.DataFrame
    left_out: pd.Index
    seen: dict[str, TrainingOverlap | None]
    notes: list[str]
    diagnoses: dict[str, LabelledPredictions]
    cards: dict[str, Card]
    rule_gain: float | None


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


def _flattery(score: float, metric: Metric, overlap: TrainingOverlap | None) -> float:
    """Bound what a score owes to rows of training, by taking the model to be perfect on those."""
    if not overlap or overlap.low <= 0:
        return 0
    unseen = (1 - overlap.high) ** (2 if metric.ranks else 1)  # a ranking is scored on pairs
    return metric.shortfall(metric.sign * score) * (1 / unseen - 1) if unseen else np.inf


def _verdict(
    row: pd.Series, metric: Metric, overlaps: dict[str, TrainingOverlap | None], rows: int
) -> str:
    """Name the better model, unless taking away either one's flattery would name another."""

    def winner(change: float) -> str:
        if rows < _FEWEST_ROWS:
            return "undecided"
        return (
            "new" if row["low"] + change > 0 else "old" if row["high"] + change < 0 else "undecided"
        )

    old, new = (_flattery(row[side], metric, overlaps[side]) for side in SIDES)
    return winner(0) if winner(old) == winner(-new) else "unfair"


def _rule_gain(
    labelled: dict[str, LabelledPredictions], cards: dict[str, Card], metric: Metric
) -> float | None:
    """Score the old model's probabilities under the new one's rule, and return what that gains."""
    old, new = (labelled[side] for side in SIDES)
    rules = [(card.threshold, card.error_costs) for card in cards.values()]
    if metric.needs_probabilities or rules[0] == rules[1]:
        return None
    card, probabilities = cards["new"], old.prediction.probabilities
    costs = costs_by_class(card.error_costs, new.classes)
    ladder = None if new.positive is None else CutLadder.of(probabilities[:, new.positive])
    rule = DecisionRule(new.classes, new.positive, costs, card.threshold, card.top)
    before, after = (
        metric(old.truth, prediction, old.positive, old.weights)
        for prediction in (old.prediction, decide(probabilities, rule.decision(ladder)))
    )
    return metric.sign * (after - before)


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
        card = new.card.updated(positive=new.card.positive or old.card.positive)
        rows = LabelledRows.read(X, y, reading or ReadOptions(), card, classes)
        answers = {"old": rows.predict_with(old), "new": rows.predict_with(new)}
        metrics = metrics_for(answers["new"][0], new.card.error_costs or old.card.error_costs)
    sketches = {side: card.sketch for side, card in cards.items() if card.sketch}
    unseen = np.ones(len(rows.truth), bool)
    for side, sketch in sketches.items():
        unseen[seen_stretch(sketch, answers[side][1], cards[side].coincidence)] = False
    unseen |= unseen.sum() < _FEWEST_ROWS
    overlaps = dict.fromkeys(SIDES) | {
        side: seen_share(sketch, answers[side][1][unseen], cards[side].coincidence)
        for side, sketch in sketches.items()
    }
    labelled = {side: answers[side][0].part(unseen) for side in SIDES}
    scores = pd.DataFrame(
        [_score_row(labelled["old"], labelled["new"], m) for m in metrics.values()]
    )
    metric = _deciding_metric(old.card, new.card, rows.positive)
    verdict = _verdict(
        scores.set_index("metric").loc[metric], metrics[metric], overlaps, unseen.sum()
    )
    left_out = rows.raw.frame.index[~unseen]
    rule_gain, notes = _rule_gain(labelled, cards, metrics[metric]), rows.raw.warnings
    return Comparison(
        verdict, metric, scores, left_out, overlaps, notes, labelled, cards, rule_gain
    )
