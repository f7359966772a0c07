"""Build, fit and time scikit-learn learners. Everything built here is stock scikit-learn."""

import inspect
import sys
from pkgutil import resolve_name
from time import process_time
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from quintet.learners.preprocessing import BINS as BINS
from quintet.learners.preprocessing import MAX_CATEGORIES as MAX_CATEGORIES
from quintet.learners.preprocessing import Preparer
from quintet.learners.preprocessing import preprocessor as preprocessor
from quintet.learners.spec import Learner, Outcome

# What scikit-learn, LightGBM, XGBoost, CatBoost and others call their number of threads.
_THREADS = {
    "n_jobs",
    "n_threads",
    "nthread",
    "nthreads",
    "num_thread",
    "num_threads",
    "thread_count",
}


def _construct(value: Any) -> Any:
    """Turn `{class: path, params: {...}}`, at any depth, into the object it describes."""
    if isinstance(value, dict) and "class" in value:
        return resolve_name(value["class"])(**_construct(value.get("params", {})))
    if isinstance(value, dict):
        return {key: _construct(item) for key, item in value.items()}
    return [_construct(item) for item in value] if isinstance(value, list) else value


def _params(model: Any) -> dict[str, Any]:
    is_estimator = hasattr(model, "get_params") and not isinstance(model, type)
    return model.get_params() if is_estimator else {}


def _arguments(function: Any) -> set[str]:
    try:
        return set(inspect.signature(function).parameters)
    except (TypeError, ValueError):  # compiled code may have no signature
        return set()


def _keep_to_one_thread(part: Any) -> None:
    """None means one thread in scikit-learn, but all cores in most other libraries.

    The constructor is asked too, because CatBoost lists only the parameters that were given.
    """
    params = _params(part)
    one = (None, 1) if type(part).__module__.startswith("sklearn.") else (1,)
    for name in _THREADS & (params.keys() | _arguments(type(part))):
        if params.get(name) not in one:
            if hasattr(part, "set_params"):
                part.set_params(**{name: 1})
            elif hasattr(part, name):
                setattr(part, name, 1)


def _one_thread_for(predict: Any) -> dict[str, int]:
    """CatBoost predicts on all cores, whatever it was fitted on, unless the call says otherwise."""
    return dict.fromkeys(_THREADS & _arguments(predict), 1)


def seeded(model: Any, seed: int) -> Any:
    """Fill in every `random_state` left open, and keep the model to one thread."""
    params = _params(model)
    changes = {k: seed for k, v in params.items() if k.endswith("random_state") and v is None}
    changes |= {k: 1 for k, v in params.items() if k.endswith("_n_jobs") and v not in (None, 1)}
    if changes:
        model.set_params(**changes)
    for part in (model, *params.values()):
        if hasattr(part, "fit") and not isinstance(part, type):
            _keep_to_one_thread(part)
    return model


def _current_params(learner: Learner) -> dict[str, Any]:
    """The learner's parameters as the installed scikit-learn spells them.

    From 1.10, LogisticRegression takes `alpha` = 1 / `C`. A pool that says `C` works with every
    version, and its stored predictions stay valid.
    """
    params = dict(learner.params)
    strength = params.get("C")
    if (
        isinstance(strength, int | float)
        and strength > 0
        and resolve_name(learner.path) is LogisticRegression
        and "alpha" in _arguments(LogisticRegression) - params.keys()
    ):
        params["alpha"] = 1 / params.pop("C")
    return params


def build(learner: Learner, seed: int) -> Any:
    """The unfitted learner, without its preprocessing."""
    if learner.folder and learner.folder not in sys.path:
        sys.path.append(learner.folder)
    model = _construct({"class": learner.path, "params": _current_params(learner)})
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
    full[:, seen] = model.predict_proba(inputs, **_one_thread_for(model.predict_proba))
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
        threads = _one_thread_for(model.predict)
        start = process_time()
        model.fit(fitted, codes)
        middle = process_time()
        predicted = np.asarray(model.predict(held_out, **threads)).reshape(len(test))
        end = process_time()
        if not np.isin(predicted, np.arange(len(seen))).all():
            raise ValueError("it predicted values that are not among the training labels")
        labels = seen[predicted.astype(int)]
        probabilities = aligned_probabilities(model, held_out, labels, seen, self.classes)
        fit, predict = middle - start + to_fit, end - middle + to_apply
        return Outcome(labels, probabilities, fit, predict, process_time() - began)
