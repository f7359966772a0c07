"""Try learners on growing samples and then on further splits, for as long as time allows.

Times decide only what does not fit. So with time to spare, one seed gives one result.
"""

import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from quintet.automl.executor import OUT_OF_TIME, Executor
from quintet.automl.latency_profiler import over_the_limit, unbeaten
from quintet.automl.schedule import ALL_ROWS, LATEST, Schedule
from quintet.automl.standing import Standing, crowded_out, hopeless, outgrown, standing
from quintet.automl.trials import Task, Trial, final_rounds, held_out
from quintet.ensemble.evidence import Evidence
from quintet.errors import DatasetError
from quintet.learners.member import Member
from quintet.learners.modern.base import losses
from quintet.learners.spec import Learner, LearnerFailure
from quintet.model.serving.latency import Latency
from quintet.settings import Settings

_HELD_OUT_COST = 0.2  # of a held-out row, against a training row
_SAMPLE_SHARE = 0.25  # of the time left, for one sample of all but the leaders
_FIRST_SHARE = 0.7  # for the first trial of every learner
_NEARLY_ALL = 0.9  # a model of this share of the rows needs no time set aside for a final fit
_LATEST_GRACE = 2.0  # seconds that the test on the latest rows may take beyond the budget
_FINALISTS = 6
_QUICK = "quick"  # the family of variants that start with the pool where speed counts
_SECONDS_PER_VARIANT = 200  # of the budget


def makespan(seconds: Iterable[float], workers: int) -> float:
    """How long these take if the longest start first."""
    loads = [0.0] * workers
    for length in sorted(seconds, reverse=True):
        loads[loads.index(min(loads))] += length
    return max(loads)


def evidence_from(
    given: list[np.ndarray],
    truth: np.ndarray,
    classes: int,
    settings: Settings,
    positive: int | None,
) -> Evidence:
    """From each learner's held-out probabilities."""
    return Evidence(
        np.array([probabilities.argmax(axis=1) for probabilities in given]),
        truth,
        classes,
        given.__getitem__,
        metric=settings.metric,
        positive=positive,
        fit_threshold=settings.fit_threshold,
    )


