"""The rule of `frugal` and of `prefer: fast`: the cheapest ensemble that is as good as the best.

As good means within about a standard error. `frugal` takes that of the score which it searches by.
A model to be served is held to it in its probabilities and in each class too.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np

from quintet.ensemble.combination import Prediction
from quintet.ensemble.evidence import Evidence
from quintet.learners.log_loss import losses

Offer = TypeVar("Offer")
NEGLIGIBLE = 1e-3
_NEVER_CLOSE = 0.03  # as a share of a loss
_BLOCKS = 10


def cheapest_as_good(
    offers: Iterable[Offer], cost: Callable[[Offer], float], as_good: Callable[[Offer], bool]
) -> Offer:
    """The best must be among the offers. Of equally cheap ones, the earlier is taken."""
    return next(filter(as_good, sorted(offers, key=cost)))


def standard_error(evidence: Evidence, members: Sequence[int]) -> float:
    """Of the score, on this many validation examples.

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


def cannot_be_told(one: Prediction, best: Prediction, evidence: Evidence) -> bool:
    """Whether `one` is as good as `best` in log loss, accuracy, each class and the metric.

    The log loss may rise by one standard error of its estimate, and by 3% at most. Rows lost may
    exceed those gained by one standard error of their difference, or two within a class.
    """
    truth, least = evidence.truth, losses(best.probabilities, evidence.truth)
    added = losses(one.probabilities, truth) - least
    weights = np.ones(len(truth)) if evidence.sample_weight is None else evidence.sample_weight
    weights = weights / weights.mean()
    added, least = weights * added, weights * least
    close = min(least.std() / len(least) ** 0.5, _NEVER_CLOSE * least.mean())
    right, before = one.labels == truth, best.labels == truth
    lost, gained = (np.bincount(truth, weights * own) for own in (before & ~right, right & ~before))
    merit, scorer = evidence.merit(best), evidence.scorer
    return bool(
        added.mean() <= close + NEGLIGIBLE
        and lost.sum() - gained.sum()
        <= max(np.sqrt(lost.sum() + gained.sum()), NEGLIGIBLE * len(truth))
        and (lost - gained <= 2 * np.sqrt(lost + gained)).all()
        and merit - evidence.merit(one) <= _NEVER_CLOSE * abs(scorer.shortfall(merit)) + NEGLIGIBLE
    )
