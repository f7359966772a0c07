"""Weighted votes by what they cost to serve: the best within a limit, and the cheapest as good."""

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
    cannot_be_told,
    cheapest_as_good,
)
from quintet.ensemble.selectors.blending import MEMBER_PRICE
from quintet.learners.log_loss import losses

_SHARED = 0.9  # of the quickest learner's time: reading the columns, which a vote does once
_GATE_PRICES = (0.01, 0.03, 0.08, 0.2)  # what a row may add to the log loss, as a share of the mean
_GATED_VOTES, _MOST_GATES, _MOST_IN_A_GATE = 3, 2, 2
_GATE_OVERHEAD, _LEAST_SAVING = 0.15, 0.9


@dataclass(frozen=True)
class LatencyBudget:
    """`alone` (learners, 2) has each one's measured time for one row, and per row of a batch.

    `limit` is on the first. A vote's times are estimated from these. `gated` says whether gates
    may save time: they make a probability jump, which a monotone model must not.
    """

    alone: np.ndarray
    limit: float = np.inf
    gated: bool = True

    def of(self, ensemble: Ensemble, reached: tuple[float, ...] = (1,)) -> np.ndarray:
        """`reached` is the share of the rows that get to each gate, and then to the members."""
        stages = [*(gate.ensemble.members for gate in ensemble.gates), ensemble.members]
        return self.of_stages(stages, reached)

    def of_stages(self, stages: list[tuple[int, ...]], reached: tuple[float, ...]) -> np.ndarray:
        shared = _SHARED * self.alone.min(axis=0)
        total, asked = shared * (1 + _GATE_OVERHEAD * (len(stages) - 1)), set[int]()
        for members, share in zip(stages, reached, strict=True):
            total = total + share * (self.alone[list(set(members) - asked)] - shared).sum(axis=0)
            asked.update(members)
        return np.asarray(total)


def _front(
    evidence: Evidence, prices: LatencyBudget, size: int, cost: Callable[[np.ndarray], float]
) -> list[Ensemble]:
    """Votes within the limit that no cheaper one matches in Brier score, the cheapest first.

    That score takes no time per row, so every subset is tried. The quickest learner always counts.
    """
    learners, quick, solve = (
        len(evidence.labels),
        brier_solver(evidence.brier),
        solver_for(evidence),
    )
    subsets = (s for count in range(1, size + 1) for s in combinations(range(learners), count))
    limit, found = max(prices.limit, prices.alone[:, 0].min() * (1 + 1e-9)), []
    for subset in subsets:
        times = prices.of_stages([subset], (1,))
        if times[0] <= limit and (blend := quick(subset)).members == subset:
            found.append((cost(times), blend.loss * (1 + MEMBER_PRICE * len(subset)), subset))
    front, least = {}, np.inf
    for _, loss, subset in sorted(found):
        if loss < least or len(subset) == 1:
            least, blend = min(least, loss), solve(subset)
            front[blend.members] = blend
    return [weighted_vote(blend, evidence) for blend in front.values()]


def _priced_loss(ensemble: Ensemble, evidence: Evidence) -> float:
    distance = evidence.scorer.shortfall(evidence.merit(ensemble.predict(evidence)))
    return distance + abs(distance) * MEMBER_PRICE * (len(ensemble.members) - 1)


def best_within(evidence: Evidence, best: Ensemble, prices: LatencyBudget, size: int) -> Ensemble:
    """`best` is the vote to take if there were no limit."""
    if prices.of(best)[0] <= prices.limit:
        return best
    front = _front(evidence, prices, size, lambda times: times[0])
    return min(front, key=lambda ensemble: _priced_loss(ensemble, evidence))


def _cost(times: np.ndarray) -> float:
    """Halving either time counts the same."""
    return float(times.prod())


def _with_gates(
    vote: Ensemble,
    cheap: dict[Ensemble, np.ndarray],
    evidence: Evidence,
    prices: LatencyBudget,
    size: int,
) -> Iterator[tuple[float, Ensemble]]:
    """At each price, add the gate that saves most for as long as one saves enough.

    `cheap` has the probabilities of the votes that may serve as gates.
    """
    costly = vote.probabilities(evidence)
    loss = losses(costly, evidence.truth).mean()
    for share in _GATE_PRICES:
        price, passed_on = share * loss + NEGLIGIBLE, {}
        for own, given in cheap.items():
            if set(vote.members) - set(own.members):
                gate = Gate(own, gate_cuts(given, costly, vote.threshold, price))
                passed_on[gate] = np.isin(np.arange(len(given)), gate.passes_on(given))
        gated, cost = vote, _cost(prices.of(vote))
        for _ in range(_MOST_GATES):
            tried = []
            for gate in (gate for gate in passed_on if gate not in gated.gates):
                gates = sorted([*gated.gates, gate], key=lambda g: _cost(prices.of(g.ensemble)))
                reached = np.logical_and.accumulate([passed_on[g] for g in gates]).mean(axis=1)
                if len((own := replace(vote, gates=tuple(gates))).learners) <= size:
                    tried.append((_cost(prices.of(own, (1, *reached))), own))
            least, own = min(tried, key=lambda pair: pair[0], default=(np.inf, vote))
            if least > _LEAST_SAVING * cost:
                break
            cost, gated = least, own
            yield cost, gated


def fastest_as_good(
    evidence: Evidence, best: Ensemble, prices: LatencyBudget, size: int
) -> Ensemble:
    """Among the votes of the front, and the better of them behind gates."""
    front, aim = [*_front(evidence, prices, size, _cost), best], best.predict(evidence)

    def as_good(vote: Ensemble) -> bool:
        return cannot_be_told(vote.predict(evidence), aim, evidence)

    costs = {vote: _cost(prices.of(vote)) for vote in front}
    cheap = {v: v.probabilities(evidence) for v in front if len(v.members) <= _MOST_IN_A_GATE}
    better = [*islice(filter(as_good, front), _GATED_VOTES - 1), best]
    for vote in dict.fromkeys(better if prices.gated else []):
        costs |= {gated: cost for cost, gated in _with_gates(vote, cheap, evidence, prices, size)}
    return cheapest_as_good(costs, costs.__getitem__, as_good)
