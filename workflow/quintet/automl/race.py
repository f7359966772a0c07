"""Try learners on growing samples and then on further splits, for as long as time allows.

Times decide only what does not fit. So with time to spare, one seed gives one result.
"""

import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from statistics import median

from quintet.automl.entrants import Entrants
from quintet.automl.executor import OUT_OF_TIME
from quintet.automl.latency_profiler import LatencyProfiler, latency_limit_error, pareto_front
from quintet.automl.record import RaceRecord
from quintet.automl.schedule import make_schedule
from quintet.automl.standing import (
    RaceStanding,
    harmful_learners,
    lagging_learners,
    rank_learners,
    surplus_learners,
)
from quintet.automl.timed_trials import FitResources, TimedTrials, makespan
from quintet.automl.trial import Task, Trial
from quintet.data.dataset import Dataset
from quintet.data.splits.roles import Splits, roles_of
from quintet.ensemble.decision_rule import build_decision_rule
from quintet.errors import DatasetError
from quintet.learners.learner import Learner, LearnerFailure
from quintet.learners.monotone import directions, supports_monotone
from quintet.learners.scikit import build
from quintet.report.phrases import counted
from quintet.settings import Settings

NOT_TRIED = "not tried"
_QUICK_FAMILY = "quick"  # the family of challengers that enter with the starters when speed counts
# These were chosen by judgement. They trade trying more learners against testing the leaders.
_SAMPLE_SHARE = 0.25  # of the time left, for one sample of all but the leaders
_FIRST_TRIALS_SHARE = 0.7  # for the first trial of every learner
_NO_REFIT_SHARE = 0.9  # a model of this share of the rows needs no time set aside for a final fit
_BASE_CHALLENGERS, _SECONDS_PER_CHALLENGER = 8, 75  # one more may enter per 75 s of budget


