"""From a data set to a fitted ensemble within a time budget, for the command and the estimator."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO

import numpy as np

from quintet.automl.choice import Choice, Chooser
from quintet.automl.executor import Executor, Journal
from quintet.automl.latency_profiler import LatencyProfiler
from quintet.automl.latest import Latest, tried_on_latest
from quintet.automl.nested_estimate import Blocks, blocks_of, cross_fitted
from quintet.automl.progress import Progress
from quintet.automl.race import Race
from quintet.automl.schedule import make_schedule
from quintet.automl.trials import TrialRunner
from quintet.data.columns.record import Columns
from quintet.data.dataset import Dataset
from quintet.data.positive import positive_class
from quintet.data.splits.roles import Splits, roles_of
from quintet.ensemble.combination import Ensemble, Prediction
from quintet.ensemble.combiners.weighting import WEIGHTED_VOTE
from quintet.ensemble.evidence import Evidence
from quintet.learners.spec import Learner
from quintet.settings import Settings

_FINISHING_SHARE = 0.04  # of the budget: for the estimate, the importances and saving
_COMPILING_SECONDS, _GATING_SECONDS = 2.0, 2.5


@dataclass(frozen=True)
class Means:
    """What a fit may use. `started` is when its budget began, by `time.monotonic`.

    With no `workers`, learners run in this process. `journal` is a folder for finished trials.
    """

    started: float
    workers: int = 0
    journal: Path | None = None
    stream: TextIO | None = None
    name: str = ""


@dataclass(frozen=True)
class Fit(Choice):
    """`evidence` and `ensemble` count the learners as `race.field` does.

    `prediction` and `single` are cross-fitted: of the ensemble, and of the best single learner.
    """

    settings: Settings
    race: Race
    evidence: Evidence
    blocks: Blocks
    prediction: Prediction
    single: Prediction
    latest: Latest | None

    @property
    def ensemble(self) -> Ensemble:
        return self.classifier.ensemble

    def weights_in(self, vote: Ensemble) -> dict[str, float]:
        """By member, the heaviest first."""
        pairs = zip(vote.members, vote.weights, strict=True)
        return {self.race.field[i]: weight for i, weight in sorted(pairs, key=lambda p: -p[1])}

    @property
    def weights(self) -> dict[str, float]:
        return self.weights_in(self.ensemble)


def for_blending(settings: Settings) -> Settings:
    """How a fit chooses among the learners that finish its race."""
    return replace(
        settings, model_selector="blend", model_combiner=WEIGHTED_VOTE, size=settings.max_members
    )


def fit_dataset(
    dataset: Dataset,
    pools: Sequence[Sequence[Learner]],
    settings: Settings,
    means: Means,
    columns: Columns,
    labels: np.ndarray,
) -> Fit:
    """The first pool races. Learners of the others enter only if their family leads.

    The model will read `columns`, and answer with `labels`, by class code.
    """
    settings = for_blending(settings)
    codes, deadline = dataset.codes, means.started + settings.time_budget
    group, time = dataset.ties.get("group"), dataset.ties.get("time")
    rows = Splits(roles_of([], len(codes)), codes, codes, dataset.classes, group, time)
    positive = positive_class(settings.positive, codes, dataset.classes)
    schedule = make_schedule(dataset.features, rows, settings.seed, dataset.likely_time)
    runner, journal = TrialRunner(dataset.features, schedule, settings.seed), Journal(means.journal)
    progress = Progress(means.stream, deadline, means.name)
    executor = Executor(runner, means.workers, settings.memory_limit_mb, journal, progress.tick)
    profiler = LatencyProfiler(columns, dataset.features, labels)
    end = deadline - _FINISHING_SHARE * settings.time_budget - _COMPILING_SECONDS
    end -= _GATING_SECONDS * (settings.prefer == "fast")
    with closing(executor), closing(progress):
        race = Race(schedule, executor, settings, positive, end, progress.announce, profiler.alone)
        race.run(pools[0], [learner for pool in pools[1:] for learner in pool])
        chooser = Chooser(race, settings, profiler, labels)
        choice, evidence = chooser.choose(), chooser.evidence
        ordered_by = str(getattr(dataset.likely_time, "name", ""))
        latest = tried_on_latest(race, choice.classifier.ensemble, ordered_by, positive)
        blocks = blocks_of(schedule, race.depth, settings.seed)
        prediction = cross_fitted(evidence, blocks, settings, chooser.prices)
        single = cross_fitted(evidence, blocks, replace(settings, model_selector="single"))
        race.price([name for name in (*race.field, *race.trials) if name not in race.latency], end)
    return Fit(
        settings=settings,
        race=race,
        evidence=evidence,
        blocks=blocks,
        prediction=prediction,
        single=single,
        latest=latest,
        **vars(choice),
    )
