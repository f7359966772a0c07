"""Score two saved models on the same labelled rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from quintet.data.spec import ReadOptions
from quintet.ensemble.estimate import gain, in_blocks
from quintet.ensemble.labelled_predictions import LabelledPredictions
from quintet.ensemble.metrics import METRICS, Metric
from quintet.errors import about_file
from quintet.model.card import Card
from quintet.model.evaluate import metrics_for
from quintet.model.labelled import LabelledRows, as_known, name_of
from quintet.model.model import Model
from quintet.model.sketch import TrainingOverlap, seen_share, seen_stretch

SIDES = ("old", "new")
_FEWEST_ROWS = 20


@dataclass(frozen=True)
class Comparison:
    """What `quintet.compare` returns.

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
    """What the new model was made for. Probabilities alone would not show a change of rule."""
    if new.error_costs or old.error_costs:
        return "cost"
    name = new.metric if new.metric in METRICS else "log_loss"
    ruled = {old.rule, new.rule} & {"threshold", "top"} and positive is not None
    return "f1" if ruled and METRICS[name].needs_probabilities else name


def _paired(old: LabelledPredictions, new: LabelledPredictions, metric: Metric) -> dict[str, Any]:
    before, after = in_blocks(old, metric), in_blocks(new, metric)
    better = gain(after, before)
    values = {"metric": metric.name, "old": before.value, "new": after.value}
    return values | {"gain": better.value, "low": better.low, "high": better.high}


def _verdict(row: pd.Series, seen: dict[str, TrainingOverlap | None], rows: int) -> str:
    flattered = {side for side, own in seen.items() if own and own.low > 0}
    winner = "new" if row["low"] > 0 else "old" if row["high"] < 0 else "undecided"
    winner = winner if rows >= _FEWEST_ROWS else "undecided"
    return "unfair" if winner in flattered or (flattered and winner == "undecided") else winner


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
    known = new.card.classes
    known = list(dict.fromkeys([*known, *as_known(old.card.classes, known)]))
    with about_file(name_of(X)):
        rows = LabelledRows.read(X, y, reading or ReadOptions(), new.card, known)
        answered = {"old": rows.answered(old), "new": rows.answered(new)}
        metrics = metrics_for(answered["new"][0], new.card.error_costs or old.card.error_costs)
    sketches = {side: card.sketch for side, card in cards.items() if card.sketch}
    kept = np.ones(len(rows.truth), bool)
    for side, stored in sketches.items():
        kept[seen_stretch(stored, answered[side][1])] = False
    kept |= kept.sum() < _FEWEST_ROWS
    seen = dict.fromkeys(SIDES) | {
        side: seen_share(stored, answered[side][1][kept]) for side, stored in sketches.items()
    }
    found = {side: answered[side][0].part(kept) for side in SIDES}
    scores = pd.DataFrame([_paired(found["old"], found["new"], one) for one in metrics.values()])
    metric = _deciding_metric(old.card, new.card, rows.positive)
    verdict = _verdict(scores.set_index("metric").loc[metric], seen, kept.sum())
    left_out = rows.raw.frame.index[~kept]
    return Comparison(verdict, metric, scores, left_out, seen, rows.raw.warnings, found)
