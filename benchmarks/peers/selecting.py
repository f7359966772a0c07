"""DESlib's dynamic selectors, or AutoGluon's greedy selection, on stored predictions.

`benchmarks/selection.py` runs this in the peer's own environment.
"""

import sys
import time
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin


class Replaying(ClassifierMixin, BaseEstimator):
    """A learner that looks its answers up, by each row's first feature."""

    def __init__(self, keys: np.ndarray, given: np.ndarray) -> None:
        self.keys, self.given = keys, given
        self.classes_, self.labels_ = np.arange(given.shape[1]), given.argmax(axis=1)

    def fit(self, X: np.ndarray, y: np.ndarray) -> "Replaying":
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return np.asarray(self.given[np.searchsorted(self.keys, X[:, 0])])

    def predict(self, X: np.ndarray) -> np.ndarray:
        return np.asarray(self.labels_[np.searchsorted(self.keys, X[:, 0])])


def deslib(case: Any) -> dict[str, Any]:
    from deslib.dcs import OLA
    from deslib.des import KNORAE, KNORAU, METADES

    known, asked, truth = case["known"], case["asked"], case["truth"]
    order = np.argsort(keys := np.concatenate([known[:, 0], asked[:, 0]]))
    given = np.concatenate([case["validation"], case["test"]], axis=1).astype(float)
    pool, found = [Replaying(keys[order], own[order]) for own in given], dict[str, Any]()
    methods = {"ola": OLA, "knora_e": KNORAE, "knora_u": KNORAU, "meta_des": METADES}
    for name, method in methods.items():
        times = []
        for _ in range(3):
            began = time.process_time()
            found[name] = method(pool, n_jobs=1).fit(known, truth).predict(asked)
            times.append(time.process_time() - began)
        found[f"{name}_seconds"] = min(times)
    return found


def autogluon(case: Any) -> dict[str, Any]:
    from autogluon.core.metrics import log_loss
    from autogluon.core.models.greedy_ensemble.ensemble_selection import EnsembleSelection

    selection = EnsembleSelection(50, "multiclass", log_loss)
    return {"greedy": selection.fit(list(case["validation"].astype(float)), case["truth"]).weights_}


if __name__ == "__main__":
    peer, case_file, answer_file = sys.argv[1:]
    np.savez(answer_file, **{"deslib": deslib, "autogluon": autogluon}[peer](np.load(case_file)))
