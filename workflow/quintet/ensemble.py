"""A fitted ensemble: the one way from members' predictions to an answer.

Studies give it stored predictions, and saved models those of their fitted members.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from quintet.portable import Portable

ALONE = "alone"  # the combiner of one learner, which keeps its own labels


class Prediction(NamedTuple):
    labels: np.ndarray  # (rows,): positions in the classes
    probabilities: np.ndarray  # (rows, classes)


class Predictions(Protocol):
    """What the learners of a pool say of the same rows."""

    def labels_of(self, learner: int) -> np.ndarray: ...

    def probabilities(self, learner: int) -> np.ndarray: ...


class MetaModel(Portable):
    """A fitted meta-learner. Tables hold class codes, in the shape (rows, members)."""

    def class_probabilities(self, table: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def __call__(self, table: np.ndarray) -> np.ndarray:
        return np.asarray(self.class_probabilities(table).argmax(axis=1))


@dataclass(frozen=True)
class Threshold(Portable):
    """Answer `positive` from the probability `cut` up, and else the likeliest other class."""

    positive: int
    cut: float


@dataclass(frozen=True)
class Calibration(Portable):
    """Raises probabilities to a `power`, multiplies each class's by its factor, and rescales."""

    power: float
    factors: tuple[float, ...] | None = None

    def __call__(self, probabilities: np.ndarray) -> np.ndarray:
        raised = probabilities**self.power * np.array(self.factors or 1)
        return np.asarray(raised / raised.sum(axis=1, keepdims=True))


def decide(probabilities: np.ndarray, threshold: Threshold | None = None) -> Prediction:
    """A tie goes to the first class."""
    if threshold is None:
        return Prediction(probabilities.argmax(axis=1), probabilities)
    others = probabilities.astype(float)
    reached = others[:, threshold.positive] >= threshold.cut
    others[:, threshold.positive] = np.where(reached, np.inf, -np.inf)
    return Prediction(others.argmax(axis=1), probabilities)


@dataclass(frozen=True, eq=False)
class Ensemble(Portable):
    """`members` are distinct positions in a pool. `weights` count in votes, and not in stacks."""

    members: tuple[int, ...]
    weights: tuple[float, ...]
    combiner: str
    classes: int
    meta: MetaModel | None = None
    threshold: Threshold | None = None
    calibration: Calibration | None = None

    def probabilities(self, pool: Predictions) -> np.ndarray:
        """A plain vote gives each class's share of the votes."""
        if self.meta is not None:
            table = np.column_stack([pool.labels_of(member) for member in self.members])
            return self.meta.class_probabilities(table)
        total = None
        for member, weight in zip(self.members, self.weights, strict=True):
            if self.combiner == "vote":
                share = pool.labels_of(member)[:, None] == np.arange(self.classes)
            else:
                share = pool.probabilities(member)
            weighted = np.multiply(share, weight, dtype=float)
            total = weighted if total is None else total + weighted
        mean = np.asarray(total) / sum(self.weights)
        return mean if self.calibration is None else self.calibration(mean)

    def predict(self, pool: Predictions) -> Prediction:
        probabilities = self.probabilities(pool)
        if self.combiner == ALONE and self.threshold is None:
            return Prediction(pool.labels_of(self.members[0]), probabilities)
        return decide(probabilities, self.threshold)
