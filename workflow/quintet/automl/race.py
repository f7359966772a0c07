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
from quintet.automl.latency_profiler import LatencyProfiler, over_the_limit, unbeaten
from quintet.automl.record import RaceRecord
from quintet.automl.schedule import make_schedule
from quintet.automl.standing import RaceStanding, crowded_out, hopeless, outgrown, standing
from quintet.automl.timed_trials import FitResources, TimedTrials, makespan
from quintet.automl.trial import Task, Trial
from quintet.data.dataset import Dataset
from quintet.data.splits.roles import Splits, roles_of
from quintet.ensemble.decision_rule import checked_rule
from quintet.errors import DatasetError
from quintet.learners.learner import Learner, LearnerFailure
from quintet.learners.monotone import can_obey, directions
from quintet.learners.scikit import build
from quintet.report.phrases import counted
from quintet.settings import Settings

NOT_TRIED = "not tried"
_SAMPLE_SHARE = 0.25  # of the time left, for one sample of all but the leaders
_FIRST_SHARE = 0.7  # for the first trial of every learner
_NEARLY_ALL = 0.9  # a model of this share of the rows needs no time set aside for a final fit
_QUICK = "quick"  # the family of later learners that start with the pool where speed counts
_CHALLENGERS, _SECONDS_PER_CHALLENGER = 8, 75  # so many at most, and one more for those seconds


