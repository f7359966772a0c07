"""A method's score over the test folds, with a 95% interval."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from quintet.data.splits.roles import Splits, roles_of, splits_of
from quintet.ensemble.combination import Prediction
from quintet.ensemble.labelled_predictions import LabelledPredictions
from quintet.ensemble.metrics import Metric

_FOLD_MEANS_NEED_EVERY_CLASS = ("balanced_accuracy", "roc_auc")
_BLOCKS = 20


@dataclass(frozen=True)
class Interval:
    """A value with its 95% interval, from `units` independent cases."""

    value: float
    low: float
    high: float
    units: int


def needs_pooling(metric: Metric, splits: Splits) -> bool:
    """Whether a mean over folds would mislead.

    It does if folds differ in size, if one lacks a class that the metric needs, and for ratios
    such as F1, whose mean over small folds is biased.
    """
    uneven = splits.constrained or splits.weight is not None
    if uneven or metric.averages_rows:
        return uneven
    if metric.name not in _FOLD_MEANS_NEED_EVERY_CLASS:
        return True
    present = (len(np.unique(splits.truth[splits.test(fold)])) for fold in range(splits.count))
    return min(present) < len(np.unique(splits.truth))


class FoldScores:
    """Collects one method's test predictions, fold by fold, and scores them by one metric.

    With `one_model`, the folds are only blocks of the rows that a finished model predicted.
    """

    def __init__(
        self, splits: Splits, metric: Metric, positive: int | None = None, one_model: bool = False
    ) -> None:
        self.splits, self.metric, self.positive = splits, metric, positive
        self.one_model, self.pooled = one_model, one_model or needs_pooling(metric, splits)
        self.scores: dict[int, float] = {}
        self._kept: dict[int, tuple[np.ndarray, ...]] = {}

    def add(self, fold: int, prediction: Prediction) -> None:
        rows = self.splits.test(fold)
        truth, weights = self.splits.truth[rows], self.splits.weights_of(rows)
        self.scores[fold] = self.metric(truth, prediction, self.positive, weights)
        if self.pooled:
            needed = self.metric.needs_probabilities
            probabilities = prediction.probabilities if needed else np.empty((len(truth), 0))
            self._kept[fold] = rows, prediction.labels, probabilities

    @property
    def repeats(self) -> list[list[int]]:
        """The folds of each."""
        folds: dict[int, list[int]] = {}
        for fold in self.scores:
            folds.setdefault(self.splits.repeat_of(fold), []).append(fold)
        return list(folds.values())

    def over(self, folds: Iterable[int]) -> float:
        """The score of some folds of one repeat."""
        if not self.pooled:
            return float(np.mean([self.scores[fold] for fold in folds]))
        rows, prediction = self.joined(folds)
        truth, weights = self.splits.truth[rows], self.splits.weights_of(rows)
        return self.metric(truth, prediction, self.positive, weights)

    def joined(self, folds: Iterable[int]) -> tuple[np.ndarray, Prediction]:
        """The rows of some folds with their answers, which are kept only if they are pooled."""
        rows, *predicted = map(np.concatenate, zip(*map(self._kept.get, folds), strict=True))
        return rows, Prediction(*predicted)

    @property
    def value(self) -> float:
        return float(np.mean([self.over(folds) for folds in self.repeats]))


def _margin(
    score: Callable[[list[int]], float], repeats: list[list[int]], refitted: bool = True
) -> float:
    """Half an interval, by a jackknife over folds, which hold whole groups or stretches of time.

    If `refitted` in each, it is widened for overlapping training sets as Nadeau and Bengio do.
    Repeats see the same rows, so they steady the margin and do not narrow it. NaN with one fold.
    """
    count = len(repeats[0])
    if count < 2:
        return np.nan
    variances = []
    for folds in repeats:
        without = np.array([score([f for f in folds if f != left_out]) for left_out in folds])
        defined = without[~np.isnan(without)].round(12)
        variances.append((count - 1) * defined.var() if len(defined) else np.nan)
    variance = np.mean(variances) * (1 + refitted * count / (count - 1))
    return float(scipy.special.stdtrit(count - 1, 0.975) * np.sqrt(variance))


def wilson(share: float, cases: float) -> tuple[float, float]:
    z = scipy.special.ndtri(0.975)
    centre = share + z**2 / (2 * cases)
    half = z * np.sqrt(max(0, share * (1 - share)) / cases + z**2 / (4 * cases**2))
    return (centre - half) / (1 + z**2 / cases), (centre + half) / (1 + z**2 / cases)


def effective_count(weights: np.ndarray) -> float:
    """As how many rows of equal weight these count, by Kish's formula."""
    return float(weights.sum() ** 2 / (weights @ weights)) if len(weights) else 0


