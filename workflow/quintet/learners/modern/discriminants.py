"""Add weighted sums of a table's numbers as further columns for trees."""

import numpy as np
from scipy.linalg import eigh

from quintet.learners.modern.encoding import EncodedTable
from quintet.learners.modern.scaler import MAX_WHITENED, SAMPLE_ROWS, Scaler

# Both were chosen by judgement. Each added column gives trees a direction, and slows them.
_MAX_ROTATED, _MAX_DISCRIMINANTS = 12, 8


class DiscriminantFeatures:
    """Weighted sums of the numbers, which let a tree cut across its columns' axes.

    They are Fisher's discriminants, and with few columns also the principal components.
    """

    def fit(self, table: EncodedTable, labels: np.ndarray) -> "DiscriminantFeatures":
        sample = slice(None, None, 1 + len(labels) // SAMPLE_ROWS)
        self.scaler = Scaler().fit(table)
        numbers, labels = self.scaler.standardised(table[sample]).astype(float), labels[sample]
        rows, width = numbers.shape
        self.directions = np.zeros((width, 0), np.float32)
        if not 1 < width <= min(MAX_WHITENED, rows / 5):
            return self
        numbers -= numbers.mean(axis=0)
        covariance = numbers.T @ numbers / rows + 1e-6 * np.eye(width)
        members = labels == np.unique(labels)[:, None]
        between = members @ numbers / np.sqrt(members.sum(axis=1))[:, None]
        discriminants = eigh(between.T @ between, covariance)[1][:, ::-1]
        directions = [discriminants[:, : min(len(members) - 1, _MAX_DISCRIMINANTS)]]
        directions += [eigh(covariance)[1]] * (width <= _MAX_ROTATED)
        self.directions = np.hstack(directions, dtype=np.float32)
        return self

    def columns(self, table: EncodedTable) -> np.ndarray:
        """Project the rows in doubles, so that the order of summing moves none across a split."""
        return np.asarray(self.scaler.standardised(table) @ self.directions.astype(float))
