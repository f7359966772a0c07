"""Hold the predictions and times of one fit of a learner."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class FitOutcome:
    """Predicted class codes (rows,) and probabilities (rows, all classes), with CPU seconds.

    `fit_seconds` and `predict_seconds` include preprocessing, as the learner would cost alone.
    `spent_seconds` is what this call really used: learners of one split share preprocessing.
    `probability_seconds` is None if the probabilities come with the labels, or not at all.
    """

    labels: np.ndarray
    probabilities: np.ndarray | None
    fit_seconds: float
    predict_seconds: float
    spent_seconds: float
    abstained: int = 0
    probability_seconds: float | None = None

    def answering_seconds(self, probabilities: bool) -> float:
        """Return the time taken to predict labels, or probabilities if those are asked for."""
        if probabilities and self.probability_seconds is not None:
            return self.probability_seconds
        return self.predict_seconds
