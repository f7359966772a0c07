"""Wrap an ensemble and its fitted members as a scikit-learn classifier."""

from functools import cache
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from quintet.ensemble.combination import Ensemble
from quintet.learners.member import Member
from quintet.learners.preprocessing import take


class MemberPredictions:
    """The predictions of fitted members for some rows, each computed once and only on demand."""

    def __init__(self, members: dict[int, Member], features: Any) -> None:
        self._members, self._features = members, features
        self._inputs = inputs = cache(lambda learner: members[learner].inputs(features))
        self._labels = cache(lambda learner: members[learner].labels(inputs(learner)))
        self._probabilities: dict[int, np.ndarray] = {}

    def labels_of(self, learner: int) -> np.ndarray:
        return self._labels(learner)

    def probabilities(self, learner: int) -> np.ndarray:
        if learner not in self._probabilities:
            self._probabilities[learner] = self._members[learner].probabilities_or_labels(
                self._inputs(learner)
            )
        return self._probabilities[learner]

    def part(self, rows: np.ndarray) -> "MemberPredictions":
        part = MemberPredictions(self._members, take(self._features, rows))
        part._probabilities = {
            learner: probabilities[rows] for learner, probabilities in self._probabilities.items()
        }
        return part


class EnsembleClassifier(ClassifierMixin, BaseEstimator):
    """An ensemble with its fitted `members` by pool position, and its `labels` by class code."""

    def __init__(self, ensemble: Ensemble, members: dict[int, Member], labels: np.ndarray) -> None:
        self.ensemble = ensemble
        self.members = members
        self.labels = labels

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, X: Any, y: Any) -> "EnsembleClassifier":
        raise TypeError("This model is fitted already. Build another with Quintet.")

    @property
    def classes_(self) -> np.ndarray:
        """The labels, sorted as scikit-learn would, which puts the text "10.5" before "2.5"."""
        return np.sort(self.labels)

    def answer(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """Predict labels, and probabilities in the order of `classes_`."""
        codes, probabilities = self.ensemble.predict(MemberPredictions(self.members, X))
        return self.labels[codes], probabilities[:, np.argsort(self.labels)]

    def predict(self, X: Any) -> np.ndarray:
        return np.asarray(self.labels[self.ensemble.labels(MemberPredictions(self.members, X))])

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.answer(X)[1]
