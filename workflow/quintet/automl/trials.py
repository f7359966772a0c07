"""One fit of one learner in a race, and the held-out predictions that several add up to."""

import time
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from quintet.automl.schedule import ALL_ROWS, Schedule
from quintet.data.dataset import Dataset
from quintet.learners.log_loss import losses
from quintet.learners.member import Member
from quintet.learners.modern.base import GrowingClassifier
from quintet.learners.scikit import ScikitEngine, build, plain_fit
from quintet.learners.spec import Learner, Supplied


@dataclass(frozen=True)
class Task:
    """Fit on the last `rows` of a split's training rows. Growing ends after `seconds`."""

    learner: Learner
    split: int
    rows: int
    seconds: float
    rounds: int | None = None

    @property
    def name(self) -> str:
        return f"{self.learner.name}-{self.split}-{self.rows}-{self.rounds}"


@dataclass(frozen=True)
class Trial:
    """`probabilities` (checkpoints, test rows, classes) are those after each number of `rounds`.

    A learner that does not grow has one checkpoint and no rounds. Only the first split and the
    final fit keep their `member`. `seconds` is wall time, and `fit_seconds` CPU time.
    """

    rows: int
    probabilities: np.ndarray
    rounds: list[int] = field(default_factory=list)
    member: Member | None = None
    cut_short: bool = False
    seconds: float = 0
    fit_seconds: float = 0


class Tested(NamedTuple):
    """The test rows of a split."""

    truth: np.ndarray
    weights: np.ndarray | None = None

    def part(self, rows: slice) -> "Tested":
        return Tested(self.truth[rows], None if self.weights is None else self.weights[rows])


class TrialRunner:
    """Runs tasks on one table."""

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

    def _traced(self, task: Task, train: np.ndarray, test: np.ndarray) -> Trial:
        """Grown until the test rows stop gaining."""
        deadline, traces = time.monotonic() + task.seconds, []
        truth = pd.Index(np.unique(self._labels[train])).get_indexer(self._labels[test])

        def trace(model: Any, inputs: Any, codes: np.ndarray, sample_weight: Any = None) -> None:
            unseen, weights = self._features.iloc[test], self._schedule.rows.weights_of(test)
            traces.append(
                model.trace(inputs, codes, unseen, truth, deadline, sample_weight, weights)
            )

        member = self._engine.member(task.learner, train, trace)
        traced = np.zeros((len(traces[0].rounds), len(test), self._classes), np.float32)
        traced[:, :, member.seen] = traces[0].probabilities
        return Trial(len(train), traced, traces[0].rounds, member, member.model.cut_short_)

    def _fitted(self, task: Task, train: np.ndarray, test: np.ndarray, grows: bool) -> Trial:
        deadline = time.monotonic() + task.seconds

        def grow(model: Any, inputs: Any, codes: np.ndarray, sample_weight: Any = None) -> None:
            model.set_params(rounds=task.rounds).fit(inputs, codes, sample_weight, deadline)

        member = self._engine.member(task.learner, train, grow if grows else plain_fit)
        given = self._answers(member, test) if len(test) else np.empty((0, self._classes))
        cut_short = grows and member.model.cut_short_
        return Trial(len(train), given[None].astype(np.float32), [], member, cut_short)

    def _as_it_can(self, task: Task, train: np.ndarray, test: np.ndarray, grows: bool) -> Trial:
        """A user's estimator that refuses the table's words or gaps gets it filled and encoded."""
        try:
            return self._fitted(task, train, test, grows)
        except Exception:  # each library has its own
            plain = self._features.select_dtypes("number").dropna().shape == self._features.shape
            if plain or not isinstance(task.learner, Supplied):
                raise
        encoded = replace(task, learner=replace(task.learner, input="scaled"))
        return self._fitted(encoded, train, test, grows)

    def _answers(self, member: Member, rows: np.ndarray) -> np.ndarray:
        return member.probabilities_or_labels(member.inputs(self._features.iloc[rows]))

    def __call__(self, task: Task) -> Trial:
        train, test = self._schedule.rows_of(task.split)
        train, model = train[-task.rows :], build(task.learner, self._seed)
        grows = isinstance(model, GrowingClassifier) and model.rounds is None
        grows &= task.learner.input == "raw" and len(np.unique(self._labels[train])) > 1
        began, cpu = time.monotonic(), time.process_time()
        with warnings.catch_warnings(action="ignore"):
            if grows and task.split >= 0:
                trial = self._traced(task, train, test)
            else:
                trial = self._as_it_can(task, train, test, grows)
            trial = replace(trial, fit_seconds=time.process_time() - cpu)
            if not np.isfinite(trial.probabilities).all():
                raise ValueError("it gave probabilities that are no numbers")
        kept = trial.member if task.split in (0, ALL_ROWS) else None
        return replace(trial, member=kept, seconds=time.monotonic() - began)


def _curves(parts: Sequence[tuple[np.ndarray, Tested]]) -> np.ndarray:
    """Summed log loss (parts, checkpoints). A part that stopped early keeps its last value."""
    curves = [losses(probabilities, *tested).sum(axis=1) for probabilities, tested in parts]
    longest = max(map(len, curves))
    return np.array([np.pad(curve, (0, longest - len(curve)), "edge") for curve in curves])


def held_out(trials: Sequence[Trial], tested: Sequence[Tested]) -> np.ndarray:
    """A learner's probabilities for the test rows of its splits, one after another.

    Each split is read at the checkpoint that is best for the other splits, so that stopping early
    flatters no row. The halves of a lone split do that for each other.
    """
    parts = [(trial.probabilities, rows) for trial, rows in zip(trials, tested, strict=True)]
    if len(parts) == 1:
        (given, rows), half = parts[0], len(tested[0].truth) // 2
        parts = [(given[:, own], rows.part(own)) for own in (slice(half), slice(half, None))]
    curves = _curves(parts)
    best = (curves.sum(axis=0) - curves).argmin(axis=1)
    return np.vstack([p[min(at, len(p) - 1)] for (p, _), at in zip(parts, best, strict=True)])


def final_rounds(trials: Sequence[Trial], tested: Sequence[Tested], rows: int) -> int | None:
    """The best number over all splits, raised for the rows that the final fit has in addition."""
    grown = [(trial, own) for trial, own in zip(trials, tested, strict=True) if trial.rounds]
    if not grown:
        return None
    curves = _curves([(trial.probabilities, own) for trial, own in grown])
    rounds = max((trial.rounds for trial, _ in grown), key=len)[curves.sum(axis=0).argmin()]
    return int(rounds * (rows / grown[0][0].rows) ** 0.5)
