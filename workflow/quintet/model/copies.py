"""Detect fitted learners that are by nature copies of their training rows."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.cluster import KMeans
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.impute import KNNImputer
from sklearn.kernel_approximation import Nystroem
from sklearn.neighbors import KNeighborsClassifier, RadiusNeighborsClassifier
from sklearn.semi_supervised import LabelPropagation, LabelSpreading
from sklearn.svm import SVC, NuSVC

from quintet.data.checks.privacy import FEWEST_SHARING
from quintet.model.weka import WekaModel

_ROW_STORING_TYPES = (
    *(KNeighborsClassifier, RadiusNeighborsClassifier, KNNImputer, SVC, NuSVC, Nystroem),
    *(GaussianProcessClassifier, LabelPropagation, LabelSpreading),
)
_WEKA_ROW = b"\x00\x12weka.core.Instance"  # the class's name after its length, as Java stores it


def holds_rows(model: Any) -> bool:
    """Say whether a model, or any part of it, stores training rows.

    A cluster of a few rows counts, since its centre gives them away.
    """
    if isinstance(model, WekaModel):
        return _WEKA_ROW in model.serialised_
    if isinstance(model, KMeans) and hasattr(model, "labels_"):
        return bool(np.bincount(model.labels_).min() < FEWEST_SHARING)
    if isinstance(model, list | tuple):
        return any(map(holds_rows, model))
    parts = list(vars(model).values()) if isinstance(model, BaseEstimator) else []
    return isinstance(model, _ROW_STORING_TYPES) or any(map(holds_rows, parts))
