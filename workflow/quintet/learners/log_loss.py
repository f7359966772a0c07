"""Compute the log loss, by which learners stop growing and a race ranks them."""

import numpy as np

LEAST_PROBABILITY = 1e-7  # caps a row's loss at about 16; chosen by judgement


def row_log_losses(
    probabilities: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """Compute each row's weighted log loss. Any axes before (rows, classes) are kept."""
    row_losses = -np.log(probabilities[..., np.arange(len(labels)), labels].clip(LEAST_PROBABILITY))
    return np.asarray(row_losses if weights is None else row_losses * weights)
