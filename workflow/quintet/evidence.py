"""What a pool predicted on one set of examples: all that selectors and combiners ever see."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from quintet.measures.bits import Ballots, pack
from quintet.measures.pairs import Pairs, count_pairs

METRICS = ("accuracy", "balanced_accuracy")
_BASE_WEIGHT = 1000  # under balanced accuracy, the weight of an example of the largest class


def no_probabilities(learner: int) -> None:
    return None


def score(predicted: np.ndarray, truth: np.ndarray, metric: str) -> np.ndarray:
    """Accuracy, or mean recall over the classes present, along the last axis."""
    if metric == "accuracy":
        return (predicted == truth).mean(axis=-1)
    weights = 1 / np.bincount(truth)[truth]
    return ((predicted == truth) * weights).sum(axis=-1) / weights.sum()


@dataclass(frozen=True)
class Evidence:
    """`labels` (learners, examples) and `truth` hold positions in the sorted classes.

    `load(i)` gives learner i's probabilities (examples, classes) or None, and is called only
    when they are needed. `seconds` is each learner's cost. `stored_pairs` saves counting again.
    """

    labels: np.ndarray
    truth: np.ndarray
    classes: int
    load: Callable[[int], np.ndarray | None] = no_probabilities
    seconds: np.ndarray | None = None
    metric: str = "accuracy"
    stored_pairs: Pairs | None = None

    @cached_property
    def weights(self) -> np.ndarray:
        """Whole numbers per example, in which the metric is a weighted count of right answers."""
        if self.metric == "accuracy":
            return np.ones(len(self.truth), np.int64)
        counts = np.bincount(self.truth)
        return np.rint(_BASE_WEIGHT * counts.max() / counts[self.truth]).astype(np.int64)

    @cached_property
    def total(self) -> int:
        return int(self.weights.sum())

    @cached_property
    def hits(self) -> np.ndarray:
        """Each learner's metric, times `total`."""
        return np.array([self.weights[row == self.truth].sum() for row in self.labels])

    @cached_property
    def ballots(self) -> Ballots:
        return pack(self.labels, self.truth, self.weights)

    @cached_property
    def pairs(self) -> Pairs:
        return self.stored_pairs or count_pairs(self.ballots)

    @cached_property
    def _loaded(self) -> dict[int, np.ndarray | None]:
        return {}

    def probabilities(self, learner: int) -> np.ndarray:
        """A learner without probabilities is certain of its label."""
        if learner not in self._loaded:
            self._loaded[learner] = self.load(learner)
        given = self._loaded[learner]
        return (
            np.eye(self.classes, dtype=np.float32)[self.labels[learner]] if given is None else given
        )

    @cached_property
    def brier(self) -> np.ndarray:
        """Mean inner products of the learners' errors, each being probabilities less the truth.

        The Brier score of an equal-weight soft vote is the mean of this over its members' rows
        and columns: member terms on the diagonal, and pair terms off it.
        """
        learners, examples = self.labels.shape
        products, step = np.zeros((learners, learners)), max(1, 2**22 // (learners * self.classes))
        everyone = [self.probabilities(i) for i in range(learners)]
        for start in range(0, examples, step):
            rows = slice(start, start + step)
            errors = np.array([p[rows] for p in everyone], float)
            errors[:, np.arange(errors.shape[1]), self.truth[rows]] -= 1
            errors *= np.sqrt(self.weights[rows] / self.total)[:, None]
            flat = errors.reshape(learners, -1)
            products += flat @ flat.T
        return products
