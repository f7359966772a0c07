"""Rank the learners in a race, and find those that can no longer earn a place."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from quintet.ensemble.combiners.weighting import solver_for
from quintet.ensemble.evidence import Evidence
from quintet.ensemble.search.simplex import best_blend
from quintet.learners.log_loss import LEAST_PROBABILITY

# Both were chosen by judgement. They trade time saved against dropping a useful learner.
_USEFUL_SHARE = 0.25  # of the vote: a learner must be able to carry this much without harm
_STANDARD_ERRORS = 3.0  # so clear a verdict does not depend on the rows that gave it


@dataclass(frozen=True)
class RaceStanding:
    """Each learner's log loss, and its worth to the best blend so far.

    `weight` is its weight in that blend. `harm` is the rise in the blend's log loss if it were
    given a quarter of the vote, and `error` is the standard error of that. `best` is the best
    single learner by the chosen metric, and is never dropped.
    """

    best: str
    loss: dict[str, float]
    weight: dict[str, float]
    harm: dict[str, float]
    error: dict[str, float]

    @property
    def order(self) -> list[str]:
        """The learners' names, with the most promising first."""
        return sorted(
            self.loss, key=lambda name: (-self.weight[name], name != self.best, self.harm[name])
        )


def rank_learners(names: list[str], evidence: Evidence, size: int) -> RaceStanding:
    blend = best_blend(solver_for(evidence), len(names), size, budget=0)[0]
    rows = np.arange(len(evidence.truth))
    likelihoods = np.array(
        [evidence.probabilities(i)[rows, evidence.truth] for i in range(len(names))]
    )
    likelihoods = likelihoods.astype(float).clip(LEAST_PROBABILITY)
    weights = np.bincount(blend.members, blend.weights, len(names))
    harm = -np.log(1 - _USEFUL_SHARE + _USEFUL_SHARE * likelihoods / (weights @ likelihoods))
    shares = evidence.weights / evidence.total
    mean = harm @ shares
    error = np.sqrt((harm - mean[:, None]) ** 2 @ shares**2)
    columns = (-np.log(likelihoods) @ shares, weights, mean, error)
    return RaceStanding(
        names[evidence.merits.argmax()],
        *(dict(zip(names, column.tolist(), strict=True)) for column in columns),
    )


def surplus_learners(standing: RaceStanding, limit: int) -> dict[str, str]:
    return dict.fromkeys(standing.order[limit:], f"{limit} others add more to the ensemble")


def harmful_learners(standing: RaceStanding) -> dict[str, str]:
    """Give a reason to drop each learner that clearly harms the blend, after training in full."""
    reasons = {}
    for name, harm in standing.harm.items():
        significant = harm > _STANDARD_ERRORS * standing.error[name]
        if not standing.weight[name] and name != standing.best and significant:
            reasons[name] = (
                f"it would make the ensemble worse, by {harm:.4f} in log loss "
                f"(standard error {standing.error[name]:.4f})"
            )
    return reasons


def lagging_learners(standing: RaceStanding, earlier: Mapping[str, float]) -> dict[str, str]:
    """Give a reason to drop each learner that has little weight and is not catching up.

    Such a learner would not lead even if its log loss fell again by as much as it did since the
    `earlier` sample, or by a tenth after the first sample.
    """
    best_loss = min(standing.loss.values())
    return {
        name: f"its log loss of {loss:.4f} is not catching up with the best, {best_loss:.4f}"
        for name, loss in standing.loss.items()
        if standing.weight[name] < _USEFUL_SHARE / 5
        and name != standing.best
        and loss - max(0, earlier.get(name, 1.1 * loss) - loss) > best_loss
    }
