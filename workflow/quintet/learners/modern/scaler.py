"""Standardise numbers, tame gaps and outliers, and derive further columns for the learners."""

import numpy as np

from quintet.learners.modern.encoding import EncodedTable

# These were chosen by judgement. The two sizes trade precision against time and memory.
SAMPLE_ROWS = 20_000
CLIP = 3.0  # standardised values are squashed smoothly to within this bound
MAX_WHITENED = 300


class Scaler:
    """A transformer that standardises numbers and clips outliers. A gap is the median and a flag.

    `pieces` adds that many ramps per number, each rising between two of its quantiles, so that a
    linear layer can bend anywhere. `whiten` adds the numbers' principal components at equal
    variance, which brings out small differences between columns that move together.
    """

    def __init__(self, pieces: int = 0, whiten: bool = False) -> None:
        self.pieces, self.whiten = pieces, whiten

    def fit(self, table: EncodedTable) -> "Scaler":
        numbers = table.numbers[:: 1 + len(table.numbers) // SAMPLE_ROWS].astype(float)
        gaps = np.isnan(numbers)
        self.gappy = np.flatnonzero(gaps.any(axis=0))
        numbers[:, gaps.all(axis=0)] = 0
        self.centre = np.nanmedian(numbers, axis=0).astype(np.float32)
        numbers = np.where(gaps, 0, numbers - self.centre)
        low, high = np.quantile(numbers, [0.1, 0.9], axis=0)
        spread = np.where(high > low, (high - low) / 2.56, numbers.std(axis=0))
        spread = np.maximum(spread, numbers.std(axis=0) / 10)
        self.spread = np.where(spread > 1e-30, spread, 1).astype(np.float32)
        numbers /= self.spread
        self.least, self.most = np.quantile(numbers, [0, 1], axis=0).astype(np.float32)
        self._fit_ramps(numbers)
        self.rotation = np.zeros((numbers.shape[1], 0), np.float32)
        self.mean = numbers.mean(axis=0).astype(np.float32)
        if self.whiten and 1 < numbers.shape[1] <= MAX_WHITENED:
            variances, axes = np.linalg.eigh(np.cov(numbers.T))
            nonzero = variances > 1e-9 * max(variances[-1], 1)
            self.rotation = (axes[:, nonzero] / np.sqrt(variances[nonzero])).astype(np.float32)
        return self

    def _fit_ramps(self, numbers: np.ndarray) -> None:
        ramps = []
        if self.pieces:
            quantiles = np.quantile(numbers, np.linspace(0.005, 0.995, self.pieces + 1), axis=0)
            for column, values in enumerate(quantiles.astype(np.float32).T):
                knots = np.unique(values)
                if len(knots) > 2:
                    ramps += [(column, *ramp) for ramp in zip(knots, np.diff(knots), strict=False)]
        columns, self.starts, self.widths = np.array(ramps, np.float32).reshape(-1, 3).T
        self.ramped = columns.astype(int)

    def transform(self, table: EncodedTable, dtype: type = np.float32) -> np.ndarray:
        """Transform in blocks, so that a large table needs little more memory than the result."""
        first = self._transform_block(table[:SAMPLE_ROWS])
        inputs: np.ndarray = np.empty((len(table.numbers), first.shape[1]), dtype)
        inputs[:SAMPLE_ROWS] = first
        for start in range(SAMPLE_ROWS, len(inputs), SAMPLE_ROWS):
            rows = slice(start, start + SAMPLE_ROWS)
            inputs[rows] = self._transform_block(table[rows])
        return inputs

    def standardised(self, table: EncodedTable) -> np.ndarray:
        """Standardise and clip to the training range, lest one stray value swamp every sum."""
        with np.errstate(over="ignore"):
            scaled = ((table.numbers - self.centre) / self.spread).clip(self.least, self.most)
        return np.where(np.isnan(scaled), 0, scaled)

    def _transform_block(self, table: EncodedTable) -> np.ndarray:
        gaps, scaled = np.isnan(table.numbers), self.standardised(table)
        with np.errstate(over="ignore"):
            ramps = ((scaled[:, self.ramped] - self.starts) / self.widths).clip(0, 1) - 0.5
        blocks = [_soft_clip(scaled), _soft_clip((scaled - self.mean) @ self.rotation), ramps]
        return np.hstack([*blocks, gaps[:, self.gappy], table.indicators()], dtype=np.float32)


def _soft_clip(values: np.ndarray) -> np.ndarray:
    return values / np.sqrt(1 + (values / CLIP) ** 2)
