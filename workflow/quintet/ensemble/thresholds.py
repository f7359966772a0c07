"""Fit the probability from which the positive class is answered."""

import numpy as np

from quintet.ensemble.combination import Threshold
from quintet.ensemble.metrics import Metric, ranked_counts


def best_threshold(
    metric: Metric, truth: np.ndarray, probabilities: np.ndarray, weights: np.ndarray, positive: int
) -> Threshold:
    """The cut with the best score of `positive` against the rest; of equals, the nearest to half.

    Cuts lie midway between the probabilities that occur, so that rounding moves no row.
    """
    assert metric.from_counts
    of_positive = probabilities[:, positive].astype(float)
    levels, found, false = ranked_counts(truth == positive, of_positive, weights.astype(float))
    cuts = np.r_[(levels + np.r_[1, levels[:-1]]) / 2, 0]
    wanted, others, found, false = found[-1], false[-1], np.r_[0, found], np.r_[0, false]
    true = np.tile([others, wanted], (len(cuts), 1))
    called = np.column_stack([wanted + others - found - false, found + false])
    scores = metric.from_counts(
        np.array([true, called, np.column_stack([others - false, found])]), 1
    )
    scores[0] = scores[0] if levels[0] < 1 else -np.inf  # no cut refuses a certain row
    best = np.flatnonzero(scores >= scores.max() - 1e-12)
    gaps = np.r_[1, levels][best], np.r_[levels, -1][best]
    if ((gaps[0] >= 0.5) & (gaps[1] < 0.5)).any():
        return Threshold(positive, 0.5)
    return Threshold(positive, float(cuts[best[np.abs(cuts[best] - 0.5).argmin()]]))
