"""Choose weighted votes by latency: the best within a limit, or the cheapest that is as good."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations, islice

import numpy as np

from quintet.ensemble.combination import Ensemble, Gate
from quintet.ensemble.combiners.gating import gate_cuts
from quintet.ensemble.combiners.weighting import solver_for, weighted_vote
from quintet.ensemble.evidence import Evidence
from quintet.ensemble.search.simplex import brier_solver
from quintet.ensemble.selectors.as_good import (
    NEGLIGIBLE,
    cheapest_as_good,
    is_as_good,
)
from quintet.ensemble.selectors.blending import MEMBER_PRICE
from quintet.learners.log_loss import row_log_losses

# These were chosen by judgement. The counts trade a faster model against a longer search.
_READING_SHARE = 0.9  # of the quickest learner's time goes to reading, which a vote does once
_GATE_PRICES = (0.01, 0.03, 0.08, 0.2)  # what a row may add to the log loss, as a share of the mean
_GATED_VOTES, _MAX_GATES, _MAX_GATE_SIZE = 3, 2, 2
_GATE_OVERHEAD = 0.15  # what a gate adds, as a share of the time for reading the columns
_MAX_COST_RATIO = 0.9  # a gate must bring the cost down to this share


@dataclass(frozen=True)
class LatencyBudget:
    """The learners' measured times, from which a vote's are estimated, and a limit on them.

    `alone` (learners, 2) has each learner's time for one row, and per row of a batch. `limit` is on
    the first. `gated` says whether gates may save time: they make a probability jump, which a
    monotone model must not.
    """

    alone: np.ndarray
    limit: float = np.inf
    gated: bool = True

    def of(self, ensemble: Ensemble, reached: tuple[float, ...] = (1,)) -> np.ndarray:
        """Estimate an ensemble's time for one row, and per row of a batch.

        `reached` is the share of the rows that get to each gate, and then to the members.
        """
        stages = [*(gate.ensemble.members for gate in ensemble.gates), ensemble.members]
        return self.stage_times(stages, reached)

    def stage_times(self, stages: list[tuple[int, ...]], reached: tuple[float, ...]) -> np.ndarray:
        reading = _READING_SHARE * self.alone.min(axis=0)
        total, counted = reading * (1 + _GATE_OVERHEAD * (len(stages) - 1)), set[int]()
        for members, share in zip(stages, reached, strict=True):
            total = total + share * (self.alone[list(set(members) - counted)] - reading).sum(axis=0)
            counted.update(members)
        return np.asarray(total)


def _latency_front(
    evidence: Evidence, budget: LatencyBudget, size: int, cost: Callable[[np.ndarray], float]
) -> list[Ensemble]:
    """List the votes within the limit that no cheaper one matches in Brier score, cheapest first.

    That score takes no time per row, so every subset is tried. The quickest learner always counts.
    """
    learners = len(evidence.labels)
    solve_brier, solve = brier_solver(evidence.brier), solver_for(evidence)
    subsets = (s for count in range(1, size + 1) for s in combinations(range(learners), count))
    limit, candidates = max(budget.limit, budget.alone[:, 0].min() * (1 + 1e-9)), []
    for subset in subsets:
        times = budget.stage_times([subset], (1,))
        if times[0] <= limit and (blend := solve_brier(subset)).members == subset:
            candidates.append((cost(times), blend.loss * (1 + MEMBER_PRICE * len(subset)), subset))
    front, best_loss = {}, np.inf
    for _, loss, subset in sorted(candidates):
        if loss < best_loss or len(subset) == 1:
            best_loss, blend = min(best_loss, loss), solve(subset)
            front[blend.members] = blend
    return [weighted_vote(blend, evidence) for blend in front.values()]


def _penalised_loss(ensemble: Ensemble, evidence: Evidence) -> float:
    distance = evidence.scorer.shortfall(evidence.merit(ensemble.predict(evidence)))
    return distance + abs(distance) * MEMBER_PRICE * (len(ensemble.members) - 1)


def best_within(evidence: Evidence, best: Ensemble, budget: LatencyBudget, size: int) -> Ensemble:
    """Return `best` if it meets the latency limit, and otherwise the best vote that does."""
    if budget.of(best)[0] <= budget.limit:
        return best
    front = _latency_front(evidence, budget, size, lambda times: times[0])
    return min(front, key=lambda ensemble: _penalised_loss(ensemble, evidence))


def _cost(times: np.ndarray) -> float:
    """Multiply the two times, so that halving either counts the same."""
    return float(times.prod())


def _add_gates(
    vote: Ensemble,
    cheap: dict[Ensemble, np.ndarray],
    evidence: Evidence,
    budget: LatencyBudget,
    size: int,
) -> Iterator[tuple[float, Ensemble]]:
    """Add the gate that saves most for as long as one saves enough, at each price in turn.

    `cheap` has the probabilities of the votes that may serve as gates.
    """
    costly = vote.probabilities(evidence)
    loss = row_log_losses(costly, evidence.truth).mean()
    for share in _GATE_PRICES:
        price, passed_on = share * loss + NEGLIGIBLE, {}
        for cheap_vote, p in cheap.items():
            if set(vote.members) - set(cheap_vote.members):
                gate = Gate(cheap_vote, gate_cuts(p, costly, vote.threshold, price))
                passed_on[gate] = np.isin(np.arange(len(p)), gate.deferred_rows(p))
        gated, cost = vote, _cost(budget.of(vote))
        for _ in range(_MAX_GATES):
            trials = []
            for gate in (gate for gate in passed_on if gate not in gated.gates):
                gates = sorted([*gated.gates, gate], key=lambda g: _cost(budget.of(g.ensemble)))
                reached = np.logical_and.accumulate([passed_on[g] for g in gates]).mean(axis=1)
                if len((trial := replace(vote, gates=tuple(gates))).learners) <= size:
                    trials.append((_cost(budget.of(trial, (1, *reached))), trial))
            trial_cost, trial = min(trials, key=lambda pair: pair[0], default=(np.inf, vote))
            if trial_cost > _MAX_COST_RATIO * cost:
                break
            cost, gated = trial_cost, trial
            yield cost, gated


def fastest_as_good(
    evidence: Evidence, best: Ensemble, budget: LatencyBudget, size: int
) -> Ensemble:
    """Find the fastest vote as good as `best`, among the front and its better votes with gates."""
    front, target = [*_latency_front(evidence, budget, size, _cost), best], best.predict(evidence)

    def as_good(vote: Ensemble) -> bool:
        return is_as_good(vote.predict(evidence), target, evidence)

    costs = {vote: _cost(budget.of(vote)) for vote in front}
    cheap = {v: v.probabilities(evidence) for v in front if len(v.members) <= _MAX_GATE_SIZE}
    to_gate = [*islice(filter(as_good, front), _GATED_VOTES - 1), best]
    for vote in dict.fromkeys(to_gate if budget.gated else []):
        costs |= {gated: cost for cost, gated in _add_gates(vote, cheap, evidence, budget, size)}
    return cheapest_as_good(costs, costs.__getitem__, as_good)
