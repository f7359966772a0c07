"""The selector `blend`: the members of a weighted vote, and how many, for any metric."""

from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np

from quintet.ensemble.combiners.weighting import by_log_loss, solver_for, weighted_vote
from quintet.ensemble.evidence import Evidence
from quintet.ensemble.search.simplex import Blend, Solver, best_blend
from quintet.ensemble.selectors.choice import Selection, SelectorOptions

MEMBER_PRICE = 0.001  # each further member must remove this share of the loss
_FEWEST_SUBSETS, _MOST_SUBSETS, _MOST_SCORED_ROWS = 100, 2000, 4_000_000  # one by one
_MOST_BRANCHES, _MOST_BRANCHES_IF_SHRUNK = 5000, 12  # shrinking loosens the bounds


class RankedBlend(NamedTuple):
    """`priced` is the distance from a perfect score, raised by the price of the members."""

    priced: float
    blend: Blend
    exact: bool


def _priced(loss: float, blend: Blend) -> float:
    return loss + abs(loss) * MEMBER_PRICE * (len(blend.members) - 1)


def _by_bounds(solve: Solver, learners: int, size: int, branches: int) -> list[RankedBlend]:
    """The best of each size, for a loss that the weights themselves minimise."""
    found = [best_blend(solve, learners, 1, _MOST_BRANCHES)]
    found += [best_blend(solve, learners, most, branches) for most in range(2, size + 1)]
    exact = all(proven for _, proven in found)
    distinct = {blend.members: blend for blend, _ in found}
    return [RankedBlend(_priced(blend.loss, blend), blend, exact) for blend in distinct.values()]


def _one_by_one(evidence: Evidence, solve: Solver, size: int) -> list[RankedBlend]:
    """Every subset, or in a large pool those of the learners that blend or score best."""
    count = learners = len(evidence.labels)
    most = _MOST_SCORED_ROWS // len(evidence.truth) if evidence.regularised else _MOST_SUBSETS
    dear = evidence.scorer.own and evidence.wants_threshold(soft=True)  # dozens of calls each
    most = _FEWEST_SUBSETS // 3 if dear else min(max(most, _FEWEST_SUBSETS), _MOST_SUBSETS)
    while sum(comb(count, members) for members in range(1, size + 1)) > most:
        count -= 1
    together = solve(tuple(range(learners)))
    weights = np.bincount(together.members, together.weights, learners)
    weights[evidence.merits.argmax()] = 1
    candidates = sorted(np.lexsort((-evidence.merits, -weights))[:count].tolist())
    subsets = (s for members in range(1, size + 1) for s in combinations(candidates, members))
    ranked = []
    for blend in {blend.members: blend for blend in map(solve, subsets)}.values():
        merit = evidence.merit(weighted_vote(blend, evidence, tempered=False).predict(evidence))
        ranked.append(
            RankedBlend(_priced(evidence.scorer.shortfall(merit), blend), blend, count == learners)
        )
    return ranked


def _by_brier(evidence: Evidence) -> bool:
    """Among many subsets, the most accurate one owes much of its lead to luck."""
    return evidence.metric == "brier" or (
        evidence.metric == "accuracy" and evidence.accuracy_by_brier
    )


def blends(evidence: Evidence, size: int) -> list[RankedBlend]:
    """Votes of 1 to `size` members, best first. Ties go to fewer members, then to lower loss."""
    solve, learners = solver_for(evidence), len(evidence.labels)
    if _by_brier(evidence) or by_log_loss(evidence):
        branches = _MOST_BRANCHES_IF_SHRUNK if evidence.regularised else _MOST_BRANCHES
        ranked = _by_bounds(solve, learners, min(size, learners), branches)
    else:
        ranked = _one_by_one(evidence, solve, min(size, learners))
    return sorted(ranked, key=lambda r: (round(r.priced, 12), len(r.blend.members), r.blend.loss))


def blend(evidence: Evidence, options: SelectorOptions) -> list[Selection]:
    return [
        Selection(
            one.blend.members,
            evidence.merit(weighted_vote(one.blend, evidence).predict(evidence)),
            one.exact,
        )
        for one in blends(evidence, options.size)[: options.keep]
    ]
