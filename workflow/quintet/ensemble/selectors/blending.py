"""Implement the selector `blend`, which picks a weighted vote's members and size for any metric."""

from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np

from quintet.ensemble.combiners.weighting import solver_for, uses_log_loss, weighted_vote
from quintet.ensemble.evidence import Evidence
from quintet.ensemble.search.simplex import Blend, Solver, best_blend
from quintet.ensemble.selectors.choice import Selection, SelectorOptions

# These trade the vote's score against its size and the search's time. They are set by judgement.
MEMBER_PRICE = 0.001  # each further member must remove this share of the loss
_MIN_SUBSETS, _MAX_SUBSETS, _MAX_SCORED_ROWS = 100, 2000, 4_000_000  # for subsets scored one by one
_MAX_BRANCHES, _MAX_BRANCHES_IF_SHRUNK = 5000, 12  # shrinking loosens the bounds


class RankedBlend(NamedTuple):
    priced: float  # the distance from a perfect score, raised by the price of the members
    blend: Blend
    exact: bool


def _penalise(loss: float, blend: Blend) -> float:
    return loss + abs(loss) * MEMBER_PRICE * (len(blend.members) - 1)


def _search_by_bounds(solve: Solver, learners: int, size: int, branches: int) -> list[RankedBlend]:
    """Find the best blend of each size, for a loss that the weights themselves minimise."""
    results = [best_blend(solve, learners, 1, _MAX_BRANCHES)]
    results += [best_blend(solve, learners, limit, branches) for limit in range(2, size + 1)]
    exact = all(proven for _, proven in results)
    distinct = {blend.members: blend for blend, _ in results}
    return [RankedBlend(_penalise(blend.loss, blend), blend, exact) for blend in distinct.values()]


def _score_subsets(evidence: Evidence, solve: Solver, size: int) -> list[RankedBlend]:
    """Score every subset, or in a large pool those of the learners that blend or score best."""
    count = learners = len(evidence.labels)
    limit = _MAX_SCORED_ROWS // len(evidence.truth) if evidence.regularised else _MAX_SUBSETS
    is_slow = evidence.scorer.plugin and evidence.wants_threshold(soft=True)  # dozens of calls each
    limit = _MIN_SUBSETS // 3 if is_slow else min(max(limit, _MIN_SUBSETS), _MAX_SUBSETS)
    while sum(comb(count, members) for members in range(1, size + 1)) > limit:
        count -= 1
    pool_blend = solve(tuple(range(learners)))
    weights = np.bincount(pool_blend.members, pool_blend.weights, learners)
    weights[evidence.merits.argmax()] = 1
    candidates = sorted(np.lexsort((-evidence.merits, -weights))[:count].tolist())
    subsets = (s for members in range(1, size + 1) for s in combinations(candidates, members))
    ranked = []
    for blend in {blend.members: blend for blend in map(solve, subsets)}.values():
        merit = evidence.merit(weighted_vote(blend, evidence, tempered=False).predict(evidence))
        ranked.append(
            RankedBlend(
                _penalise(evidence.scorer.shortfall(merit), blend), blend, count == learners
            )
        )
    return ranked


def _uses_brier(evidence: Evidence) -> bool:
    """Tell whether to choose by Brier score, since the most accurate of many subsets is lucky."""
    return evidence.metric == "brier" or (
        evidence.metric == "accuracy" and evidence.accuracy_by_brier
    )


def blends(evidence: Evidence, size: int) -> list[RankedBlend]:
    """Rank votes of 1 to `size` members. Ties go to fewer members, then to lower loss."""
    solve, learners = solver_for(evidence), len(evidence.labels)
    if _uses_brier(evidence) or uses_log_loss(evidence):
        branches = _MAX_BRANCHES_IF_SHRUNK if evidence.regularised else _MAX_BRANCHES
        ranked = _search_by_bounds(solve, learners, min(size, learners), branches)
    else:
        ranked = _score_subsets(evidence, solve, min(size, learners))
    return sorted(ranked, key=lambda r: (round(r.priced, 12), len(r.blend.members), r.blend.loss))


def blend(evidence: Evidence, options: SelectorOptions) -> list[Selection]:
    return [
        Selection(
            ranked.blend.members,
            evidence.merit(weighted_vote(ranked.blend, evidence).predict(evidence)),
            ranked.exact,
        )
        for ranked in blends(evidence, options.size)[: options.keep]
    ]
