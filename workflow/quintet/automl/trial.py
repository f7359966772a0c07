"""One fit of one learner in a race, and the held-out predictions that several add up to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from quintet.learners.learner import Learner
from quintet.learners.log_loss import losses
from quintet.learners.member import Member


@dataclass(frozen=True)
class Task:
    """Fit on the last `rows` of a split's training rows. Growing ends after `seconds`."""

    learner: Learner
    split: int
    rows: int
    seconds: float
    rounds: int | None = None

    @property
    def name(self) -> str:
        return f"{self.learner.name}-{self.split}-{self.rows}-{self.rounds}"


@dataclass(frozen=True)
class Trial:
    """`probabilities` (checkpoints, test rows, classes) are those after each number of `rounds`.

    A learner that does not grow has one checkpoint and no rounds. Only the first split and the
    final fit keep their `member`. `seconds` is wall time, and `fit_seconds` CPU time.
    """

    rows: int
    probabilities: np.ndarray
    rounds: list[int] = field(default_factory=list)
    member: Member | None = None
    cut_short: bool = False
    seconds: float = 0
    fit_seconds: float = 0


class HeldOutTargets(NamedTuple):
    """The test rows of a split."""

    truth: np.ndarray
    weights: np.ndarray | None = None

    def part(self, rows: slice) -> "HeldOutTargets":
        return HeldOutTargets(
            self.truth[rows], None if self.weights is None else self.weights[rows]
        )


def _curves(parts: Sequence[tuple[np.ndarray, HeldOutTargets]]) -> np.ndarray:
    """Summed log loss (parts, checkpoints). A part that stopped early keeps its last value."""
    curves = [losses(probabilities, *tested).sum(axis=1) for probabilities, tested in parts]
    longest = max(map(len, curves))
    return np.array([np.pad(curve, (0, longest - len(curve)), "edge") for curve in curves])


def held_out(trials: Sequence[Trial], tested: Sequence[HeldOutTargets]) -> np.ndarray:
    """A learner's probabilities for the test rows of its splits, one after another.

    Each split is read at the checkpoint that is best for the other splits, so that stopping early
    flatters no row. The halves of a lone split do that for each other.
    """
    parts = [(trial.probabilities, rows) for trial, rows in zip(trials, tested, strict=True)]
    if len(parts) == 1:
        (given, rows), half = parts[0], len(tested[0].truth) // 2
        parts = [(given[:, own], rows.part(own)) for own in (slice(half), slice(half, None))]
    curves = _curves(parts)
    best = (curves.sum(axis=0) - curves).argmin(axis=1)
    return np.vstack([p[min(at, len(p) - 1)] for (p, _), at in zip(parts, best, strict=True)])


def final_rounds(
    trials: Sequence[Trial], tested: Sequence[HeldOutTargets], rows: int
) -> int | None:
    """The best number over all splits, raised for the rows that the final fit has in addition."""
    grown = [(trial, own) for trial, own in zip(trials, tested, strict=True) if trial.rounds]
    if not grown:
        return None
    curves = _curves([(trial.probabilities, own) for trial, own in grown])
    rounds = max((trial.rounds for trial, _ in grown), key=len)[curves.sum(axis=0).argmin()]
    return int(rounds * (rows / grown[0][0].rows) ** 0.5)
