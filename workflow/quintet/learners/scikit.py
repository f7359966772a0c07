"""Build, fit and time scikit-learn learners. Everything built here is stock scikit-learn."""

import sys
from pkgutil import resolve_name
from time import process_time
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline

from quintet.learners.preprocessing import BINS as BINS
from quintet.learners.preprocessing import MAX_CATEGORIES as MAX_CATEGORIES
from quintet.learners.preprocessing import Preparer
from quintet.learners.preprocessing import preprocessor as preprocessor
from quintet.learners.spec import Learner, Outcome


def _construct(value: Any) -> Any:
    """Turn `{class: path, params: {...}}`, at any depth, into the object it describes."""
    if isinstance(value, dict) and "class" in value:
        return resolve_name(value["class"])(**_construct(value.get("params", {})))
    if isinstance(value, dict):
        return {key: _construct(item) for key, item in value.items()}
    return [_construct(item) for item in value] if isinstance(value, list) else value


def seeded(model: Any, seed: int) -> Any:
    """Fill in every `random_state` left open, and keep the model to one thread."""
    params = model.get_params() if hasattr(model, "get_params") else {}
    changes = {k: seed for k, v in params.items() if k.endswith("random_state") and v is None}
    changes |= {k: 1 for k, v in params.items() if k.endswith("n_jobs") and v not in (None, 1)}
    if changes:
        model.set_params(**changes)
    return model


def build(learner: Learner, seed: int) -> Any:
    """The unfitted learner, without its preprocessing."""
    if learner.folder and learner.folder not in sys.path:
        sys.path.append(learner.folder)
    model = _construct({"class": learner.path, "params": learner.params})
    steps = _construct(learner.steps)
    return seeded(make_pipeline(*steps, model) if steps else model, seed)


def aligned_probabilities(
    model: Any, inputs: Any, labels: np.ndarray, seen: np.ndarray, classes: int
) -> np.ndarray | None:
    """Probabilities over all classes, from a model that saw only the classes in `seen`.

    A row that is no distribution, such as NaN from a zero variance, becomes its predicted label.
    """
    if not hasattr(model, "predict_proba"):
        return None
    full = np.zeros((len(labels), classes), np.float32)
    full[:, seen] = model.predict_proba(inputs)
    broken = ~np.isclose(full.sum(axis=1), 1, atol=1e-3)
    full[broken] = np.eye(classes)[labels[broken]]
    return full


class ScikitEngine:
    """Fits learners on splits of one data set."""

    def __init__(self, features: pd.DataFrame, labels: np.ndarray, classes: int, seed: int) -> None:
        self.labels, self.classes, self.seed = labels, classes, seed
        self._preparer = Preparer(features)

    def run(self, learner: Learner, train: np.ndarray, test: np.ndarray) -> Outcome:
        began = process_time()
        fitted, held_out, to_fit, to_apply = self._preparer.prepare(learner.input, train, test)
        fitted, held_out = fitted.copy(), held_out.copy()  # a learner may write to its input
        seen, codes = np.unique(self.labels[train], return_inverse=True)
        model = build(learner, self.seed)
        start = process_time()
        model.fit(fitted, codes)
        middle = process_time()
        predicted = np.asarray(model.predict(held_out)).reshape(len(test))
        end = process_time()
        if not np.isin(predicted, np.arange(len(seen))).all():
            raise ValueError("it predicted values that are not among the training labels")
        labels = seen[predicted.astype(int)]
        probabilities = aligned_probabilities(model, held_out, labels, seen, self.classes)
        fit, predict = middle - start + to_fit, end - middle + to_apply
        return Outcome(labels, probabilities, fit, predict, process_time() - began)
