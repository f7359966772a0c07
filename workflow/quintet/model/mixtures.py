"""Ask a model about rows that take some columns from one row, and the rest from another."""

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from quintet.model.reference import Answerer

_CELLS_AT_ONCE = 2_000_000  # trades memory against the number of calls; chosen by judgement


def _concatenate(ours: pd.Series, theirs: pd.Series) -> pd.api.extensions.ExtensionArray:
    if isinstance(ours.dtype, pd.CategoricalDtype):
        return union_categoricals([theirs, ours], ignore_order=True).take(
            np.r_[len(theirs) : len(theirs) + len(ours), : len(theirs)]
        )
    return pd.concat([ours, theirs]).array


class RowMixtures:
    """Two tables with the same columns, `ours` and `theirs`, whose rows can be mixed."""

    def __init__(self, answer: Answerer, ours: pd.DataFrame, theirs: pd.DataFrame) -> None:
        self._answer, self._offset = answer, len(ours)
        self._columns = {name: _concatenate(column, theirs[name]) for name, column in ours.items()}
        codes = np.column_stack([pd.factorize(column)[0] for column in self._columns.values()])
        self._ours, self._theirs = np.split(codes, [len(ours)])
        self.at_once = max(1, _CELLS_AT_ONCE // ours.shape[1])

    def differ(self, ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        """Mark the columns in which each pair of rows differs."""
        return np.asarray(self._ours[ours] != self._theirs[theirs])

    def probabilities(
        self, ours: np.ndarray, theirs: np.ndarray, from_ours: np.ndarray
    ) -> np.ndarray:
        """Predict a mixture of each pair of rows. `from_ours` has the shape (pairs, columns)."""
        sources = np.where(from_ours.T, ours, self._offset + theirs)
        columns = zip(self._columns.items(), sources, strict=True)
        table = pd.DataFrame(
            {name: column.take(rows) for (name, column), rows in columns}, copy=False
        )
        return self._answer(table)[1]
