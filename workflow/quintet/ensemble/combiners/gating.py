"""Decide when a cheap vote may answer in place of a costly one.

The cuts go by how far the two differ, and not by the labels, which are far noisier.
"""

import numpy as np

from quintet.ensemble.combination import Threshold, decide
from quintet.learners.log_loss import LEAST_PROBABILITY

UNREACHABLE_CUT = 2.0  # a cut that no probability reaches
# These trade time saved against fidelity to the costly vote, and were chosen by judgement.
_MAX_CHANGED_SHARE = 0.01  # of the rows that the costly vote gives to any one class
_MIN_ANSWERED_ROWS = 20  # rows that a cut must rest on


def gate_cuts(
    cheap: np.ndarray, costly: np.ndarray, threshold: Threshold | None, price: float
) -> tuple[float, ...]:
    """Find, for each class, the probability from which the `cheap` vote answers.

    It answers its surest rows for as long as they add less than `price` each to the log loss that
    the `costly` vote expects. It never changes more than 1% of the answers of a class, so none
    of a rare one.
    """
    classes = cheap.shape[1]
    ratios = costly.clip(LEAST_PROBABILITY) / cheap.clip(LEAST_PROBABILITY)
    added_loss, confidence = (costly * np.log(ratios)).sum(axis=1), cheap.max(axis=1)
    costly_labels, likeliest = decide(costly, threshold).labels, cheap.argmax(axis=1)
    changed = costly_labels != decide(cheap, threshold).labels
    allowed = (_MAX_CHANGED_SHARE * np.bincount(costly_labels, minlength=classes)).astype(int)
    cuts = np.full(classes, UNREACHABLE_CUT)
    for code in np.argsort(-np.bincount(likeliest, minlength=classes), kind="stable"):
        rows = np.flatnonzero(likeliest == code)
        rows = rows[np.argsort(-confidence[rows], kind="stable")]
        remaining, count = allowed.copy(), len(rows)
        for place in np.flatnonzero(changed[rows]):
            remaining[costly_labels[rows[place]]] -= 1
            if remaining.min() < 0:
                count = int(place)
                break
        levels = np.append(confidence[rows], 0)
        apart = (levels[:-1] - levels[1:])[:count] > 1e-5  # a cut needs room for rounding errors
        apart[: _MIN_ANSWERED_ROWS - 1] = False
        gains = np.where(apart, np.cumsum(price - added_loss[rows[:count]]), 0)
        if gains.max(initial=0) > 0:
            answered = rows[: (last := int(gains.argmax())) + 1]
            cuts[code] = (levels[last] + (levels[last + 1] or levels[last] - 2e-5)) / 2
            allowed -= np.bincount(costly_labels[answered[changed[answered]]], minlength=classes)
    return tuple(cuts.tolist())
