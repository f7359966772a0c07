"""Fit any learner on any split of one data set, warmed up and within limits."""

from dataclasses import dataclass
from types import TracebackType

import numpy as np

from quintet.data.dataset import Dataset
from quintet.learners import scikit, weka
from quintet.learners.learner import Learner, LearnerFailure
from quintet.learners.outcome import FitOutcome
from quintet.learners.worker import Worker
from quintet.settings import Settings

# Both were chosen by judgement: a warm-up should be cheap, and a slow import should not fail it.
_WARM_UP_ROWS = 40
_START_UP_SECONDS = 120


@dataclass(frozen=True)
class TrainingLimits:
    """The time and memory that one fit may use, with the seed and the path to Weka."""

    seed: int
    time_limit: float = Settings.time_limit
    memory_limit_mb: int = Settings.memory_limit_mb
    weka_jar: str | None = Settings.weka_jar


def scikit_engine(dataset: Dataset, labels: np.ndarray, seed: int) -> scikit.ScikitEngine:
    classes, one_class_allowed = dataset.classes, bool(dataset.row_metadata)
    return scikit.ScikitEngine(
        dataset.features,
        labels,
        len(classes),
        seed,
        classes,
        dataset.weights,
        one_class_allowed,
        schema=dataset.schema,
    )


class Trainer:
    """A context manager that owns the worker process. `labels` are positions in the classes."""

    def __init__(self, dataset: Dataset, labels: np.ndarray, limits: TrainingLimits) -> None:
        self._dataset, self._labels, self._limits = dataset, labels, limits
        features, classes = dataset.plain_features, dataset.classes
        declared = list(dataset.target.cat.categories)
        self._engines: dict[str, scikit.ScikitEngine | weka.WekaEngine] = {
            "sklearn": scikit_engine(dataset, labels, limits.seed),
            "weka": weka.WekaEngine(features, labels, classes, declared, dataset.weights),
        }
        self._worker = Worker(self._handle, limits.memory_limit_mb)
        self._warm: set[str] = set()

    def __enter__(self) -> "Trainer":
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._worker.close()

    def _handle(self, learner: Learner, *split: np.ndarray) -> FitOutcome | None:
        """Run a learner on a split, in the worker. With no split, only load the learner's code."""
        if split:
            return self._engines[learner.engine].run(learner, *split)
        if learner.engine == "weka":
            weka.start(self._limits.weka_jar, max(64, self._limits.memory_limit_mb * 3 // 4))
        else:
            scikit.build(learner, 0)
        return None

    def warm_up(self, learner: Learner, train: np.ndarray) -> None:
        """Keep imports, start-up and compilation out of the learner's times."""
        if not self._worker.running:
            self._warm.clear()
        if learner.name in self._warm:
            return
        if reason := learner.refusal(len(self._labels), len(self._dataset.classes)):
            raise LearnerFailure("skipped", reason)
        self._worker.call(learner, seconds=_START_UP_SECONDS)
        sample = train[:: max(1, len(train) // _WARM_UP_ROWS)]
        try:
            self._worker.call(learner, sample, sample, seconds=self._limits.time_limit)
        except LearnerFailure:
            if not self._worker.running:  # a mere exception may be due to the tiny sample
                raise
        self._warm.add(learner.name)

    def warm_up_all(self, learners: list[Learner], train: np.ndarray) -> dict[str, LearnerFailure]:
        """Warm learners up together, which shares the sample's preprocessing; return failures."""
        failures = {}
        for learner in learners:
            try:
                self.warm_up(learner, train)
            except LearnerFailure as failure:
                failures[learner.name] = failure
        return failures

    def run(self, learner: Learner, train: np.ndarray, test: np.ndarray) -> FitOutcome:
        """Fit on `train` and predict `test`. Raises `LearnerFailure` with the reason if not."""
        self.warm_up(learner, train)
        outcome: FitOutcome = self._worker.call(
            learner, train, test, seconds=self._limits.time_limit
        )
        return outcome
