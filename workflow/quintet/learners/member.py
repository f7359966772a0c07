"""A fitted learner. Cross-validation and saved models get its predictions by this same code."""

import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np

# What scikit-learn, LightGBM, XGBoost, CatBoost and others call their number of threads.
THREADS = {
    "n_jobs",
    "n_threads",
    "nthread",
    "nthreads",
    "num_thread",
    "num_threads",
    "thread_count",
}


def arguments(function: Any) -> set[str]:
    try:
        return set(inspect.signature(function).parameters)
    except (TypeError, ValueError):  # compiled code may have no signature
        return set()


def one_thread_for(predict: Any) -> dict[str, int]:
    """CatBoost predicts on all cores, whatever it was fitted on, unless the call says otherwise."""
    return dict.fromkeys(THREADS & arguments(predict), 1)


def aligned_probabilities(
    model: Any, inputs: Any, labels: np.ndarray, seen: np.ndarray, classes: int
) -> np.ndarray | None:
    """Probabilities over all classes, from a model that saw only the classes in `seen`.

    A row that is no distribution, such as NaN from a zero variance, becomes its predicted label.
    """
    if not hasattr(model, "predict_proba"):
        return None
    full = np.zeros((len(labels), classes), np.float32)
    full[:, seen] = model.predict_proba(inputs, **one_thread_for(model.predict_proba))
    broken = ~np.isclose(full.sum(axis=1), 1, atol=1e-3)
    full[broken] = labels[broken, None] == np.arange(classes)
    return full


def aligned_labels(predicted: Any, rows: int, seen: np.ndarray) -> np.ndarray:
    predicted = np.asarray(predicted).reshape(rows)
    if not np.isin(predicted, np.arange(len(seen))).all():
        raise ValueError("it predicted values that are not among the training labels")
    return np.asarray(seen[predicted.astype(int)])


@dataclass(frozen=True, eq=False)
class Member:
    """`model` was fitted on positions in `seen`, the classes that its rows had.

    `prepare` is its fitted preprocessing. `categories` are those that it is to find in a column:
    some learners go by their codes, and most get only the shared values of free text.
    """

    model: Any
    seen: np.ndarray
    classes: int
    prepare: Any = None
    categories: dict[str, list[Any]] | None = None

    def inputs(self, features: Any) -> Any:
        features = features.copy()  # a learner may write to its input
        for name, known in (self.categories or {}).items():
            features[name] = features[name].astype("category").cat.set_categories(known)
        return features if self.prepare is None else self.prepare.transform(features)

    def labels(self, inputs: Any) -> np.ndarray:
        predicted = self.model.predict(inputs, **one_thread_for(self.model.predict))
        return aligned_labels(predicted, inputs.shape[0], self.seen)

    def probabilities(self, inputs: Any, labels: np.ndarray) -> np.ndarray | None:
        return aligned_probabilities(self.model, inputs, labels, self.seen, self.classes)

    def probabilities_or_labels(self, inputs: Any) -> np.ndarray:
        """Probabilities from any learner. Labels are asked for only where it gives none."""
        unknown = np.full(inputs.shape[0], -1)
        given = self.probabilities(inputs, unknown)
        if given is not None and given.any(axis=1).all():
            return given
        labels = self.labels(inputs)
        certain = labels[:, None] == np.arange(self.classes)
        return (
            certain if given is None else np.where(given.any(axis=1, keepdims=True), given, certain)
        )
