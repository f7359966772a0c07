"""A method's score over the test folds, with a 95% interval."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import scipy

from quintet.data.splits.roles import Splits, roles_of, splits_of
from quintet.ensemble.combination import Prediction
from quintet.ensemble.metrics import Metric

_FOLD_MEANS_NEED_EVERY_CLASS = ("balanced_accuracy", "roc_auc")
_BLOCKS = 20


@dataclass(frozen=True)
class Estimate:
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
    if splits.constrained or metric.averages_rows:
        return splits.constrained
    if metric.name not in _FOLD_MEANS_NEED_EVERY_CLASS:
        return True
    present = (len(np.unique(splits.truth[splits.test(fold)])) for fold in range(splits.count))
    return min(present) < len(np.unique(splits.truth))


class HeldOut:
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
        truth = self.splits.truth[self.splits.test(fold)]
        self.scores[fold] = self.metric(truth, prediction, self.positive)
        if self.pooled:
            needed = self.metric.needs_probabilities
            probabilities = prediction.probabilities if needed else np.empty((len(truth), 0))
            self._kept[fold] = truth, prediction.labels, probabilities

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
        truth, *predicted = map(np.concatenate, zip(*map(self._kept.get, folds), strict=True))
        return self.metric(truth, Prediction(*predicted), self.positive)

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


def _wilson(share: float, cases: float) -> tuple[float, float]:
    z = scipy.special.ndtri(0.975)
    centre = share + z**2 / (2 * cases)
    half = z * np.sqrt(max(0, share * (1 - share)) / cases + z**2 / (4 * cases**2))
    return (centre - half) / (1 + z**2 / cases), (centre + half) / (1 + z**2 / cases)


def _cases(held_out: HeldOut, folds_agree: bool) -> float:
    """As how many independent cases the tested rows count at most.

    Rare classes count for less where the metric leans on them. If the folds all agree, nothing
    shows that a group's rows tell more than one of them.
    """
    splits = held_out.splits
    rows = np.concatenate([splits.test(fold) for fold in held_out.repeats[0]])
    if folds_agree and splits.group is not None:
        rows = rows[np.unique(splits.group[rows], return_index=True)[1]]
    if held_out.metric.averages_rows:
        return len(rows)
    truth = splits.truth[rows]
    one_against_rest = held_out.positive is not None and not held_out.metric.counts_hits
    sizes = np.unique(
        truth == held_out.positive if one_against_rest else truth, return_counts=True
    )[1]
    return float(len(sizes) ** 2 / (1 / sizes).sum())


def estimate(held_out: HeldOut) -> Estimate:
    """Few errors make folds agree by luck, so a share's interval is at least Wilson's."""
    metric, value, repeats = held_out.metric, held_out.value, held_out.repeats
    margin = _margin(held_out.over, repeats, not held_out.one_model)
    low, high = value - margin, value + margin
    if metric.higher_is_better and not metric.own:
        span = metric.most - metric.least
        ends = _wilson((value - metric.least) / span, _cases(held_out, not margin > 1e-9))
        low, high = (
            np.fmin(low, metric.least + span * ends[0]),
            np.fmax(high, metric.least + span * ends[1]),
        )
    low, high = np.clip([low, high], metric.least, metric.most)
    return Estimate(value, float(low), float(high), len(repeats[0]))


def gain(better: HeldOut, other: HeldOut) -> Estimate:
    """How much better the first is on the same folds. For a loss, that is how much lower."""

    def difference(folds: list[int]) -> float:
        change = better.metric.sign * (better.over(folds) - other.over(folds))
        return round(change, 12)  # rounding error is no gain

    value = float(np.mean(list(map(difference, better.repeats))))
    margin = _margin(difference, better.repeats)
    return Estimate(value, value - margin, value + margin, len(better.repeats[0]))


def commonest_class(splits: Splits) -> int:
    return int(np.bincount(splits.truth).argmax())


def commonest_held_out(empty: HeldOut, folds: Iterable[int]) -> HeldOut:
    """Add the answers of always saying that class, with the classes' shares as probabilities."""
    splits, code = empty.splits, commonest_class(empty.splits)
    shares = np.bincount(splits.truth, minlength=len(splits.classes)) / len(splits.truth)
    for fold in folds:
        rows = len(splits.test(fold))
        empty.add(fold, Prediction(np.full(rows, code), np.tile(shares, (rows, 1))))
    return empty


def score_of_one_model(
    metric: Metric,
    truth: np.ndarray,
    prediction: Prediction,
    classes: list[str],
    positive: int | None,
    groups: np.ndarray | None = None,
) -> dict[str, float]:
    """Its `value`, `commonest`, and `low` and `high` by a jackknife over blocks of groups."""
    units = np.arange(len(truth)) if groups is None else groups
    block_of = np.random.default_rng(0).permutation(units.max() + 1)[units] % _BLOCKS
    blocks = Splits(roles_of(splits_of(block_of), len(truth)), truth, truth, classes, groups)
    ours, baseline = (HeldOut(blocks, metric, positive, one_model=True) for _ in "ab")
    for block in range(blocks.count):
        ours.add(block, Prediction(*(part[blocks.test(block)] for part in prediction)))
    found, commonest = estimate(ours), commonest_held_out(baseline, range(blocks.count)).value
    return {"value": found.value, "low": found.low, "high": found.high, "commonest": commonest}
