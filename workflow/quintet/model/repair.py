"""Measure what a shift does to a model's decisions, by undoing it in a sample of the rows."""

import numpy as np
import pandas as pd

from quintet.data.columns.words import RARE
from quintet.model.model import Model
from quintet.model.reference import Reference


def undo_shift(reference: Reference, column: pd.Series) -> pd.Series:
    """Give a column its spread of training again, by changing as few rows as possible.

    Rows leave the bins that have too many for those that have too few, in the order of the bins.
    """
    bins, counts = reference.bins(column.name), reference.counts(column.name)
    codes = bins.codes(column)
    wanted = np.diff(np.rint(np.r_[0, counts.cumsum()] / counts.sum() * len(codes))).astype(int)
    place_in_bin = pd.Series(codes).groupby(codes).cumcount().to_numpy()
    leaving = np.flatnonzero(place_in_bin >= wanted[codes])
    leaving = leaving[np.argsort(codes[leaving], kind="stable")]
    arriving = np.repeat(np.arange(len(wanted)), (wanted - bins.counts(codes)).clip(0))
    cells = column.to_numpy(float if bins.ordered else object, copy=True)
    cells[leaving] = np.array([*bins.values, np.nan if bins.ordered else RARE, np.nan], object)[
        arriving
    ]
    return pd.Series(cells, column.index, float if bins.ordered else "category")


def with_background_cells(reference: Reference, column: pd.Series, share: float) -> pd.Series:
    """Give a share of the rows cells like those of training, if a shift cannot be undone."""
    cells, count = column.to_numpy(object, copy=True), round(min(1, share) * len(column))
    cells[:count] = np.resize(reference.background[column.name].to_numpy(object), count)
    return pd.Series(cells, column.index, float if column.dtype == float else "category")


def decision_change(model: Model, rows: pd.DataFrame, repaired: pd.DataFrame) -> float:
    """Compute the share of the decisions at stake that differ between two versions of some rows.

    A row is at stake if either version gets another answer than the usual one, so a rare class
    counts in full. The same is done for the probabilities, and the larger share is returned.
    """
    (labels, now), (repaired_labels, before) = model.answer(rows), model.answer(repaired)
    usual = before.sum(axis=0).argmax()
    at_stake = (labels != model.classes_[usual]) | (repaired_labels != model.classes_[usual])
    by_answers = (labels != repaired_labels).sum() / max(1, at_stake.sum())
    probability_at_stake = (1 - np.minimum(now[:, usual], before[:, usual])).sum()
    return float(max(by_answers, np.abs(now - before).sum() / 2 / (probability_at_stake or 1)))
