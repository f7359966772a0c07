"""Store fitted naive Bayes and perceptron meta-learners as arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from quintet.ensemble.combination import MetaModel


def _one_hot_product(weights: np.ndarray, table: np.ndarray, classes: int) -> np.ndarray:
    """Multiply the one-hot form of a table by `weights`, without building that form."""
    cells = table.astype(np.int64) + classes * np.arange(table.shape[1])
    return np.asarray(sum(weights[column] for column in cells.T))


def _softmax(scores: np.ndarray, seen: np.ndarray, classes: int) -> np.ndarray:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    probabilities = np.zeros((len(scores), classes))
    probabilities[:, seen] = odds / odds.sum(axis=1, keepdims=True)
    return probabilities


@dataclass(frozen=True, eq=False)
class NaiveBayes(MetaModel):
    """A naive Bayes model, as log probabilities for the classes `seen` in fitting."""

    given_class: np.ndarray  # (members * classes, seen)
    prior: np.ndarray
    seen: np.ndarray
    classes: int

    @classmethod
    def of(cls, model: Any, classes: int) -> "NaiveBayes":
        """Convert a fitted `CategoricalNB`."""
        return cls(
            np.hstack(model.feature_log_prob_).T, model.class_log_prior_, model.classes_, classes
        )

    def class_probabilities(self, table: np.ndarray) -> np.ndarray:
        scores = _one_hot_product(self.given_class, table, self.classes) + self.prior
        return _softmax(scores, self.seen, self.classes)


@dataclass(frozen=True, eq=False)
class Perceptron(MetaModel):
    """A network with one ReLU layer. If two classes were `seen`, the first always scores 0."""

    hidden_weights: np.ndarray
    output_weights: np.ndarray
    hidden_bias: np.ndarray
    output_bias: np.ndarray
    seen: np.ndarray
    classes: int

    @classmethod
    def of(cls, model: Any, classes: int) -> "Perceptron":
        """Convert an `MLPClassifier` that was fitted to one-hot labels."""
        hidden_weights, output_weights = model.coefs_
        hidden_bias, output_bias = model.intercepts_
        return cls(
            hidden_weights, output_weights, hidden_bias, output_bias, model.classes_, classes
        )

    def class_probabilities(self, table: np.ndarray) -> np.ndarray:
        hidden = _one_hot_product(self.hidden_weights, table, self.classes) + self.hidden_bias
        scores = np.maximum(hidden, 0) @ self.output_weights + self.output_bias
        if len(self.seen) == 2:
            scores = np.column_stack([np.zeros(len(table)), scores])
        return _softmax(scores, self.seen, self.classes)
