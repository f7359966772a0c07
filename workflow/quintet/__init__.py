"""Quintet: which few classifiers to combine, and what that costs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from quintet.estimator import EnsembleSelector
    from quintet.evidence import Evidence
    from quintet.measures.api import diversity
    from quintet.model.loading import load
    from quintet.own import measure, metric
    from quintet.racing_estimator import QuintetClassifier
    from quintet.results import read_results
    from quintet.selection.api import select
    from quintet.selection.choice import Selection

__version__ = "0.1.0"
__all__ = [
    "EnsembleSelector",
    "Evidence",
    "QuintetClassifier",
    "Selection",
    "diversity",
    "load",
    "measure",
    "metric",
    "read_results",
    "select",
]

# Loaded on first use: most workflow jobs need neither numba nor scikit-learn.
_MODULES = {
    "EnsembleSelector": "quintet.estimator",
    "Evidence": "quintet.evidence",
    "QuintetClassifier": "quintet.racing_estimator",
    "Selection": "quintet.selection.api",
    "diversity": "quintet.measures.api",
    "load": "quintet.model.loading",
    "measure": "quintet.own",
    "metric": "quintet.own",
    "read_results": "quintet.results",
    "select": "quintet.selection.api",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'quintet' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
