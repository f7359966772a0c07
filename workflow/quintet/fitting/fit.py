"""From a data set to a fitted ensemble within a time budget, for the command and the estimator."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO

import numpy as np

from quintet.combiners.weighting import WEIGHTED_VOTE
from quintet.data.dataset import Dataset
from quintet.data.splits import Splits, roles_of
from quintet.ensemble import Ensemble, Prediction
from quintet.evidence import Evidence, positive_class
from quintet.fitting.course import lay_course
from quintet.fitting.crew import Crew, Journal
from quintet.fitting.honest import Blocks, blocks_of, cross_fitted
from quintet.fitting.progress import Progress
from quintet.fitting.race import Race
from quintet.fitting.repeats import Repeats, learn_repeats
from quintet.fitting.trials import Track
from quintet.learners.member import Member
from quintet.learners.spec import Learner
from quintet.model.classifier import EnsembleClassifier
from quintet.procedure import make_ensemble
from quintet.selection.choice import Selection
from quintet.settings import Settings

_FINISHING_SHARE = 0.04  # of the budget: for the estimate, the importances and saving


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
class Fit:
    """`evidence` and `ensemble` count the learners as `race.field` does.

    `prediction` and `single` are cross-fitted: of the ensemble, and of the best single learner.
    `rows` gives the number that each of the `members` learnt from.
    """

    settings: Settings
    race: Race
    evidence: Evidence
    blocks: Blocks
    selection: Selection
    ensemble: Ensemble
    members: dict[int, Member]
    rows: dict[int, int]
    prediction: Prediction
    single: Prediction
    repeats: Repeats | None

    def classifier(self, labels: np.ndarray) -> EnsembleClassifier:
        memory = self.repeats.memory if self.repeats else None
        return EnsembleClassifier(self.ensemble, self.members, labels, memory)

    @property
    def weights(self) -> dict[str, float]:
        """By member, the heaviest first."""
        pairs = zip(self.ensemble.members, self.ensemble.weights, strict=True)
        return {self.race.field[i]: weight for i, weight in sorted(pairs, key=lambda p: -p[1])}


def fit_dataset(
    dataset: Dataset, pools: Sequence[Sequence[Learner]], settings: Settings, means: Means
) -> Fit:
    """The first pool races. Learners of the others enter only if their family leads."""
    settings = replace(
        settings, model_selector="blend", model_combiner=WEIGHTED_VOTE, size=settings.max_members
    )
    codes, deadline = dataset.codes, means.started + settings.time_budget
    group, time = dataset.ties.get("group"), dataset.ties.get("time")
    rows = Splits(roles_of([], len(codes)), codes, codes, dataset.classes, group, time)
    positive = positive_class(settings.positive, codes, dataset.classes)
    course = lay_course(dataset.features, rows, settings.seed)
    track, journal = Track(dataset.features, course, settings.seed), Journal(means.journal)
    progress = Progress(means.stream, deadline, means.name)
    crew = Crew(track, means.workers, settings.memory_limit_mb, journal, progress.tick)
    end = deadline - _FINISHING_SHARE * settings.time_budget
    with closing(crew), closing(progress):
        race = Race(course, crew, settings, positive, end, progress.announce)
        race.run(pools[0], [learner for pool in pools[1:] for learner in pool])
        evidence, blocks = race.evidence(), blocks_of(course, race.depth, settings.seed)
        selection, ensemble = make_ensemble(evidence, settings)
        prediction = cross_fitted(evidence, blocks, settings)
        single = cross_fitted(evidence, blocks, replace(settings, model_selector="single"))
        final = race.final_members([race.field[i] for i in ensemble.members])
    members = {i: final[race.field[i]][0] for i in ensemble.members}
    learnt = {i: final[race.field[i]][1] for i in ensemble.members}
    repeats = None
    if course.copies and group is None:  # under `group`, a copy may be the same patient's
        tested = np.concatenate([test for _, test in course.splits[: race.depth]])
        given = prediction.probabilities
        repeats = learn_repeats(dataset.features, codes, tested, given, ensemble.threshold)
    chosen = selection, ensemble, members, learnt
    return Fit(settings, race, evidence, blocks, *chosen, prediction, single, repeats)
