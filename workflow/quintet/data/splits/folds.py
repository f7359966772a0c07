"""Assign rows to stratified folds."""

import numpy as np

from quintet.errors import DatasetError


def stratified_folds(labels: np.ndarray, folds: int, seed: int | list[int]) -> np.ndarray:
    """Give each row a fold number, with the classes spread evenly.

    Rows are shuffled, grouped by class and dealt out in turn, so fold sizes and each class's
    counts differ by at most one, however rare the class.
    """
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    order = shuffled[np.argsort(labels[shuffled], kind="stable")]
    assignment = np.empty(len(labels), np.int16)
    assignment[order] = np.arange(len(labels)) % folds
    return assignment


def require_rows(name: str, rows: int, folds: int) -> None:
    if rows < max(folds, 6):
        raise DatasetError(
            f"{name}: has {rows} labelled rows, too few for {folds} folds. "
            "Add rows or lower `folds`."
        )
