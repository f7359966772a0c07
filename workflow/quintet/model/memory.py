"""The labels of the training rows, for tables in which new rows repeat old ones."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from quintet.portable import Portable

STEPS = 2.0**26  # of a column's largest value: numbers that are closer than one count as equal
FARTHEST, GAP = 2 * STEPS, 3 * STEPS


@dataclass(frozen=True, eq=False)
class RowKeys(Portable):
    """A whole number for each row, by arithmetic that any runtime repeats exactly.

    `scales` has the numeric columns and `values` the others. `factors` has one for each, in that
    order, and sums wrap around.
    """

    scales: dict[str, float]
    values: dict[str, list[str]]
    factors: np.ndarray

    @classmethod
    def of(cls, features: pd.DataFrame) -> "RowKeys":
        numbers = features.select_dtypes(float)
        powers = np.frexp(numbers.abs().max().fillna(1).clip(1e-30).to_numpy(float))[1]
        words = features.drop(columns=numbers.columns)
        return cls(
            dict(zip(numbers, np.ldexp(STEPS, -powers).tolist(), strict=True)),
            {name: list(column.dropna().unique()) for name, column in words.items()},
            2 * np.random.default_rng(0).integers(2**61, size=features.shape[1]) + 1,
        )

    def codes(self, name: str, column: pd.Series) -> np.ndarray:
        """-1 for a value that training did not have, and -2 for a gap."""
        found = pd.Index(self.values[name], object).get_indexer(column.astype(object))
        return np.where(column.isna(), -2, found)

    def __call__(self, features: pd.DataFrame) -> np.ndarray:
        with np.errstate(over="ignore"):
            scaled = features[list(self.scales)].to_numpy(float) * list(self.scales.values())
        steps = np.where(np.isnan(scaled), GAP, scaled.clip(-FARTHEST, FARTHEST).round())
        codes = (self.codes(name, features[name]) for name in self.values)
        return np.asarray(np.column_stack([steps, *codes]).astype(np.int64) @ self.factors)


def recalled(probabilities: np.ndarray, counts: np.ndarray, prior_rows: float) -> np.ndarray:
    """The mean of the labels seen, with the probabilities counting as `prior_rows` more."""
    return (counts + prior_rows * probabilities) / (counts.sum(axis=1, keepdims=True) + prior_rows)


@dataclass(frozen=True, eq=False)
class Memory(Portable):
    """`counts` (keys, classes) are the labels of the rows with each of the sorted `keys`."""

    key_of: RowKeys
    keys: np.ndarray
    counts: np.ndarray
    prior_rows: float

    def __call__(self, features: pd.DataFrame, probabilities: np.ndarray) -> np.ndarray:
        keys = self.key_of(features)
        places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        counts = self.counts[places] * (self.keys[places] == keys)[:, None]
        return recalled(probabilities, counts, self.prior_rows)
