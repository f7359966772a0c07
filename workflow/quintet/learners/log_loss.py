"""The loss by which learners stop growing, and by which a race ranks them."""

import numpy as np

LEAST_PROBABILITY = 1e-7


def losses(
    probabilities: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """Each row's log loss, times its weight. Any axes before (rows, classes) are kept."""
    each = -np.log(probabilities[..., np.arange(len(labels)), labels].clip(LEAST_PROBABILITY))
    return np.asarray(each if weights is None else each * weights)
