"""From a finished race to a model with its estimate, for the command and the estimator."""

from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from quintet.automl.entrants import Entrants
from quintet.automl.final import Final, FinalFits
from quintet.automl.finalists import for_blending
from quintet.automl.latency_profiler import LatencyProfiler
from quintet.automl.latest import tried_on_latest
from quintet.automl.race import run_race
from quintet.automl.record import RaceRecord
from quintet.automl.timed_trials import Means, TimedTrials
from quintet.data.dataset import Dataset
from quintet.ensemble.combination import Ensemble
from quintet.ensemble.procedure import Made
from quintet.settings import Settings


@dataclass(frozen=True)
class Fit(Final):
    """`ensemble` counts the learners as `race.field` does."""

    settings: Settings
    race: RaceRecord

    @property
    def ensemble(self) -> Ensemble:
        return self.classifier.ensemble

    @property
    def weights(self) -> dict[str, float]:
        return self.ensemble.named_weights(self.race.field)


def finish(
    race: RaceRecord,
    made: Made,
    dataset: Dataset,
    settings: Settings,
    means: Means,
    profiler: LatencyProfiler,
) -> Fit:
    """`made` is the choice among the race's finalists."""
    settings = for_blending(settings)
    with closing(TimedTrials(race, dataset, settings, means)) as trials:
        fits = FinalFits(trials, settings, profiler)
        final = fits.model(made)
        ensemble, ordered_by = final.classifier.ensemble, getattr(dataset.likely_time, "name", "")
        given = fits.on_latest([race.field[i] for i in ensemble.learners])
    latest = tried_on_latest(race, given, ensemble, str(ordered_by), final.scorecard.rule.positive)
    final = replace(final, scorecard=replace(final.scorecard, latest=latest))
    untimed = [name for name in (*race.field, *race.tried) if name not in race.latency]
    race.latency |= profiler.alone({name: race.first_members[name] for name in untimed}, trials.end)
    return Fit(settings=settings, race=race, **vars(final))


def fit_dataset(
    dataset: Dataset,
    entrants: Entrants,
    settings: Settings,
    means: Means,
    labels: np.ndarray,
) -> Fit:
    """Run all steps of a fit in one process. The model will answer with `labels`."""
    profiler = LatencyProfiler(dataset, labels)
    race = run_race(dataset, entrants, settings, means, lambda: profiler)
    return finish(race, race.finalists().choose(settings), dataset, settings, means, profiler)
