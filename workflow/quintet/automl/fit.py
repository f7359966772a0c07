"""Turn a finished race into a model with its estimate, for the command and the estimator."""

from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from quintet.automl.entrants import Entrants
from quintet.automl.final import RefitResult, Refitter
from quintet.automl.finalists import blend_settings
from quintet.automl.latency_profiler import LatencyProfiler
from quintet.automl.latest_rows import latest_rows_trial
from quintet.automl.race import run_race
from quintet.automl.record import RaceRecord
from quintet.automl.timed_trials import FitResources, TimedTrials
from quintet.data.dataset import Dataset
from quintet.ensemble.combination import Ensemble
from quintet.ensemble.procedure import SelectionResult
from quintet.settings import Settings


@dataclass(frozen=True)
class FitResult(RefitResult):
    """A refitted ensemble with its race. Learners are numbered as in `race.active_learners`."""

    settings: Settings
    race: RaceRecord

    @property
    def ensemble(self) -> Ensemble:
        return self.classifier.ensemble

    @property
    def weights(self) -> dict[str, float]:
        return self.ensemble.named_weights(self.race.active_learners)


def finish_fit(
    race: RaceRecord,
    result: SelectionResult,
    dataset: Dataset,
    settings: Settings,
    resources: FitResources,
    profiler: LatencyProfiler,
) -> FitResult:
    """Refit the ensemble that was chosen among the finalists, then score and time it."""
    settings = blend_settings(settings)
    with closing(TimedTrials(race, dataset, settings, resources)) as trials:
        refitter = Refitter(trials, settings, profiler)
        refit = refitter.model(result)
        ensemble, ordered_by = refit.classifier.ensemble, getattr(dataset.likely_time, "name", "")
        probabilities = refitter.predict_latest(
            [race.active_learners[i] for i in ensemble.learners]
        )
    positive = refit.scorecard.rule.positive
    latest = latest_rows_trial(race, probabilities, ensemble, str(ordered_by), positive)
    refit = replace(refit, scorecard=replace(refit.scorecard, latest=latest))
    untimed = [name for name in (*race.active_learners, *race.tried) if name not in race.latency]
    race.latency |= profiler.alone({name: race.first_members[name] for name in untimed}, trials.end)
    return FitResult(settings=settings, race=race, **vars(refit))


def fit_dataset(
    dataset: Dataset,
    entrants: Entrants,
    settings: Settings,
    resources: FitResources,
    labels: np.ndarray,
) -> FitResult:
    """Run all steps of a fit in one process. The model will answer with `labels`."""
    profiler = LatencyProfiler(dataset, labels)
    race = run_race(dataset, entrants, settings, resources, lambda: profiler)
    return finish_fit(
        race, race.finalists().choose(settings), dataset, settings, resources, profiler
    )
