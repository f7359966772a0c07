"""One fit of one learner in a race, and the held-out predictions that several add up to."""

import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from quintet.automl.schedule import ALL_ROWS, Schedule
from quintet.learners.member import Member
from quintet.learners.modern.base import GrowingClassifier, losses
from quintet.learners.scikit import ScikitEngine, build, plain_fit
from quintet.learners.spec import Learner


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


class TrialRunner:
    """Runs tasks on one table."""

    def __init__(self, features: pd.DataFrame, schedule: Schedule, seed: int) -> None:
        self._features, self._schedule, self._seed = features, schedule, seed
        rows = schedule.rows
        self._labels, self._classes = rows.label, len(rows.classes)
        self._engine = ScikitEngine(
            features, rows.label, self._classes, seed, rows.classes, one_class_allowed=True
        )

    def _traced(self, task: Task, train: np.ndarray, test: np.ndarray) -> Trial:
        """Grown until the test rows stop gaining."""
        deadline, traces = time.monotonic() + task.seconds, []
        truth = pd.Index(np.unique(self._labels[train])).get_indexer(self._labels[test])

        def trace(model: Any, inputs: Any, codes: np.ndarray) -> None:
            traces.append(model.trace(inputs, codes, self._features.iloc[test], truth, deadline))

        member = self._engine.member(task.learner, train, trace)
        traced = np.zeros((len(traces[0].rounds), len(test), self._classes), np.float32)
        traced[:, :, member.seen] = traces[0].probabilities
        return Trial(len(train), traced, traces[0].rounds, member, member.model.cut_short_)

    def _fitted(self, task: Task, train: np.ndarray, test: np.ndarray, grows: bool) -> Trial:
        deadline = time.monotonic() + task.seconds

        def grow(model: Any, inputs: Any, codes: np.ndarray) -> None:
            model.set_params(rounds=task.rounds).fit(inputs, codes, deadline)

        member = self._engine.member(task.learner, train, grow if grows else plain_fit)
        given = self._answers(member, test) if len(test) else np.empty((0, self._classes))
        cut_short = grows and member.model.cut_short_
        return Trial(len(train), given[None].astype(np.float32), [], member, cut_short)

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
                trial = self._fitted(task, train, test, grows)
            trial = replace(trial, fit_seconds=time.process_time() - cpu)
            if not np.isfinite(trial.probabilities).all():
                raise ValueError("it gave probabilities that are no numbers")
        kept = trial.member if task.split in (0, ALL_ROWS) else None
        return replace(trial, member=kept, seconds=time.monotonic() - began)


def _curves(parts: Sequence[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """Summed log loss (parts, checkpoints). A part that stopped early keeps its last value."""
    curves = [losses(probabilities, truth).sum(axis=1) for probabilities, truth in parts]
    longest = max(map(len, curves))
    return np.array([np.pad(curve, (0, longest - len(curve)), "edge") for curve in curves])


def held_out(trials: Sequence[Trial], truths: Sequence[np.ndarray]) -> np.ndarray:
    """A learner's probabilities for the test rows of its splits, one after another.

    Each split is read at the checkpoint that is best for the other splits, so that stopping early
    flatters no row. The halves of a lone split do that for each other.
    """
    parts = [(trial.probabilities, truth) for trial, truth in zip(trials, truths, strict=True)]
    if len(parts) == 1:
        (given, truth), half = parts[0], len(truths[0]) // 2
        parts = [(given[:, :half], truth[:half]), (given[:, half:], truth[half:])]
    curves = _curves(parts)
    best = (curves.sum(axis=0) - curves).argmin(axis=1)
    return np.vstack([p[min(at, len(p) - 1)] for (p, _), at in zip(parts, best, strict=True)])


def final_rounds(trials: Sequence[Trial], truths: Sequence[np.ndarray], rows: int) -> int | None:
    """The best number over all splits, raised for the rows that the final fit has in addition."""
    grown = [(trial, truth) for trial, truth in zip(trials, truths, strict=True) if trial.rounds]
    if not grown:
        return None
    curves = _curves([(trial.probabilities, truth) for trial, truth in grown])
    rounds = max((trial.rounds for trial, _ in grown), key=len)[curves.sum(axis=0).argmin()]
    return int(rounds * (rows / grown[0][0].rows) ** 0.5)
