"""Predict with a fitted learner, by the same code in cross-validation and in saved models."""

import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np

# scikit-learn, LightGBM, XGBoost, CatBoost and others use these names for their thread count.
THREAD_PARAMETERS = {
    "n_jobs",
    "n_threads",
    "nthread",
    "nthreads",
    "num_thread",
    "num_threads",
    "thread_count",
}


def parameter_names(function: Any) -> set[str]:
    try:
        return set(inspect.signature(function).parameters)
    except (TypeError, ValueError):  # compiled code may have no signature
        return set()


def one_thread_for(predict: Any) -> dict[str, int]:
    """Return the keywords that keep `predict` to one thread. CatBoost would use all cores."""
    return dict.fromkeys(THREAD_PARAMETERS & parameter_names(predict), 1)


def aligned_probabilities(
    model: Any, inputs: Any, labels: np.ndarray, seen: np.ndarray, classes: int
) -> np.ndarray | None:
    """Predict probabilities over all classes with a model that saw only the classes in `seen`.

    A row that is no distribution, such as NaN from a zero variance, becomes its predicted label.
    """
    if not hasattr(model, "predict_proba"):
        return None
    probabilities = np.zeros((len(labels), classes), np.float32)
    probabilities[:, seen] = model.predict_proba(inputs, **one_thread_for(model.predict_proba))
    broken = ~np.isclose(probabilities.sum(axis=1), 1, atol=1e-3)
    probabilities[broken] = labels[broken, None] == np.arange(classes)
    return probabilities


def aligned_labels(predicted: Any, rows: int, seen: np.ndarray) -> np.ndarray:
    predicted = np.asarray(predicted).reshape(rows)
    if not np.isin(predicted, np.arange(len(seen))).all():
        raise ValueError("it predicted values that are not among the training labels")
    return np.asarray(seen[predicted.astype(int)])


@dataclass(frozen=True, eq=False)
class Member:
    """A fitted learner with its fitted preprocessing, `prepare`.

    `model` was fitted on positions in `seen`, the classes that its rows had. `categories` are those
    that it is to find in a column: some learners go by their codes, and most get only the shared
    values of free text.
    """

    model: Any
    seen: np.ndarray
    classes: int
    prepare: Any = None
    categories: dict[str, list[Any]] | None = None

    def inputs(self, features: Any) -> Any:
        features = features.copy()  # a learner may write to its input
        for name, categories in (self.categories or {}).items():
            features[name] = features[name].astype("category").cat.set_categories(categories)
        return features if self.prepare is None else self.prepare.transform(features)

    def labels(self, inputs: Any) -> np.ndarray:
        predicted = self.model.predict(inputs, **one_thread_for(self.model.predict))
        return aligned_labels(predicted, inputs.shape[0], self.seen)

    def probabilities(self, inputs: Any, labels: np.ndarray) -> np.ndarray | None:
        return aligned_probabilities(self.model, inputs, labels, self.seen, self.classes)

    def probabilities_or_labels(self, inputs: Any) -> np.ndarray:
        """Predict probabilities, and fall back on one-hot labels where the learner gives none."""
        unknown = np.full(inputs.shape[0], -1)
        probabilities = self.probabilities(inputs, unknown)
        if probabilities is not None and probabilities.any(axis=1).all():
            return probabilities
        labels = self.labels(inputs)
        one_hot = labels[:, None] == np.arange(self.classes)
        if probabilities is None:
            return one_hot
        return np.where(probabilities.any(axis=1, keepdims=True), probabilities, one_hot)
