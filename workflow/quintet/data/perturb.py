"""Damage a data set on purpose. A higher rate damages the same cells and more."""

from dataclasses import replace

import numpy as np

from quintet.data.dataset import Dataset
from quintet.data.splits.roles import Splits


def perturb(
    dataset: Dataset, folds: Splits, kind: str, rate: float, seed: int
) -> tuple[Dataset, Splits]:
    """`noise` changes labels that are learnt and selected from, but not those tested against.

    `missing` blanks feature cells at random, in training and test rows alike.
    """
    draw = np.random.default_rng(seed)
    if kind == "missing":
        blank = draw.random(dataset.features.shape) < rate
        return replace(dataset, features=dataset.features.mask(blank)), folds
    rows, classes = len(folds.label), len(folds.classes)
    shift = (draw.random(rows) < rate) * draw.integers(1, classes, rows)
    return dataset, replace(folds, label=((folds.label + shift) % classes).astype(np.int16))
