"""Stratified folds: the plain case of `Splits`, as one number per row."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from quintet import store
from quintet.errors import DatasetError


def stratified(labels: np.ndarray, folds: int, seed: int | list[int]) -> np.ndarray:
    """A fold number per row.

    Rows are shuffled, grouped by class and dealt out in turn, so fold sizes and each class's
    counts differ by at most one, however rare the class.
    """
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    dealt = shuffled[np.argsort(labels[shuffled], kind="stable")]
    assignment = np.empty(len(labels), np.int16)
    assignment[dealt] = np.arange(len(labels)) % folds
    return assignment


@dataclass(frozen=True)
class Folds:
    """Per row: its test fold, the label to learn and select from, and the label to score by.

    Labels are positions in `classes`. The two differ only where noise was injected.
    """

    fold: np.ndarray
    label: np.ndarray
    truth: np.ndarray
    classes: list[str]

    @property
    def count(self) -> int:
        return int(self.fold.max()) + 1

    def save(self, path: store.StrPath) -> None:
        columns = {"fold": self.fold, "label": self.label, "truth": self.truth}
        frame = pd.DataFrame({"row": np.arange(len(self.fold)), **columns})
        store.write_table(path, frame, classes=self.classes)

    @classmethod
    def load(cls, path: store.StrPath) -> "Folds":
        frame = store.read_table(path)
        fold, label, truth = (frame[name].to_numpy() for name in ("fold", "label", "truth"))
        return cls(fold, label, truth, frame.attrs["classes"])


def require_rows(name: str, rows: int, folds: int) -> None:
    if rows < max(folds, 6):
        raise DatasetError(
            f"{name}: has {rows} labelled rows, too few for {folds} folds. "
            "Add rows or lower `folds`."
        )


def split(name: str, labels: np.ndarray, classes: list[str], folds: int, seed: int) -> Folds:
    require_rows(name, len(labels), folds)
    return Folds(stratified(labels, folds, seed), labels, labels, classes)
