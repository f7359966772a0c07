"""Who leads a race, and who can no longer earn a place."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from quintet.ensemble.combiners.weighting import solver_for
from quintet.ensemble.evidence import Evidence
from quintet.ensemble.search.simplex import best_blend
from quintet.learners.log_loss import LEAST_PROBABILITY

_USEFUL_SHARE = 0.25  # of the vote: a learner must be able to carry this much without harm
_DOUBT = 3.0  # standard errors. So sure a verdict does not hang on the rows that gave it


@dataclass(frozen=True)
class RaceStanding:
    """By learner: its own log loss, its `weight` in the best blend so far, and the `harm` to that
    blend's log loss if it were given a quarter of the vote, with that figure's standard `error`.

    `best` is the best alone by the chosen metric, and is never dropped.
    """

    best: str
    loss: dict[str, float]
    weight: dict[str, float]
    harm: dict[str, float]
    error: dict[str, float]

    @property
    def order(self) -> list[str]:
        """The most promising first."""
        return sorted(
            self.loss, key=lambda name: (-self.weight[name], name != self.best, self.harm[name])
        )


def standing(names: list[str], evidence: Evidence, size: int) -> RaceStanding:
    blend = best_blend(solver_for(evidence), len(names), size, budget=0)[0]
    rows = np.arange(len(evidence.truth))
    of_truth = np.array(
        [evidence.probabilities(i)[rows, evidence.truth] for i in range(len(names))]
    )
    of_truth = of_truth.astype(float).clip(LEAST_PROBABILITY)
    weights = np.bincount(blend.members, blend.weights, len(names))
    harm = -np.log(1 - _USEFUL_SHARE + _USEFUL_SHARE * of_truth / (weights @ of_truth))
    shares = evidence.weights / evidence.total
    mean = harm @ shares
    error = np.sqrt((harm - mean[:, None]) ** 2 @ shares**2)
    columns = (-np.log(of_truth) @ shares, weights, mean, error)
    return RaceStanding(
        names[evidence.merits.argmax()],
        *(dict(zip(names, column.tolist(), strict=True)) for column in columns),
    )


def crowded_out(now: RaceStanding, most: int) -> dict[str, str]:
    return dict.fromkeys(now.order[most:], f"{most} others add more to the ensemble")


def hopeless(now: RaceStanding) -> dict[str, str]:
    """Why each should go, once learners have seen all their rows."""
    reasons = {}
    for name, harm in now.harm.items():
        if not now.weight[name] and name != now.best and harm > _DOUBT * now.error[name]:
            reasons[name] = (
                f"it would make the ensemble worse, by {harm:.4f} in log loss "
                f"(standard error {now.error[name]:.4f})"
            )
    return reasons


def outgrown(now: RaceStanding, earlier: Mapping[str, float]) -> dict[str, str]:
    """Why each should go after a sample: it has no place, and would not lead even if its log loss
    fell once more by as much as it did since the `earlier` sample, or at first by a tenth."""
    least = min(now.loss.values())
    return {
        name: f"its log loss of {loss:.4f} is not catching up with the best, {least:.4f}"
        for name, loss in now.loss.items()
        if now.weight[name] < _USEFUL_SHARE / 5
        and name != now.best
        and loss - max(0, earlier.get(name, 1.1 * loss) - loss) > least
    }
