"""Pick the cheapest ensemble that is as good as the best, for `frugal` and `prefer: fast`.

As good means within about a standard error. `frugal` takes that of the score which it searches by.
A model to be served is held to it in its probabilities and in each class too.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np

from quintet.ensemble.combination import Prediction
from quintet.ensemble.evidence import Evidence
from quintet.learners.log_loss import row_log_losses

Offer = TypeVar("Offer")
# These were chosen by judgement. The first two trade score for speed, as docs/serving.md describes.
NEGLIGIBLE = 1e-3  # a difference of scores that never counts
_MAX_LOSS_RISE = 0.03  # as a share of the loss
_BLOCKS = 10  # of a jackknife: more give a steadier error but take longer


def cheapest_as_good(
    offers: Iterable[Offer], cost: Callable[[Offer], float], as_good: Callable[[Offer], bool]
) -> Offer:
    """Pick the cheapest acceptable offer, the earlier of equals. The best must be among them."""
    return next(filter(as_good, sorted(offers, key=cost)))


def standard_error(evidence: Evidence, members: Sequence[int]) -> float:
    """Estimate the standard error of the members' score on the validation examples.

    For an accuracy on independent examples it is that of the members' mean accuracy. Otherwise it
    is the soft vote's, by a jackknife over blocks of whole groups.
    """
    if evidence.scorer.counts_hits and evidence.groups is None:
        accuracy = evidence.hits[list(members)].mean() / evidence.total
        examples = evidence.total**2 / (evidence.weights.astype(float) ** 2).sum()  # if weighted
        return float(np.sqrt(accuracy * (1 - accuracy) / examples))
    units = np.arange(len(evidence.truth)) if evidence.groups is None else evidence.groups
    block, voted = np.unique(units, return_inverse=True)[1] % _BLOCKS, evidence.voted(members)
    if not block.any():
        return 0.0
    merits = [evidence.merit(voted, block != left_out) for left_out in np.unique(block)]
    return float(np.sqrt((len(merits) - 1) * np.var(merits)))


def is_as_good(offer: Prediction, best: Prediction, evidence: Evidence) -> bool:
    """Tell whether `offer` matches `best` in log loss, accuracy, each class and the metric.

    The log loss may rise by one standard error of its estimate, and by 3% at most. Rows lost may
    exceed those gained by one standard error of their difference, or two within a class.
    """
    truth, base_loss = evidence.truth, row_log_losses(best.probabilities, evidence.truth)
    added = row_log_losses(offer.probabilities, truth) - base_loss
    weights = np.ones(len(truth)) if evidence.sample_weight is None else evidence.sample_weight
    weights = weights / weights.mean()
    added, base_loss = weights * added, weights * base_loss
    tolerance = min(base_loss.std() / len(base_loss) ** 0.5, _MAX_LOSS_RISE * base_loss.mean())
    right, best_right = offer.labels == truth, best.labels == truth
    lost, gained = (
        np.bincount(truth, weights * rows) for rows in (best_right & ~right, right & ~best_right)
    )
    merit, scorer = evidence.merit(best), evidence.scorer
    return bool(
        added.mean() <= tolerance + NEGLIGIBLE
        and lost.sum() - gained.sum()
        <= max(np.sqrt(lost.sum() + gained.sum()), NEGLIGIBLE * len(truth))
        and (lost - gained <= 2 * np.sqrt(lost + gained)).all()
        and merit - evidence.merit(offer)
        <= _MAX_LOSS_RISE * abs(scorer.shortfall(merit)) + NEGLIGIBLE
    )
