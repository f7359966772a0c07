"""One data set's stored predictions, as evidence for selectors and combiners."""

from collections.abc import Mapping
from copy import copy
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from quintet import store
from quintet.data.folds import Folds
from quintet.errors import DatasetError, QuintetError
from quintet.evidence import Evidence
from quintet.learners.recording import PredictionFile
from quintet.measures.pairs import Pairs


class Stored:
    """`files` are those of `Layout.stored`. Without validation files, validation is pooled.

    The fits of the test part come first in `files["fits"]`; only they give times.
    A learner that failed on any fold is left out, so that every fold has the same pool.
    """

    def __init__(self, name: str, files: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
        self.name, self.metric = name, settings.get("metric", "accuracy")
        self._cost_time = settings.get("cost_time", "both")
        self.folds = Folds.load(files["folds"])
        self._test = [PredictionFile(path) for path in files["test"]]
        self._validation = [PredictionFile(path) for path in files.get("validation", [])]
        fits = [store.read_table(path) for path in files["fits"]]
        self.fits = pd.concat(fits[: len(self._test)], ignore_index=True)
        every = pd.concat(fits, ignore_index=True)
        self.failures = (
            every[every["status"] != "ok"].groupby("learner")[["status", "reason"]].first()
        )
        self.learners = [n for n in self.fits["learner"].unique() if n not in self.failures.index]

    def as_pooled(self) -> "Stored":
        pooled = copy(self)
        pooled._validation = []
        return pooled

    def require(self, size: int) -> None:
        if len(self.learners) < size:
            why = "; ".join(f"{n}: {reason}" for n, reason in self.failures["reason"][:3].items())
            raise DatasetError(
                f"{self.name}: only {len(self.learners)} usable learner(s), fewer than the "
                f"ensemble size of {size}{f' ({why})' if why else ''}. Add learners, lower `size` "
                "or set `on_failure: skip`."
            )

    def seconds(self, time: str) -> np.ndarray:
        """Each usable learner's median over folds of its "fit", "predict" or "both" time."""
        columns = [f"{part}_seconds" for part in ("fit", "predict") if time in (part, "both")]
        spent = self.fits[columns].sum(axis=1, skipna=False).groupby(self.fits["learner"])
        return np.asarray(spent.median()[self.learners])

    @cached_property
    def costs(self) -> np.ndarray | None:
        """What cost-aware selectors go by; None for given predictions without costs."""
        seconds = self.seconds(self._cost_time)
        return None if np.isnan(seconds).any() else seconds

    def _labels(self, files: list[PredictionFile], fold: int) -> np.ndarray:
        wanted = (
            (f, [n for n in f.learners if n in self.learners]) for f in files if fold in f.folds
        )
        labels = np.concatenate([file.labels(fold, names) for file, names in wanted if names])
        if len(labels) != len(self.learners):
            raise QuintetError(f"{files[0].path}: lacks fold {fold}. Delete it and run again.")
        return labels

    def _probabilities(self, files: list[PredictionFile], fold: int, i: int) -> np.ndarray | None:
        name = self.learners[i]
        file = next(file for file in files if fold in file.folds and name in file.learners)
        return file.probabilities(fold, name)

    def _evidence(self, labels: np.ndarray, truth: np.ndarray, load: Any, pairs: Any) -> Evidence:
        classes = len(self.folds.classes)
        return Evidence(labels, truth, classes, load, self.costs, self.metric, pairs)

    def test(self, fold: int) -> Evidence:
        return self._evidence(
            self._labels(self._test, fold),
            self.folds.truth[self.folds.fold == fold],
            lambda i: self._probabilities(self._test, fold, i),
            None,
        )

    @cached_property
    def out_of_fold(self) -> Evidence:
        """Every row as predicted when it was held out."""
        count = self.folds.count
        back = np.argsort(np.argsort(self.folds.fold, kind="stable"))

        def load(i: int) -> np.ndarray | None:
            blocks = [self._probabilities(self._test, fold, i) for fold in range(count)]
            given = [block for block in blocks if block is not None]
            return np.concatenate(given)[back] if len(given) == count else None

        labels = np.concatenate([self._labels(self._test, fold) for fold in range(count)], axis=1)
        return self._evidence(labels[:, back], self.folds.label, load, None)

    def validation(self, fold: int, pairs: Pairs | None = None) -> Evidence:
        """What an ensemble for this test fold is selected and stacked on."""
        rows = self.folds.fold != fold
        truth, own = self.folds.label[rows], self._validation
        if own:
            labels = self._labels(own, fold)
            return self._evidence(labels, truth, partial(self._probabilities, own, fold), pairs)
        pooled = self.out_of_fold
        labels = pooled.labels[:, rows]
        return self._evidence(labels, truth, lambda i: pooled.probabilities(i)[rows], pairs)
