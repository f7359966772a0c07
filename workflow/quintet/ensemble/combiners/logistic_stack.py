"""Stack on probabilities (Ting and Witten, 1999) by logistic regression."""

import warnings
from dataclasses import dataclass

import numpy as np
import scipy

from quintet.ensemble.evidence import Evidence

STACK_PROBABILITIES, STACK_FEATURES = "stack_probabilities", "stack_features"
_UNSEEN_CLASS_BIAS = -1e4  # for a class that the validation rows lack: its softmax underflows to 0


def _design_matrix(probabilities: np.ndarray, features: np.ndarray | None) -> np.ndarray:
    return np.hstack([*probabilities, *([] if features is None else [features])])


@dataclass(frozen=True, eq=False)
class LogisticStack:
    """A logistic regression on the members' probabilities, side by side, and then any features."""

    slopes: np.ndarray  # (inputs, classes)
    biases: np.ndarray

    @classmethod
    def fitted(
        cls, probabilities: np.ndarray, evidence: Evidence, features: np.ndarray | None = None
    ) -> "LogisticStack":
        from sklearn.linear_model import LogisticRegression

        inputs, seen = _design_matrix(probabilities, features), np.unique(evidence.truth)
        slopes = np.zeros((inputs.shape[1], evidence.classes))
        biases = np.full(evidence.classes, _UNSEEN_CLASS_BIAS)
        biases[seen] = 0
        if len(seen) > 1:
            with warnings.catch_warnings(action="ignore"):  # nearly converged is good enough
                model = LogisticRegression(max_iter=200)
                model.fit(inputs, evidence.truth, evidence.weights / evidence.weights.mean())
            scored = seen[-len(model.coef_) :]  # a binary model scores only its second class
            slopes[:, scored], biases[scored] = model.coef_.T, model.intercept_
        return cls(slopes, biases)

    def __call__(self, probabilities: np.ndarray, features: np.ndarray | None = None) -> np.ndarray:
        scores = _design_matrix(probabilities, features) @ self.slopes + self.biases
        return np.asarray(scipy.special.softmax(scores, axis=1))
