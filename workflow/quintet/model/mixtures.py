"""Ask a model about rows that take some columns from one row, and the rest from another."""

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from quintet.model.reference import Answerer

_CELLS_AT_ONCE = 2_000_000


def _joined(ours: pd.Series, theirs: pd.Series) -> pd.api.extensions.ExtensionArray:
    if isinstance(ours.dtype, pd.CategoricalDtype):
        return union_categoricals([theirs, ours], ignore_order=True).take(
            np.r_[len(theirs) : len(theirs) + len(ours), : len(theirs)]
        )
    return pd.concat([ours, theirs]).array


class RowMixtures:
    """Of the rows of two tables with the same columns, `ours` and `theirs`."""

    def __init__(self, answer: Answerer, ours: pd.DataFrame, theirs: pd.DataFrame) -> None:
        self._answer, self._offset = answer, len(ours)
        self._columns = {name: _joined(own, theirs[name]) for name, own in ours.items()}
        codes = np.column_stack([pd.factorize(own)[0] for own in self._columns.values()])
        self._ours, self._theirs = np.split(codes, [len(ours)])
        self.at_once = max(1, _CELLS_AT_ONCE // ours.shape[1])

    def differ(self, ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        """For pairs of rows, in which columns."""
        return np.asarray(self._ours[ours] != self._theirs[theirs])

    def probabilities(self, ours: np.ndarray, theirs: np.ndarray, kept: np.ndarray) -> np.ndarray:
        """For pairs of rows. `kept` (pairs, columns) says which cells are ours."""
        sources = np.where(kept.T, ours, self._offset + theirs)
        columns = zip(self._columns.items(), sources, strict=True)
        table = pd.DataFrame({name: own.take(rows) for (name, own), rows in columns}, copy=False)
        return self._answer(table)[1]