class Race:
    """Fills the record of its `trials`. There is a `profiler` only where speed counts."""

    def __init__(
        self, trials: TimedTrials, settings: Settings, profiler: LatencyProfiler | None
    ) -> None:
        self._trials, self._settings, self._profiler = trials, settings, profiler
        self._record, self._schedule = trials.record, trials.record.schedule

    def _standing(self) -> RaceStanding:
        record = self._record
        evidence = record.finalists().evidence(self._settings)
        return standing(record.active_learners, evidence, self._settings.max_members)

    def _bargains(self, now: RaceStanding) -> set[str]:
        """Where speed counts, those that are quicker than all better ones stay in the race."""
        return unbeaten(now.loss, self._record.latency) if self._profiler else set()

    def _thin(self, now: RaceStanding, reasons: Mapping[str, str], status: str = "dropped") -> None:
        kept = self._bargains(now)
        self._record.drop({name: why for name, why in reasons.items() if name not in kept}, status)

    def _drop_the_slow(self, profiler: LatencyProfiler) -> None:
        record, limit = self._record, self._settings.latency_ms
        record.latency |= profiler.alone(
            {n: record.first_members[n] for n in record.active_learners}
        )
        times = {name: record.latency[name].one_row_ms for name in record.active_learners}
        if limit and times:
            if times[quickest := min(times, key=times.__getitem__)] > limit:
                raise over_the_limit(limit, quickest, times[quickest])
            slow = {name: own for name, own in times.items() if own > limit}
            record.drop({n: f"alone it takes {own:.3g} ms for one row" for n, own in slow.items()})

    def _reserve(self, now: RaceStanding, rows: int) -> float:
        """Seconds to set aside for the final fit, if the leaders reach `rows` before it."""
        total = len(self._schedule.rows.label)
        if rows >= _NEARLY_ALL * total and self._schedule.rows.time is None:
            return 0
        costs = [self._record.cost(name, total) for name, weight in now.weight.items() if weight]
        return makespan(costs * (2 if self._schedule.latest else 1), self._trials.workers)

    def _first_split(self, tasks: Sequence[Task], end: float | None = None) -> None:
        """A learner whose new trial failed, or was cut short and did worse, keeps its last one."""
        record, trials = self._record, self._trials
        for name, result in trials.as_they_end(tasks, end):
            before = record.trials.get(name)
            if isinstance(result, LearnerFailure):
                if not before:
                    record.out[name] = result.status, result.reason
            elif not (before and result.cut_short and trials.loss(before[0]) < trials.loss(result)):
                record.trials[name] = [result]
        if self._profiler:
            self._drop_the_slow(self._profiler)

    def _eligible(self, learners: Iterable[Learner]) -> list[Learner]:
        """The others are put on record with the reason."""
        record, rows, eligible = self._record, self._schedule.rows, []
        for learner in learners:
            record.learners[learner.name] = learner
            if reason := learner.refusal(len(rows.label), len(rows.classes)):
                record.out[learner.name] = "skipped", reason
            elif record.monotone and not can_obey(learner, build(learner, 0)):
                record.out[learner.name] = "skipped", "it cannot obey `monotone`"
            else:
                eligible.append(learner)
        return eligible

    def _start(self, pool: Sequence[Learner]) -> None:
        record, trials = self._record, self._trials
        learners, rows = self._eligible(pool), self._schedule.samples[0]
        trials.announce(f"trying {counted(len(learners), 'learner')} on {rows:,} rows")
        seconds = _FIRST_SHARE * trials.left
        each = seconds * min(1, 2 * trials.workers / max(1, len(learners)))
        self._first_split(
            [Task(one, 0, rows, each) for one in learners], time.monotonic() + seconds
        )
        if not record.active_learners:
            reasons = "; ".join(f"{name}: {reason}" for name, (_, reason) in record.out.items())
            raise DatasetError(f"no learner could be fitted ({reasons}).")

    def _grow(self, now: RaceStanding, rows: int) -> None:
        """A leader for each worker goes on if it possibly can, and others if they fit beside.

        One that grows in rounds can be stopped, so it needs only the time of its last trial twice.
        """
        record, trials = self._record, self._trials
        last, left = rows == self._schedule.samples[-1], trials.left
        seconds = max(left / 2, left - self._reserve(now, rows)) if last else _SAMPLE_SHARE * left
        costs: dict[str, float] = {}
        for name in (name for name in now.order if name not in record.out):
            cost, latest = record.cost(name, rows), record.trials[name][0]
            least = min(cost, 2 * latest.seconds) if latest.rounds else cost
            leads = len(costs) < trials.workers and least <= left
            if trials.can_afford([*costs.values(), cost], seconds) or leads:
                costs[name] = cost
        if costs:
            behind = [
                name
                for name in record.active_learners
                if name not in costs and not now.weight[name]
            ]
            self._thin(
                now, dict.fromkeys(behind, f"no time to try it on {rows:,} rows"), OUT_OF_TIME
            )
            trials.announce(f"trying {counted(len(costs), 'learner')} on {rows:,} rows")
            order = list(costs)
            if makespan(costs.values(), trials.workers) < seconds / 2:
                order.sort(key=costs.__getitem__, reverse=True)
            self._first_split([Task(record.learners[n], 0, rows, math.inf) for n in order])

    def _expected_cost(self, learner: Learner, rows: int) -> float:
        """Of one that has not run: twice that of its family so far, or else of all learners."""
        record = self._record
        kin = [name for name in record.trials if record.learners[name].family == learner.family]
        return 2 * median(record.cost(name, rows) for name in kin or record.trials)

    def _challenge(self, challengers: Sequence[Learner]) -> None:
        """Try them in order, as long as they and the leaders would have time for every split."""
        record, trials = self._record, self._trials
        rows, splits = self._schedule.samples[-1], len(self._schedule.splits)
        allowed = _CHALLENGERS + int(self._settings.time_budget // _SECONDS_PER_CHALLENGER)
        by_budget = "a longer `time_budget` would let it enter"
        record.drop({one.name: by_budget for one in challengers[allowed:]}, NOT_TRIED)
        waiting = list(challengers[:allowed])
        if len(self._schedule.samples) > 2:  # a large table has shown which families suit it
            beaten = {record.learners[name].family for name in record.tried}
            beaten -= {record.learners[name].family for name in record.active_learners}
            behind = [one.name for one in waiting if one.family in beaten]
            record.drop(dict.fromkeys(behind, "all others of its family were dropped"), NOT_TRIED)
            waiting = [learner for learner in waiting if learner.family not in beaten]
        while waiting:
            now, entering = self._standing(), []
            costs = [record.cost(n, rows) for n in record.active_learners if now.weight[n]] * (
                splits - 1
            )
            seconds = trials.left - self._reserve(now, rows)
            for learner in waiting:
                costs += [self._expected_cost(learner, rows)] * splits
                if makespan(costs, trials.workers) > seconds:
                    break
                entering.append(learner)
            if not entering:
                record.drop({one.name: by_budget for one in waiting}, NOT_TRIED)
                record.hurried = True
                return
            del waiting[: len(entering)]
            trials.announce(f"trying {counted(len(entering), 'more learner')}")
            self._first_split([Task(one, 0, rows, math.inf) for one in entering])

    def _next_split(self) -> bool:
        """Add a split if the leaders have time for it. Says whether that was done."""
        record, trials = self._record, self._trials
        now, split, whole = self._standing(), record.depth, self._schedule.samples[-1]
        available = len(self._schedule.splits[split][0])
        rows = {name: record.trials[name][0].rows for name in record.active_learners}
        rows = {
            name: available if own == whole else min(own, available) for name, own in rows.items()
        }
        costs = {name: record.cost(name, rows[name]) for name in rows}
        seconds = trials.left - self._reserve(now, whole)
        kept, share = self._bargains(now), seconds / (len(record.tested) - split)
        for name in reversed(now.order):  # the others only if they have time for every split
            spare = name in costs and not now.weight[name] and name not in kept
            if spare and not trials.can_afford(costs.values(), share):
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
        """With the trials that have finished. Says whether they are enough for a model."""
        record = self._record
        record.hurried = record.ended_early = True
        untried = [name for name in record.learners if name not in {*record.trials, *record.out}]
        record.drop(dict.fromkeys(untried, "the race was ended early"), OUT_OF_TIME)
        if self._profiler:
            self._drop_the_slow(self._profiler)
        return bool(record.active_learners)

    def run(self, entrants: Entrants) -> None:
        quick = [one for one in entrants.challengers if one.family == _QUICK]
        self._start([*entrants.starters, *(quick if self._profiler else [])])
        earlier: dict[str, float] = {}
        for rows in self._schedule.samples[1:]:
            now = self._standing()
            self._thin(now, outgrown(now, earlier))
            earlier = now.loss
            self._grow(now, rows)
        self._challenge(self._eligible(one for one in entrants.challengers if one not in quick))
        if self._profiler:  # a choice by speed tries every subset
            now = self._standing()
            self._thin(now, crowded_out(now, self._settings.max_members + 1))
        while self._record.depth < len(self._schedule.splits):
            now = self._standing()
            self._thin(now, hopeless(now))
            if not self._next_split():
                break


def run_race(
    dataset: Dataset,
    entrants: Entrants,
    settings: Settings,
    means: FitResources,
    profiler: Callable[[], LatencyProfiler],
) -> RaceRecord:
    """A `KeyboardInterrupt` ends the race early, once some learner has been fitted."""
    codes, group, time = (
        dataset.codes,
        dataset.row_metadata.get("group"),
        dataset.row_metadata.get("time"),
    )
    classes, weights = dataset.classes, dataset.weights
    rows = Splits(roles_of([], len(codes)), codes, codes, classes, group, time, weight=weights)
    positive = checked_rule(settings, rows).positive  # now, and not when the race is over
    monotone = directions(settings.monotone, dataset.features, len(classes), positive)
    settings = Settings.of(settings.for_race(settings.metric))
    schedule = make_schedule(dataset.features, rows, settings.seed, dataset.likely_time)
    record = RaceRecord(schedule, monotone=monotone)
    with closing(TimedTrials(record, dataset, settings, means)) as trials:
        race = Race(trials, settings, profiler() if settings.speed_counts else None)
        try:
            race.run(entrants)
        except KeyboardInterrupt:
            if not race.end_early():
                raise
    return record