def _cases(held_out: FoldScores, folds_agree: bool) -> float:
    """As how many independent cases the tested rows count at most.

    Rare classes count for less where the metric leans on them. If the folds all agree, nothing
    shows that a group's rows tell more than one of them.
    """
    splits, metric, folds = held_out.splits, held_out.metric, held_out.repeats[0]
    rows = np.concatenate([splits.test(fold) for fold in folds])
    if metric.share_of is not None:
        said = held_out.joined(folds)[1].labels if metric.share_of else splits.truth[rows]
        rows = rows[said == held_out.positive]
    if folds_agree and splits.group is not None:
        rows = rows[np.unique(splits.group[rows], return_index=True)[1]]
    weights = np.ones(len(rows)) if splits.weight is None else splits.weight[rows]
    if metric.averages_rows or metric.share_of is not None:
        return effective_count(weights)
    truth = splits.truth[rows]
    kinds = truth if held_out.positive is None or metric.counts_hits else truth == held_out.positive
    sizes = np.array([effective_count(weights[kinds == kind]) for kind in np.unique(kinds)])
    return float(len(sizes) ** 2 / (1 / sizes).sum())


def estimate(held_out: FoldScores) -> Interval:
    """Few errors make folds agree by luck, so a share's interval is at least Wilson's."""
    metric, value, repeats = held_out.metric, held_out.value, held_out.repeats
    margin = _margin(held_out.over, repeats, not held_out.one_model)
    low, high = value - margin, value + margin
    if metric.higher_is_better and not metric.own and not np.isnan(value):
        span = metric.most - metric.least
        ends = wilson((value - metric.least) / span, _cases(held_out, not margin > 1e-9))
        low, high = (
            np.fmin(low, metric.least + span * ends[0]),
            np.fmax(high, metric.least + span * ends[1]),
        )
    low, high = np.clip([low, high], metric.least, metric.most)
    return Interval(value, float(low), float(high), len(repeats[0]))


def gain(better: FoldScores, other: FoldScores) -> Interval:
    """How much better the first is on the same folds. For a loss, that is how much lower."""

    def difference(folds: list[int]) -> float:
        change = better.metric.sign * (better.over(folds) - other.over(folds))
        return round(change, 12)  # rounding error is no gain

    value = float(np.mean(list(map(difference, better.repeats))))
    margin = _margin(difference, better.repeats, not better.one_model)
    return Interval(value, value - margin, value + margin, len(better.repeats[0]))


def commonest_class(splits: Splits) -> int:
    return int(np.bincount(splits.truth, splits.weight).argmax())


def commonest_held_out(
    empty: FoldScores, folds: Iterable[int], code: int | None = None
) -> FoldScores:
    """Add the answers of always saying that class, with the classes' shares as probabilities.

    `code` is a class to say in its place.
    """
    splits = empty.splits
    code = commonest_class(splits) if code is None else code
    counts = np.bincount(splits.truth, splits.weight, len(splits.classes))
    for fold in folds:
        rows = len(splits.test(fold))
        empty.add(fold, Prediction(np.full(rows, code), np.tile(counts / counts.sum(), (rows, 1))))
    return empty


def cheapest_class(splits: Splits, error_costs: Sequence[float]) -> int:
    """The answer that costs least, if it must be the same for all rows."""
    counts = np.bincount(splits.truth, splits.weight, len(splits.classes))
    return int((counts[: len(error_costs)] * error_costs).argmax())


def scores(held_out: FoldScores, constant: int | None = None) -> dict[str, float]:
    """Its `value`, `low` and `high`, and the score of always saying the `commonest` class.

    `constant` is a class to say in its place.
    """
    found = estimate(held_out)
    empty = FoldScores(held_out.splits, held_out.metric, held_out.positive, held_out.one_model)
    baseline = commonest_held_out(empty, held_out.scores, constant).value
    return {"value": found.value, "low": found.low, "high": found.high, "commonest": baseline}


def in_blocks(found: LabelledPredictions, metric: Metric) -> FoldScores:
    """A finished model's answers, in blocks of whole groups, for a jackknife."""
    truth, groups = found.truth, found.groups
    units = np.arange(len(truth)) if groups is None else np.unique(groups, return_inverse=True)[1]
    block_of = np.random.default_rng(0).permutation(units.max() + 1)[units] % _BLOCKS
    roles = roles_of(splits_of(block_of), len(truth))
    blocks = Splits(roles, truth, truth, found.classes, groups, weight=found.weights)
    held_out = FoldScores(blocks, metric, found.positive, one_model=True)
    for block in range(blocks.count):
        held_out.add(block, Prediction(*(part[blocks.test(block)] for part in found.prediction)))
    return held_out
