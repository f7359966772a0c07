"""Generate the checkerboard, and train populations of classifiers on bootstrap samples."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from quintet.data.columns.schema import TableSchema
from quintet.data.dataset import Dataset
from quintet.errors import DatasetError
from quintet.learners.learner import Learner, LearnerFailure
from quintet.learners.trainer import Trainer

_ATTEMPTS = 20  # chosen by judgement: enough to outlast bad luck, and a broken pool still stops


def draw_board(points: int, side: float, angle: Any, noise: float, seed: int) -> pd.DataFrame:
    """Draw points on the unit square, with their `clean` class and a `label` flipped by chance.

    `angle` is one number, or one for each point.
    """
    rng = np.random.default_rng(seed)
    x, y = rng.random((2, points))
    u, v = x * np.cos(angle) - y * np.sin(angle), x * np.sin(angle) + y * np.cos(angle)
    clean = (np.ceil(u / side) + np.floor(v / side)).astype(int) % 2
    return pd.DataFrame(
        {"x": x, "y": y, "clean": clean, "label": clean ^ (rng.random(points) < noise)}
    )


def board_dataset(points: pd.DataFrame) -> Dataset:
    features, target = points[["x", "y"]], points["label"].astype("str").astype("category")
    return Dataset(features, target, list(target.cat.categories), TableSchema.from_typed(features))


def partition(
    labels: np.ndarray, shares: list[float], rng: np.random.Generator
) -> list[np.ndarray]:
    """Split the rows into sets of the given shares, each with about the same mix of classes."""
    quantile = np.empty(len(labels))
    for label in np.unique(labels):
        rows = rng.permutation(np.flatnonzero(labels == label))
        quantile[rows] = (np.arange(len(rows)) + rng.random()) / len(rows)
    cuts = np.rint(np.cumsum(shares)[:-1] * len(labels)).astype(int)
    return [np.sort(part) for part in np.split(np.argsort(quantile, kind="stable"), cuts)]


@dataclass(frozen=True)
class Bootstrap:
    """A source of classifiers, each a random learner fitted on a sample of the training rows.

    A sample is `share` times as large as `train`.
    """

    trainer: Trainer
    learners: list[Learner]
    train: np.ndarray
    predict: np.ndarray
    share: float = 1.0

    def classifier(self, seed: list[int]) -> tuple[str, np.ndarray]:
        """Train a random learner, and return its name and labels. If it fails, draw another."""
        rng = np.random.default_rng(seed)
        for _ in range(_ATTEMPTS):
            learner = self.learners[rng.integers(len(self.learners))]
            sample = rng.choice(self.train, max(2, round(self.share * len(self.train))))
            try:
                return learner.name, self.trainer.run(learner, sample, self.predict).labels
            except LearnerFailure as failure:
                reason = f"{learner.name}: {failure.reason}"
                print(f"drawn again after {reason}")
        raise DatasetError(f"{_ATTEMPTS} classifiers in a row failed ({reason}). Check the pool.")