class Race:
    """`field` names the learners still in it, which all have a trial on the first `depth` splits.

    `out` gives each other learner's status and reason, and `log` has a row for every task.
    `latency` has what `price` measured of each learner alone.
    """

    def __init__(
        self,
        schedule: Schedule,
        executor: Executor,
        settings: Settings,
        positive: int | None,
        end: float,
        announce: Callable[[str], None],
        price: Callable[[Mapping[str, Member], float], dict[str, Latency]],
    ) -> None:
        self.schedule, self._executor, self._settings = schedule, executor, settings
        self._positive, self._end, self._announce = positive, end, announce
        self.learners: dict[str, Learner] = {}
        self.trials: dict[str, list[Trial]] = {}
        self.out: dict[str, tuple[str, str]] = {}
        self.log: list[dict[str, Any]] = []
        self._price, self._thrifty = price, settings.prefer == "fast" or bool(settings.latency_ms)
        self.latency: dict[str, Latency] = {}
        self.depth, self.hurried = 1, False
        self.truths = [schedule.rows.label[test] for _, test in schedule.splits]

    @property
    def field(self) -> list[str]:
        return [name for name in self.learners if name in self.trials and name not in self.out]

    @property
    def _left(self) -> float:
        return self._end - time.monotonic()

    def held_out(self, name: str) -> np.ndarray:
        trials = self.trials[name][: self.depth]
        return held_out(trials, self.truths[: len(trials)])

    def evidence(self) -> Evidence:
        """Of the field, on the test rows of the splits so far."""
        given = [self.held_out(name) for name in self.field]
        truth, classes = np.concatenate(self.truths[: self.depth]), len(self.schedule.rows.classes)
        return evidence_from(given, truth, classes, self._settings, self._positive)

    def _standing(self) -> Standing:
        return standing(self.field, self.evidence(), self._settings.max_members)

    def _drop(self, reasons: Mapping[str, str], status: str = "dropped") -> None:
        self.out |= {name: (status, reason) for name, reason in reasons.items()}

    def _bargains(self, now: Standing) -> set[str]:
        """Where speed counts, those that are quicker than all better ones stay in the race."""
        return unbeaten(now.loss, self.latency) if self._thrifty else set()

    def _thin(self, now: Standing, reasons: Mapping[str, str], status: str = "dropped") -> None:
        kept = self._bargains(now)
        self._drop({name: why for name, why in reasons.items() if name not in kept}, status)

    def price(self, names: Iterable[str], end: float = math.inf) -> None:
        """Time them side by side, as they were fitted in the first split, until `end`."""
        members = {name: member for name in names if (member := self.trials[name][0].member)}
        self.latency |= self._price(members, end)

    def _drop_the_slow(self) -> None:
        self.price(self.field)
        limit, times = (
            self._settings.latency_ms,
            {n: self.latency[n].one_row_ms for n in self.field},
        )
        if limit and times:
            if times[quickest := min(times, key=times.__getitem__)] > limit:
                raise over_the_limit(limit, quickest, times[quickest])
            slow = {name: own for name, own in times.items() if own > limit}
            self._drop({n: f"alone it takes {own:.3g} ms for one row" for n, own in slow.items()})

    def _cost(self, name: str, rows: int) -> float:
        """The seconds that a fit on so many rows should take."""
        latest, fixed = self.trials[name][-1], _HELD_OUT_COST * len(self.truths[0])
        return latest.seconds * (rows + fixed) / (latest.rows + fixed)

    def _fit(self, costs: Iterable[float], seconds: float) -> bool:
        """Whether such fits end within `seconds`."""
        fitting = makespan(costs, self._executor.size) <= seconds
        self.hurried |= not fitting
        return fitting

    def _reserve(self, now: Standing, rows: int) -> float:
        """Seconds to set aside for the final fit, if the leaders reach `rows` before it."""
        total = len(self.schedule.rows.label)
        if rows >= _NEARLY_ALL * total and self.schedule.rows.time is None:
            return 0
        costs = [self._cost(name, total) for name, weight in now.weight.items() if weight]
        return makespan(costs * (2 if self.schedule.latest else 1), self._executor.size)

    def _run(self, tasks: Sequence[Task], end: float) -> dict[str, Trial | LearnerFailure]:
        grace, results = 1 + 0.03 * self._settings.time_budget, {}
        finished = {task.name: result for task, result in self._executor.run(tasks, end, grace)}
        for task in tasks:
            result = results[task.learner.name] = finished[task.name]
            row = {"learner": task.learner.name, "split": task.split, "rows": task.rows}
            if isinstance(result, LearnerFailure):
                self.log.append(row | {"status": result.status, "reason": result.reason})
            else:
                loss = np.nan if task.split < 0 else self._loss(result, task.split)
                row |= {"status": "cut short" if result.cut_short else "ok", "reason": ""}
                self.log.append(row | {"log_loss": loss, "cpu_seconds": result.fit_seconds})
            self.hurried |= self.log[-1]["status"] in (OUT_OF_TIME, "cut short")
        return results

    def _loss(self, trial: Trial, split: int = 0) -> float:
        truth = self.truths[split]
        return float(losses(held_out([trial], [truth]), truth).mean())

    def _first_split(self, tasks: Sequence[Task], end: float) -> None:
        """A learner whose new trial failed, or was cut short and did worse, keeps its last one."""
        for name, result in self._run(tasks, end).items():
            before = self.trials.get(name)
            if isinstance(result, LearnerFailure):
                if not before:
                    self.out[name] = result.status, result.reason
            elif not (before and result.cut_short and self._loss(before[0]) < self._loss(result)):
                self.trials[name] = [result]
        if self._thrifty:
            self._drop_the_slow()

    def _admit(self, learners: Iterable[Learner]) -> list[Learner]:
        rows, admitted = self.schedule.rows, []
        for learner in learners:
            self.learners[learner.name] = learner
            if reason := learner.refusal(len(rows.label), len(rows.classes)):
                self.out[learner.name] = "skipped", reason
            else:
                admitted.append(learner)
        return admitted

    def _start(self, pool: Sequence[Learner]) -> None:
        learners, rows = self._admit(pool), self.schedule.samples[0]
        self._announce(f"trying {len(learners)} learners on {rows:,} rows")
        seconds = _FIRST_SHARE * self._left
        each = seconds * min(1, 2 * self._executor.size / max(1, len(learners)))
        self._first_split(
            [Task(one, 0, rows, each) for one in learners], time.monotonic() + seconds
        )
        if not self.field:
            reasons = "; ".join(f"{name}: {reason}" for name, (_, reason) in self.out.items())
            raise DatasetError(f"no learner could be fitted ({reasons}).")

    def _grow(self, now: Standing, rows: int) -> None:
        """A leader for each worker goes on if it possibly can, and others if they fit beside.

        One that grows in rounds can be stopped, so it needs only the time of its last trial twice.
        """
        last, left = rows == self.schedule.samples[-1], self._left
        seconds = max(left / 2, left - self._reserve(now, rows)) if last else _SAMPLE_SHARE * left
        costs: dict[str, float] = {}
        for name in (name for name in now.order if name not in self.out):
            cost, latest = self._cost(name, rows), self.trials[name][0]
            least = min(cost, 2 * latest.seconds) if latest.rounds else cost
            leads = len(costs) < self._executor.size and least <= left
            if self._fit([*costs.values(), cost], seconds) or leads:
                costs[name] = cost
        if costs:
            behind = [name for name in self.field if name not in costs and not now.weight[name]]
            self._thin(
                now, dict.fromkeys(behind, f"no time to try it on {rows:,} rows"), OUT_OF_TIME
            )
            self._announce(f"trying {len(costs)} learners on {rows:,} rows")
            order = list(costs)
            if makespan(costs.values(), self._executor.size) < seconds / 2:
                order.sort(key=costs.__getitem__, reverse=True)
            self._first_split([Task(self.learners[n], 0, rows, math.inf) for n in order], self._end)

    def _vary(self, now: Standing, variants: Sequence[Learner]) -> None:
        """Try other settings of the leaders, taking their families in turn."""
        leaders = [name for name in now.order if now.weight[name]]
        leader_of = {self.learners[name].family: name for name in reversed(leaders)}
        turns = []
        for place, family in enumerate(dict.fromkeys(self.learners[n].family for n in leaders)):
            own = [variant for variant in variants if variant.family == family != _QUICK]
            turns += [(turn, place, variant) for turn, variant in enumerate(own)]
        allowed = int(self._settings.time_budget // _SECONDS_PER_VARIANT) or 1
        rows, splits = self.schedule.samples[-1], len(self.schedule.splits)
        costs = [self._cost(name, rows) for name in self.field] * (splits - 1)
        chosen = []
        for *_, variant in sorted(turns, key=lambda turn: turn[:2])[:allowed]:
            own_costs = [2 * self._cost(leader_of[variant.family], rows)] * splits
            if self._fit(costs + own_costs, self._left - self._reserve(now, rows)):
                costs += own_costs
                chosen.append(variant)
        if learners := self._admit(chosen):
            self._announce(f"trying {len(learners)} more settings of the leaders")
            self._first_split([Task(one, 0, rows, math.inf) for one in learners], self._end)

    def _next_split(self) -> bool:
        """Add a split if the leaders have time for it. Says whether that was done."""
        now, split, whole = self._standing(), self.depth, self.schedule.samples[-1]
        available = len(self.schedule.splits[split][0])
        rows = {name: self.trials[name][0].rows for name in self.field}
        rows = {
            name: available if own == whole else min(own, available) for name, own in rows.items()
        }
        costs = {name: self._cost(name, rows[name]) for name in rows}
        seconds = self._left - self._reserve(now, whole)
        if not self._fit(costs.values(), seconds):
            kept = self._bargains(now)
            costs = {name: cost for name, cost in costs.items() if now.weight[name] or name in kept}
            if not self._fit(costs.values(), seconds):
                return False
        self._announce(f"testing {len(costs)} learners on split {split + 1} of {len(self.truths)}")
        tasks = []
        for name in sorted(costs, key=costs.__getitem__, reverse=True):
            first = self.trials[name][0]
            allowed = first.seconds if first.cut_short else math.inf
            tasks.append(Task(self.learners[name], split, rows[name], allowed))
        results = self._run(tasks, self._end)
        failed = {n: r for n, r in results.items() if isinstance(r, LearnerFailure)}
        if len(failed) == len(tasks) or any(f.status == OUT_OF_TIME for f in failed.values()):
            return False
        self._drop(dict.fromkeys(rows.keys() - costs, "only the leaders had time"), OUT_OF_TIME)
        for name, result in results.items():
            if isinstance(result, Trial):
                self.trials[name].append(result)
            else:
                self.out[name] = result.status, result.reason
        self.depth += 1
        return True

    def run(self, pool: Sequence[Learner], variants: Sequence[Learner]) -> None:
        self._start([*pool, *(one for one in variants if self._thrifty and one.family == _QUICK)])
        earlier: dict[str, float] = {}
        for rows in self.schedule.samples[1:]:
            now = self._standing()
            self._thin(now, outgrown(now, earlier))
            earlier = now.loss
            self._grow(now, rows)
        self._vary(self._standing(), variants)
        now = self._standing()
        self._thin(now, crowded_out(now, max(_FINALISTS, self._settings.max_members + 1)))
        while self.depth < len(self.schedule.splits):
            now = self._standing()
            self._thin(now, hopeless(now))
            if not self._next_split():
                break

    def final_members(self, names: Sequence[str]) -> dict[str, tuple[Member, int]]:
        """Each with the rows that it learnt from: all, or without the time for that, those of its
        trial on the first split."""
        total = len(self.schedule.rows.label)
        costs: dict[str, float] = {}
        for name in names:
            if self._fit([*costs.values(), self._cost(name, total)], self._left):
                costs[name] = self._cost(name, total)
        tasks = []
        for name in sorted(costs, key=costs.__getitem__, reverse=True):
            rounds = final_rounds(self.trials[name], self.truths[: self.depth], total)
            tasks.append(Task(self.learners[name], ALL_ROWS, total, math.inf, rounds))
        if tasks:
            self._announce(f"fitting {len(tasks)} member(s) on all {total:,} rows")
        trials = {name: self.trials[name][0] for name in names}
        for name, result in self._run(tasks, self._end).items():
            if isinstance(result, Trial) and not result.cut_short:
                trials[name] = result
        return {name: (t.member, t.rows) for name, t in trials.items() if t.member}

    def on_latest(self, names: Sequence[str]) -> dict[str, np.ndarray]:
        """Their probabilities for the latest rows, from the earlier. Nothing unless all ran."""
        if not self.schedule.latest:
            return {}
        rows, truths = len(self.schedule.latest[0]), self.truths[: self.depth]
        self._announce(f"testing {len(names)} member(s) on the latest rows")
        tasks = []
        for name in names:
            own = min(rows, self.trials[name][0].rows) if self.hurried else rows
            rounds = final_rounds(self.trials[name], truths, own)
            tasks.append(Task(self.learners[name], LATEST, own, math.inf, rounds))
        results = self._run(tasks, max(self._end, time.monotonic() + _LATEST_GRACE)).items()
        given = {name: one.probabilities[0] for name, one in results if isinstance(one, Trial)}
        return given if len(given) == len(names) else {}
