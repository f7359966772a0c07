"""Count plurality votes. A tie goes to the first label in sorted order, as in scikit-learn."""

import numpy as np


def plurality(labels: np.ndarray, classes: int) -> np.ndarray:
    """Find the commonest label in each column of (members, examples)."""
    examples = labels.shape[1]
    cells = labels + classes * np.arange(examples)
    return (
        np.bincount(cells.ravel(), minlength=examples * classes).reshape(-1, classes).argmax(axis=1)
    )
