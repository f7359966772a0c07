"""Fit one learner on one split of a race."""

import time
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from quintet.automl.schedule import ALL_ROWS, Schedule
from quintet.automl.trial import Task, Trial
from quintet.data.dataset import Dataset
from quintet.learners.learner import SuppliedLearner
from quintet.learners.member import Member
from quintet.learners.modern.base import GrowingClassifier
from quintet.learners.scikit import ScikitEngine, build, plain_fit


class TrialRunner:
    def __init__(
        self, dataset: Dataset, schedule: Schedule, seed: int, monotone: Mapping[str, int]
    ) -> None:
        self._features, self._schedule, self._seed = dataset.features, schedule, seed
        rows = schedule.rows
        self._labels, self._classes = rows.label, len(rows.classes)
        self._engine = ScikitEngine(
            dataset.features,
            rows.label,
            self._classes,
            seed,
            rows.classes,
            rows.weight,
            one_class_allowed=True,
            monotone=monotone,
            schema=dataset.schema,
        )

    def _fit_with_early_stopping(self, task: Task, train: np.ndarray, test: np.ndarray) -> Trial:
        deadline, traces = time.monotonic() + task.seconds, []
        truth = pd.Index(np.unique(self._labels[train])).get_indexer(self._labels[test])

        def trace(model: Any, inputs: Any, codes: np.ndarray, sample_weight: Any = None) -> None:
            held_out, weights = self._features.iloc[test], self._schedule.rows.weights_of(test)
            traces.append(
                model.trace(inputs, codes, held_out, truth, deadline, sample_weight, weights)
            )

        member = self._engine.member(task.learner, train, trace)
        probabilities = np.zeros((len(traces[0].rounds), len(test), self._classes), np.float32)
        probabilities[:, :, member.seen] = traces[0].probabilities
        return Trial(len(train), probabilities, traces[0].rounds, member, member.model.cut_short_)

    def _fit(self, task: Task, train: np.ndarray, test: np.ndarray, grows: bool) -> Trial:
        deadline = time.monotonic() + task.seconds

        def grow(model: Any, inputs: Any, codes: np.ndarray, sample_weight: Any = None) -> None:
            model.set_params(rounds=task.rounds).fit(inputs, codes, sample_weight, deadline)

        member = self._engine.member(task.learner, train, grow if grows else plain_fit)
        probabilities = self._predict(member, test) if len(test) else np.empty((0, self._classes))
        cut_short = grows and member.model.cut_short_
        return Trial(len(train), probabilities[None].astype(np.float32), [], member, cut_short)

    def _fit_with_fallback(
        self, task: Task, train: np.ndarray, test: np.ndarray, grows: bool
    ) -> Trial:
        """Fit a learner. If a user's estimator refuses text or gaps, impute, encode and retry."""
        try:
            return self._fit(task, train, test, grows)
        except Exception:  # each library raises its own type
            clean = self._features.select_dtypes("number").dropna().shape == self._features.shape
            if clean or not isinstance(task.learner, SuppliedLearner):
                raise
        encoded = replace(task, learner=replace(task.learner, input="scaled"))
        return self._fit(encoded, train, test, grows)

    def _predict(self, member: Member, rows: np.ndarray) -> np.ndarray:
        return member.probabilities_or_labels(member.inputs(self._features.iloc[rows]))

    def __call__(self, task: Task) -> Trial:
        train, test = self._schedule.rows_of(task.split)
        train, model = train[-task.rows :], build(task.learner, self._seed)
        grows = isinstance(model, GrowingClassifier) and model.rounds is None
        grows &= task.learner.input == "raw" and len(np.unique(self._labels[train])) > 1
        began, cpu = time.monotonic(), time.process_time()
        with warnings.catch_warnings(action="ignore"):
            if grows and task.split >= 0:
                trial = self._fit_with_early_stopping(task, train, test)
            else:
                trial = self._fit_with_fallback(task, train, test, grows)
            trial = replace(trial, fit_seconds=time.process_time() - cpu)
            if not np.isfinite(trial.probabilities).all():
                raise ValueError("it gave probabilities that are no numbers")
        member = trial.member if task.split in (0, ALL_ROWS) else None
        return replace(trial, member=member, seconds=time.monotonic() - began)
