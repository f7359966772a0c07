"""From a chosen vote to a model: fitted on all rows, compiled, timed and within its limit."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from quintet.automl.latency_profiler import LatencyProfiler, over_the_limit
from quintet.automl.schedule import ALL_ROWS, LATEST
from quintet.automl.scorecard import Scorecard
from quintet.automl.timed_trials import TimedTrials
from quintet.automl.trial import Task, Trial, final_rounds
from quintet.ensemble.procedure import SelectionResult, make_ensemble
from quintet.ensemble.selectors.by_latency import LatencyBudget
from quintet.ensemble.selectors.choice import Selection
from quintet.model.classifier import EnsembleClassifier
from quintet.model.compiling.served import TimedEnsemble
from quintet.report.phrases import counted
from quintet.settings import Settings

_TIGHTER = 0.95  # at least, after a model was slower than its members' times promised
_LATEST_GRACE = 2.0  # seconds that the test on the latest rows may take beyond the budget


@dataclass(frozen=True)
class RefitResult:
    """An ensemble with its final members, as it is served.

    `rows` gives the number that each member learnt from. `shares` of the held-out rows were
    answered by each gate, and last by the vote.
    """

    selection: Selection
    classifier: EnsembleClassifier
    rows: dict[int, int]
    shares: list[float]
    served: TimedEnsemble
    scorecard: Scorecard


class Refitter:
    """Trains the chosen learners again."""

    def __init__(self, trials: TimedTrials, settings: Settings, profiler: LatencyProfiler) -> None:
        self._trials, self._record, self._settings = trials, trials.record, settings
        self._evidence, self._profiler = self._record.finalists().evidence(settings), profiler
        self._final: dict[str, Trial] = {}

    def _task(self, name: str, split: int, rows: int) -> Task:
        record = self._record
        rounds = final_rounds(record.trials[name], record.tested[: record.depth], rows)
        return Task(record.learners[name], split, rows, math.inf, rounds)

    def _train(self, names: Sequence[str]) -> None:
        """On all rows. Without the time for that, a learner keeps its trial on the first split."""
        record, trials = self._record, self._trials
        total, costs = len(record.schedule.rows.label), dict[str, float]()
        for name in names:
            self._final[name] = record.trials[name][0]
            if trials.remembers(self._task(name, ALL_ROWS, total)):
                costs[name] = 0
            elif trials.can_afford([*costs.values(), record.cost(name, total)], trials.left):
                costs[name] = record.cost(name, total)
        if count := sum(map(bool, costs.values())):
            trials.announce(f"fitting {counted(count, 'member')} on all {total:,} rows")
        longest_first = sorted(costs, key=costs.__getitem__, reverse=True)
        results = trials.run([self._task(name, ALL_ROWS, total) for name in longest_first])
        self._final |= {
            name: one
            for name, one in results.items()
            if isinstance(one, Trial) and not one.cut_short
        }

    def _served(self, made: SelectionResult, prices: LatencyBudget | None) -> RefitResult:
        names, ensemble = self._record.active_learners, made.ensemble
        self._train([names[i] for i in ensemble.learners if names[i] not in self._final])
        trials = {i: self._final[names[i]] for i in ensemble.learners}
        members = {i: trial.member for i, trial in trials.items() if trial.member}
        scorecard = Scorecard.of(self._record, self._settings, prices, ensemble.threshold)
        ensemble = ensemble.deciding_by(scorecard.decision)
        model = EnsembleClassifier(ensemble, members, self._profiler.labels)
        stages = ensemble.stages(self._evidence, len(self._evidence.truth))
        shares = (np.bincount(stages, minlength=len(ensemble.gates) + 1) / len(stages)).tolist()
        served = self._profiler.final(model, names, shares)
        rows = {i: trial.rows for i, trial in trials.items()}
        return RefitResult(made.selection, model, rows, shares, served, scorecard)

    def model(self, made: SelectionResult) -> RefitResult:
        """Of the vote that was `made`, or of a quicker one if that turns out over its limit."""
        settings = self._settings
        limit, prices = settings.latency_ms or np.inf, self._record.finalists().prices(settings)
        while (measured := (final := self._served(made, prices)).served.latency.one_row_ms) > limit:
            assert prices
            ensemble, alone = made.ensemble, prices.alone[:, 0]
            if prices.limit <= alone.min() or ensemble.learners == (alone.argmin(),):
                raise over_the_limit(
                    limit, self._record.active_learners[ensemble.members[0]], measured
                )
            reckoned = min(prices.limit, prices.of(replace(ensemble, gates=()))[0])
            prices = replace(prices, limit=reckoned * min(_TIGHTER, limit / measured))
            made = make_ensemble(self._evidence, settings, prices=prices)
        return final

    def on_latest(self, names: Sequence[str]) -> dict[str, np.ndarray]:
        """Their probabilities for the latest rows, from the earlier. Nothing unless all ran."""
        record, trials = self._record, self._trials
        if not record.schedule.latest:
            return {}
        rows, tasks = len(record.schedule.latest[0]), []
        for name in names:
            own = min(rows, record.trials[name][0].rows) if record.hurried else rows
            tasks.append(self._task(name, LATEST, own))
        if not all(map(trials.remembers, tasks)):
            trials.announce(f"testing {counted(len(names), 'member')} on the latest rows")
        results = trials.run(tasks, max(trials.end, time.monotonic() + _LATEST_GRACE)).items()
        given = {name: one.probabilities[0] for name, one in results if isinstance(one, Trial)}
        return given if len(given) == len(names) else {}
