"""Score the best answer that needs no model, on the same splits as a model."""

from collections.abc import Iterable

import numpy as np

from quintet.data.splits.roles import Splits
from quintet.ensemble.combination import Prediction
from quintet.ensemble.estimate import FoldScores, estimate, gain
from quintet.ensemble.metrics import Metric


def _class_weights(splits: Splits, rows: np.ndarray) -> np.ndarray:
    return np.bincount(splits.truth[rows], splits.weights_of(rows), len(splits.classes))


def _constant_prediction(code: int, probabilities: np.ndarray, rows: int) -> Prediction:
    return Prediction(np.full(rows, code), np.tile(probabilities, (rows, 1)))


def best_constant(
    splits: Splits, metric: Metric, positive: int | None = None, rows: np.ndarray | None = None
) -> int:
    """Find the class that scores best if it is the answer for all the `rows`, or for every row.

    A tie goes to the commoner class. A plugin metric tries the commonest class and the positive.
    """
    rows = np.arange(len(splits.truth)) if rows is None else rows
    totals = _class_weights(splits, rows)
    candidates = np.argsort(-totals, kind="stable")
    if metric.from_counts:
        answered = np.eye(len(totals))[candidates]
        counts = [np.tile(totals, (len(totals), 1)), answered * totals.sum(), answered * totals]
        scores = metric.from_counts(np.array(counts, float), positive)
    elif metric.plugin and positive is not None:
        candidates, shares = np.array([candidates[0], positive]), totals / totals.sum()
        answers = (_constant_prediction(code, shares, len(rows)) for code in candidates)
        truth, weights = splits.truth[rows], splits.weights_of(rows)
        scores = np.array([metric(truth, answer, positive, weights) for answer in answers])
    else:
        return int(candidates[0])
    return int(candidates[np.nan_to_num(metric.sign * scores, nan=-np.inf).round(12).argmax()])


def add_baseline(scored: FoldScores, folds: Iterable[int]) -> FoldScores:
    """Add to empty scores the best constant answer that each fold's training rows give.

    Its probabilities are the classes' shares, but are all equal under a metric of ranks, for which
    shares that differ by fold would be a ranking. A finished model's rows have no training part, so
    there the answer is the best for all of them.
    """
    splits, metric, answer = scored.splits, scored.metric, None
    for fold in folds:
        if answer is None or not scored.one_model:
            train = np.arange(len(splits.truth)) if scored.one_model else splits.train(fold)
            totals = np.ones(len(splits.classes)) if metric.ranks else _class_weights(splits, train)
            answer = best_constant(splits, metric, scored.positive, train), totals / totals.sum()
        scored.add(fold, _constant_prediction(*answer, len(splits.test(fold))))
    return scored


def score_summary(scored: FoldScores) -> dict[str, float]:
    """Return a score with its interval, the baseline's, and the low end of the lead over that."""
    empty = FoldScores(scored.splits, scored.metric, scored.positive, scored.one_model)
    score, baseline = estimate(scored), add_baseline(empty, scored.scores)
    summary = {"value": score.value, "low": score.low, "high": score.high}
    return summary | {"commonest": baseline.value, "lead_low": gain(scored, baseline).low}
