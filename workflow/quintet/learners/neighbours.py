"""Keep a nearest-neighbour model's training rows, for which scikit-learn has no public name."""

from typing import Any

import numpy as np
from sklearn.impute import KNNImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline


def keep_training_rows(model: Any, inputs: Any, codes: np.ndarray) -> None:
    """Set `training_rows_` on a fitted neighbour model, or those in a pipeline, for compiling."""
    if isinstance(model, KNeighborsClassifier | KNNImputer):
        model.training_rows_ = inputs, codes
    elif isinstance(model, Pipeline):
        for position, (_, step) in enumerate(model.steps):
            if isinstance(step, KNeighborsClassifier | KNNImputer | Pipeline):
                step_inputs = model[:position].transform(inputs) if position else inputs
                keep_training_rows(step, step_inputs, codes)
