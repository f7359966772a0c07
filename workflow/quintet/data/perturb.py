"""Damage a data set on purpose. A higher rate damages the same cells and more."""

from dataclasses import replace

import numpy as np

from quintet.data.dataset import Dataset
from quintet.data.splits.roles import Splits


def perturb(
    dataset: Dataset, folds: Splits, kind: str, rate: float, seed: int
) -> tuple[Dataset, Splits]:
    """Add label noise to the splits, or gaps to the features.

    `noise` changes labels that are learnt and selected from, but not those tested against.
    `missing` blanks feature cells at random, in training and test rows alike.
    """
    rng = np.random.default_rng(seed)
    if kind == "missing":
        blank = rng.random(dataset.features.shape) < rate
        return replace(dataset, features=dataset.features.mask(blank)), folds
    rows, classes = len(folds.label), len(folds.classes)
    shift = (rng.random(rows) < rate) * rng.integers(1, classes, rows)
    return dataset, replace(folds, label=((folds.label + shift) % classes).astype(np.int16))
