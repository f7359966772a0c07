"""An ensemble with its fitted members, as a scikit-learn classifier."""

from functools import cache
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from quintet.ensemble import Ensemble, decide
from quintet.learners.member import Member
from quintet.model.memory import Memory
from quintet.portable import Portable


class _Answers:
    """What fitted members say of some rows. Each is asked once, and only for what is needed."""

    def __init__(self, members: dict[int, Member], features: Any) -> None:
        self._members = members
        self._inputs = inputs = cache(lambda learner: members[learner].inputs(features))
        self._labels = cache(lambda learner: members[learner].labels(inputs(learner)))

    def labels_of(self, learner: int) -> np.ndarray:
        return self._labels(learner)

    def probabilities(self, learner: int) -> np.ndarray:
        return self._members[learner].chances(self._inputs(learner))


class EnsembleClassifier(Portable, ClassifierMixin, BaseEstimator):
    """`members` are fitted, by position in the pool. `labels` are the answers, by class code."""

    memory: Memory | None = None

    def __init__(
        self,
        ensemble: Ensemble,
        members: dict[int, Member],
        labels: np.ndarray,
        memory: Memory | None = None,
    ) -> None:
        self.ensemble = ensemble
        self.members = members
        self.labels = labels
        self.memory = memory

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, X: Any, y: Any) -> "EnsembleClassifier":
        raise TypeError("This model is fitted already. Build another with Quintet.")

    @property
    def classes_(self) -> np.ndarray:
        """Sorted as scikit-learn would, which puts the text "10.5" before "2.5"."""
        return np.sort(self.labels)

    def answer(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """Labels, and probabilities in the order of `classes_`."""
        codes, probabilities = self.ensemble.predict(_Answers(self.members, X))
        if self.memory is not None:
            codes, probabilities = decide(self.memory(X, probabilities), self.ensemble.threshold)
        return self.labels[codes], probabilities[:, np.argsort(self.labels)]

    def predict(self, X: Any) -> np.ndarray:
        return self.answer(X)[0]

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.answer(X)[1]
