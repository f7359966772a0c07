"""What one fit of a learner gives back."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class Outcome:
    """Predicted class codes (rows,) and probabilities (rows, all classes), with CPU seconds.

    `fit_seconds` and `predict_seconds` include preprocessing, as the learner would cost alone.
    `spent_seconds` is what this call really used: learners of one split share preprocessing.
    """

    labels: np.ndarray
    probabilities: np.ndarray | None
    fit_seconds: float
    predict_seconds: float
    spent_seconds: float
    abstained: int = 0