class Race:
    """A race in progress, which fills `trials.record`. It has a `profiler` only if speed counts."""

    def __init__(
        self, trials: TimedTrials, settings: Settings, profiler: LatencyProfiler | None
    ) -> None:
        self._trials, self._settings, self._profiler = trials, settings, profiler
        self._record, self._schedule = trials.record, trials.record.schedule

    def _standing(self) -> RaceStanding:
        record = self._record
        evidence = record.finalists().evidence(self._settings)
        return rank_learners(record.active_learners, evidence, self._settings.max_members)

    def _latency_front(self, standing: RaceStanding) -> set[str]:
        """Find the learners that are faster than all better ones, if speed counts."""
        return pareto_front(standing.loss, self._record.latency) if self._profiler else set()

    def _drop_unless_fast(
        self, standing: RaceStanding, reasons: Mapping[str, str], status: str = "dropped"
    ) -> None:
        front = self._latency_front(standing)
        self._record.drop({n: reason for n, reason in reasons.items() if n not in front}, status)

    def _drop_over_latency_limit(self, profiler: LatencyProfiler) -> None:
        record, limit = self._record, self._settings.latency_ms
        record.latency |= profiler.alone(
            {n: record.first_members[n] for n in record.active_learners}
        )
        times = {name: record.latency[name].one_row_ms for name in record.active_learners}
        if limit and times:
            if times[quickest := min(times, key=times.__getitem__)] > limit:
                raise latency_limit_error(limit, quickest, times[quickest])
            slow = {name: ms for name, ms in times.items() if ms > limit}
            record.drop({n: f"alone it takes {ms:.3g} ms for one row" for n, ms in slow.items()})

    def _refit_time(self, standing: RaceStanding, rows: int) -> float:
        """Estimate the time for the final fit and the latest rows, if the leaders reach `rows`."""
        total = len(self._schedule.rows.label)
        refits = rows < _NO_REFIT_SHARE * total or self._schedule.rows.time is not None
        costs = [self._record.cost(n, total) for n, weight in standing.weight.items() if weight]
        return makespan(costs * (refits + bool(self._schedule.latest)), self._trials.workers)

    def _run_first_split(self, tasks: Sequence[Task], end: float | None = None) -> None:
        """Record new trials, but keep the old if the new failed, or was cut short and worse."""
        record, trials = self._record, self._trials
        for name, result in trials.as_completed(tasks, end):
            prior = record.trials.get(name)
            if isinstance(result, LearnerFailure):
                if not prior:
                    record.out[name] = result.status, result.reason
            elif not (prior and result.cut_short and trials.loss(prior[0]) < trials.loss(result)):
                record.trials[name] = [result]
        if self._profiler:
            self._drop_over_latency_limit(self._profiler)

    def _admit(self, learners: Iterable[Learner]) -> list[Learner]:
        """Register learners and return those that may run. Record why the others may not."""
        record, rows, eligible = self._record, self._schedule.rows, []
        for learner in learners:
            record.learners[learner.name] = learner
            if reason := learner.refusal(len(rows.label), len(rows.classes)):
                record.out[learner.name] = "skipped", reason
            elif record.monotone and not supports_monotone(learner, build(learner, 0)):
                record.out[learner.name] = "skipped", "it cannot obey `monotone`"
            else:
                eligible.append(learner)
        return eligible

    def _run_starters(self, pool: Sequence[Learner]) -> None:
        record, trials = self._record, self._trials
        learners, rows = self._admit(pool), self._schedule.samples[0]
        trials.announce(f"trying {counted(len(learners), 'learner')} on {rows:,} rows")
        seconds = _FIRST_TRIALS_SHARE * trials.left
        seconds_each = seconds * min(1, 2 * trials.workers / max(1, len(learners)))
        tasks = [Task(learner, 0, rows, seconds_each) for learner in learners]
        self._run_first_split(tasks, time.monotonic() + seconds)
        if not record.active_learners:
            reasons = "; ".join(f"{name}: {reason}" for name, (_, reason) in record.out.items())
            raise DatasetError(f"no learner could be fitted ({reasons}).")

    def _run_larger_sample(self, standing: RaceStanding, rows: int) -> None:
        """Try the most promising learners on a larger sample.

        One leader per worker goes on if it possibly can, and others if there is time beside them. A
        learner that grows in rounds can be stopped, so it needs only twice its last trial's time.
        """
        record, trials = self._record, self._trials
        is_last, left = rows == self._schedule.samples[-1], trials.left
        seconds = (
            max(left / 2, left - self._refit_time(standing, rows))
            if is_last
            else _SAMPLE_SHARE * left
        )
        costs: dict[str, float] = {}
        for name in (name for name in standing.order if name not in record.out):
            cost, latest = record.cost(name, rows), record.trials[name][0]
            min_cost = min(cost, 2 * latest.seconds) if latest.rounds else cost
            leads = len(costs) < trials.workers and min_cost <= left
            if trials.can_afford([*costs.values(), cost], seconds) or leads:
                costs[name] = cost
        if costs:
            behind = [
                name
                for name in record.active_learners
                if name not in costs and not standing.weight[name]
            ]
            self._drop_unless_fast(
                standing, dict.fromkeys(behind, f"no time to try it on {rows:,} rows"), OUT_OF_TIME
            )
            trials.announce(f"trying {counted(len(costs), 'learner')} on {rows:,} rows")
            order = list(costs)
            if makespan(costs.values(), trials.workers) < seconds / 2:
                order.sort(key=costs.__getitem__, reverse=True)
            self._run_first_split([Task(record.learners[n], 0, rows, math.inf) for n in order])

    def _expected_cost(self, learner: Learner, rows: int) -> float:
        """Guess an untried learner's seconds: twice the median of its family, or else of all."""
        record = self._record
        relatives = [n for n in record.trials if record.learners[n].family == learner.family]
        return 2 * median(record.cost(name, rows) for name in relatives or record.trials)

    def _run_challengers(self, challengers: Sequence[Learner]) -> None:
        """Try challengers in order, while they and the leaders would have time for every split."""
        record, trials = self._record, self._trials
        rows, splits = self._schedule.samples[-1], len(self._schedule.splits)
        allowed = _BASE_CHALLENGERS + int(self._settings.time_budget // _SECONDS_PER_CHALLENGER)
        budget_reason = "a longer `time_budget` would let it enter"
        record.drop({learner.name: budget_reason for learner in challengers[allowed:]}, NOT_TRIED)
        waiting = list(challengers[:allowed])
        if len(self._schedule.samples) > 2:  # a large table has shown which families suit it
            beaten = {record.learners[name].family for name in record.tried}
            beaten -= {record.learners[name].family for name in record.active_learners}
            behind = [learner.name for learner in waiting if learner.family in beaten]
            record.drop(dict.fromkeys(behind, "all others of its family were dropped"), NOT_TRIED)
            waiting = [learner for learner in waiting if learner.family not in beaten]
        while waiting:
            standing, entering = self._standing(), []
            costs = [record.cost(n, rows) for n in record.active_learners if standing.weight[n]]
            costs *= splits - 1
            seconds = trials.left - self._refit_time(standing, rows)
            for learner in waiting:
                costs += [self._expected_cost(learner, rows)] * splits
                if makespan(costs, trials.workers) > seconds:
                    break
                entering.append(learner)
            if not entering:
                record.drop({learner.name: budget_reason for learner in waiting}, NOT_TRIED)
                record.hurried = True
                return
            del waiting[: len(entering)]
            trials.announce(f"trying {counted(len(entering), 'more learner')}")
            self._run_first_split([Task(learner, 0, rows, math.inf) for learner in entering])

    def _run_next_split(self) -> bool:
        """Run another split if the leaders have time for it, and return whether it was run."""
        record, trials = self._record, self._trials
        standing, split, full_size = self._standing(), record.depth, self._schedule.samples[-1]
        available = len(self._schedule.splits[split][0])
        rows = {name: record.trials[name][0].rows for name in record.active_learners}
        rows = {
            name: available if n == full_size else min(n, available) for name, n in rows.items()
        }
        costs = {name: record.cost(name, rows[name]) for name in rows}
        seconds = trials.left - self._refit_time(standing, full_size)
        front, share = self._latency_front(standing), seconds / (len(record.tested) - split)
        for name in reversed(standing.order):  # the others only if they have time for every split
            expendable = name in costs and not standing.weight[name] and name not in front
            if expendable and not trials.can_afford(costs.values(), share):
                del costs[name]
        if not trials.can_afford(costs.values(), seconds):
            return False
        trials.announce(
            f"testing {counted(len(costs), 'learner')} on split {split + 1} of {len(record.tested)}"
        )
        tasks = []
        for name in sorted(costs, key=costs.__getitem__, reverse=True):
            first = record.trials[name][0]
            allowed = first.seconds if first.cut_short else math.inf
            tasks.append(Task(record.learners[name], split, rows[name], allowed))
        results = trials.run(tasks)
        failed = {n: r for n, r in results.items() if isinstance(r, LearnerFailure)}
        if len(failed) == len(tasks) or any(f.status == OUT_OF_TIME for f in failed.values()):
            return False
        record.drop(dict.fromkeys(rows.keys() - costs, "only the leaders had time"), OUT_OF_TIME)
        for name, result in results.items():
            if isinstance(result, Trial):
                record.trials[name].append(result)
            else:
                record.out[name] = result.status, result.reason
        record.depth += 1
        return True

    def end_early(self) -> bool:
        """End the race with its finished trials, and return whether they suffice for a model."""
        record = self._record
        record.hurried = record.ended_early = True
        untried = [name for name in record.learners if name not in {*record.trials, *record.out}]
        record.drop(dict.fromkeys(untried, "the race was ended early"), OUT_OF_TIME)
        if self._profiler:
            self._drop_over_latency_limit(self._profiler)
        return bool(record.active_learners)

    def run(self, entrants: Entrants) -> None:
        quick = [learner for learner in entrants.challengers if learner.family == _QUICK_FAMILY]
        self._run_starters([*entrants.starters, *(quick if self._profiler else [])])
        earlier_loss: dict[str, float] = {}
        for rows in self._schedule.samples[1:]:
            standing = self._standing()
            self._drop_unless_fast(standing, lagging_learners(standing, earlier_loss))
            earlier_loss = standing.loss
            self._run_larger_sample(standing, rows)
        challengers = (learner for learner in entrants.challengers if learner not in quick)
        self._run_challengers(self._admit(challengers))
        if self._profiler:  # a choice by speed tries every subset
            standing = self._standing()
            self._drop_unless_fast(
                standing, surplus_learners(standing, self._settings.max_members + 1)
            )
        while self._record.depth < len(self._schedule.splits):
            standing = self._standing()
            self._drop_unless_fast(standing, harmful_learners(standing))
            if not self._run_next_split():
                break


def run_race(
    dataset: Dataset,
    entrants: Entrants,
    settings: Settings,
    resources: FitResources,
    profiler: Callable[[], LatencyProfiler],
) -> RaceRecord:
    """Race the entrants. A `KeyboardInterrupt` ends the race early, once a learner is fitted."""
    codes = dataset.codes
    group, time = dataset.row_metadata.get("group"), dataset.row_metadata.get("time")
    classes, weights = dataset.classes, dataset.weights
    rows = Splits(roles_of([], len(codes)), codes, codes, classes, group, time, weight=weights)
    positive = build_decision_rule(settings, rows).positive  # a bad rule fails before the race
    monotone = directions(settings.monotone, dataset.features, len(classes), positive)
    settings = Settings.of(settings.for_race(settings.metric))
    schedule = make_schedule(dataset.features, rows, settings.seed, dataset.likely_time)
    record = RaceRecord(schedule, monotone=monotone)
    with closing(TimedTrials(record, dataset, settings, resources)) as trials:
        race = Race(trials, settings, profiler() if settings.speed_matters else None)
        try:
            race.run(entrants)
        except KeyboardInterrupt:
            if not race.end_early():
                raise
    return record
