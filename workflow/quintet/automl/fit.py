"""From a finished race to a model with its estimate, for the command and the estimator."""

from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from quintet.automl.entrants import Entrants
from quintet.automl.final import RefitResult, Refitter
from quintet.automl.finalists import for_blending
from quintet.automl.latency_profiler import LatencyProfiler
from quintet.automl.latest_rows import tried_on_latest
from quintet.automl.race import run_race
from quintet.automl.record import RaceRecord
from quintet.automl.timed_trials import FitResources, TimedTrials
from quintet.data.dataset import Dataset
from quintet.ensemble.combination import Ensemble
from quintet.ensemble.procedure import SelectionResult
from quintet.settings import Settings


@dataclass(frozen=True)
class FitResult(RefitResult):
    """`ensemble` counts the learners as `race.field` does."""

    settings: Settings
    race: RaceRecord

    @property
    def ensemble(self) -> Ensemble:
        return self.classifier.ensemble

    @property
    def weights(self) -> dict[str, float]:
        return self.ensemble.named_weights(self.race.active_learners)


def finish(
    race: RaceRecord,
    made: SelectionResult,
    dataset: Dataset,
    settings: Settings,
    means: FitResources,
    profiler: LatencyProfiler,
) -> FitResult:
    """`made` is the choice among the race's finalists."""
    settings = for_blending(settings)
    with closing(TimedTrials(race, dataset, settings, means)) as trials:
        fits = Refitter(trials, settings, profiler)
        final = fits.model(made)
        ensemble, ordered_by = final.classifier.ensemble, getattr(dataset.likely_time, "name", "")
        given = fits.on_latest([race.active_learners[i] for i in ensemble.learners])
    latest = tried_on_latest(race, given, ensemble, str(ordered_by), final.scorecard.rule.positive)
    final = replace(final, scorecard=replace(final.scorecard, latest=latest))
    untimed = [name for name in (*race.active_learners, *race.tried) if name not in race.latency]
    race.latency |= profiler.alone({name: race.first_members[name] for name in untimed}, trials.end)
    return FitResult(settings=settings, race=race, **vars(final))


def fit_dataset(
    dataset: Dataset,
    entrants: Entrants,
    settings: Settings,
    means: FitResources,
    labels: np.ndarray,
) -> FitResult:
    """Run all steps of a fit in one process. The model will answer with `labels`."""
    profiler = LatencyProfiler(dataset, labels)
    race = run_race(dataset, entrants, settings, means, lambda: profiler)
    return finish(race, race.finalists().choose(settings), dataset, settings, means, profiler)
