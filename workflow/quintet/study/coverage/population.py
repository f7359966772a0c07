"""The checkerboard, and populations of classifiers trained on bootstrap samples."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from quintet.data.columns.schema import TableSchema
from quintet.data.dataset import Dataset
from quintet.errors import DatasetError
from quintet.learners.learner import Learner, LearnerFailure
from quintet.learners.trainer import Trainer

_ATTEMPTS = 20


def board(points: int, side: float, angle: Any, noise: float, seed: int) -> pd.DataFrame:
    """Points on the unit square with their `clean` class, and a `label` flipped by chance.

    `angle` is one number, or one for each point.
    """
    draw = np.random.default_rng(seed)
    x, y = draw.random((2, points))
    u, v = x * np.cos(angle) - y * np.sin(angle), x * np.sin(angle) + y * np.cos(angle)
    clean = (np.ceil(u / side) + np.floor(v / side)).astype(int) % 2
    return pd.DataFrame(
        {"x": x, "y": y, "clean": clean, "label": clean ^ (draw.random(points) < noise)}
    )


def board_dataset(points: pd.DataFrame) -> Dataset:
    features, target = points[["x", "y"]], points["label"].astype("str").astype("category")
    return Dataset(features, target, list(target.cat.categories), TableSchema.of_typed(features))


def partition(
    labels: np.ndarray, shares: list[float], draw: np.random.Generator
) -> list[np.ndarray]:
    """Disjoint sets of rows in the given shares, each with about the same mix of classes."""
    place = np.empty(len(labels))
    for label in np.unique(labels):
        rows = draw.permutation(np.flatnonzero(labels == label))
        place[rows] = (np.arange(len(rows)) + draw.random()) / len(rows)
    cuts = np.rint(np.cumsum(shares)[:-1] * len(labels)).astype(int)
    return [np.sort(part) for part in np.split(np.argsort(place, kind="stable"), cuts)]


@dataclass(frozen=True)
class Bootstrap:
    """Draws classifiers: a learner at random, on a sample of `share` times the training rows."""

    trainer: Trainer
    learners: list[Learner]
    train: np.ndarray
    predict: np.ndarray
    share: float = 1.0

    def classifier(self, seed: list[int]) -> tuple[str, np.ndarray]:
        """A learner's name and its labels. One that fails is replaced by another draw."""
        draw = np.random.default_rng(seed)
        for _ in range(_ATTEMPTS):
            learner = self.learners[draw.integers(len(self.learners))]
            sample = draw.choice(self.train, max(2, round(self.share * len(self.train))))
            try:
                return learner.name, self.trainer.run(learner, sample, self.predict).labels
            except LearnerFailure as failure:
                reason = f"{learner.name}: {failure.reason}"
                print(f"drawn again after {reason}")
        raise DatasetError(f"{_ATTEMPTS} classifiers in a row failed ({reason}). Check the pool.")
