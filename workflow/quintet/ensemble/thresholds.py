"""Fit the probability from which the positive class is answered."""

from collections.abc import Callable

import numpy as np

from quintet.ensemble.combination import Prediction, Threshold, decide
from quintet.ensemble.metrics import Metric, ranked_counts

_CUTS_PER_PASS, _PASSES = 12, 2  # by judgement: a finer cut against calls of a plugin metric


def why_no_threshold(metric: Metric, classes: int, positive: int | None) -> str:
    """Say why no threshold can be fitted and what to do about it, or return "" if one can."""
    if not metric.reads_labels(classes):
        return f"no threshold changes the {metric.label}. Set `metric` to one of labels, such as f1"
    if positive is None or not (classes == 2 or metric.name == "f1" or metric.plugin):
        return f"there are {classes} classes. Name one as `positive`, and set `metric` to f1"
    return ""


def best_threshold(
    metric: Metric, truth: np.ndarray, probabilities: np.ndarray, weights: np.ndarray, positive: int
) -> Threshold:
    """Find the cut that scores best for `positive` against the rest. Ties go to the nearest 0.5.

    Cuts lie midway between the probabilities that occur, so that rounding moves no row.
    """
    assert metric.from_counts
    column = probabilities[:, positive].astype(float)
    levels, tp, fp = ranked_counts(truth == positive, column, weights.astype(float))
    cuts = np.r_[(levels + np.r_[1, levels[:-1]]) / 2, 0]
    positives, negatives, tp, fp = tp[-1], fp[-1], np.r_[0, tp], np.r_[0, fp]
    true = np.tile([negatives, positives], (len(cuts), 1))
    predicted = np.column_stack([positives + negatives - tp - fp, tp + fp])
    scores = metric.from_counts(
        np.array([true, predicted, np.column_stack([negatives - fp, tp])]), 1
    )
    scores[0] = scores[0] if levels[0] < 1 else -np.inf  # no cut refuses a certain row
    best = np.flatnonzero(scores >= scores.max() - 1e-12)
    gaps = np.r_[1, levels][best], np.r_[levels, -1][best]
    if ((gaps[0] >= 0.5) & (gaps[1] < 0.5)).any():
        return Threshold(positive, 0.5)
    return Threshold(positive, float(cuts[best[np.abs(cuts[best] - 0.5).argmin()]]))


def search_threshold(
    merit: Callable[[Prediction], float], probabilities: np.ndarray, positive: int
) -> Threshold:
    """Search a coarse grid of cuts and then a finer one, for a metric that scores one at a time.

    Half of a grid is spread by rank and half by value, since a rare class has few high ones.
    """
    levels = np.unique(np.r_[0, probabilities[:, positive], 1].astype(float))
    cuts, merits = (levels[:-1] + levels[1:]) / 2, dict[float, float]()
    for _ in range(_PASSES):
        by_value = np.searchsorted(cuts, np.linspace(cuts[0], cuts[-1], _CUTS_PER_PASS))
        by_rank = np.linspace(0, len(cuts) - 1, _CUTS_PER_PASS).astype(int)
        for cut in {0.5, *cuts[by_value], *cuts[by_rank]} - merits.keys():
            merits[cut] = round(merit(decide(probabilities, Threshold(positive, cut))), 12)
        best = max(sorted(merits), key=lambda cut: (merits[cut], -abs(cut - 0.5)))
        below = max((cut for cut in merits if cut < best), default=0)
        above = min((cut for cut in merits if cut > best), default=1)
        if not len(cuts := cuts[(cuts > below) & (cuts < above)]):
            break
    return Threshold(positive, float(best))
