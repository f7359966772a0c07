"""Select by ordered aggregation: put the pool in an order, and take the first `size`.

Martínez-Muñoz, Hernández-Lobato and Suárez (2009) compare these orders. A learner's *signature* has
1 for each example that it gets right, and -1 for the others.
"""

from collections.abc import Callable

import numpy as np

from quintet.ensemble.evidence import Evidence
from quintet.ensemble.selectors.choice import Selection, SelectorOptions


def _vote_selection(members: list[int], evidence: Evidence) -> list[Selection]:
    members = sorted(members)
    return [Selection(tuple(members), evidence.merit(evidence.voted(members, "vote")), False)]


def _grow_greedily(
    evidence: Evidence, size: int, cost: Callable[[list[int]], float]
) -> list[Selection]:
    """Keep adding the learner that leaves the least cost. A tie goes to the better one alone."""
    members, others = list[int](), np.argsort(-evidence.merits, kind="stable").tolist()
    while len(members) < size:
        members.append(min(others, key=lambda learner: round(cost([*members, learner]), 12)))
        others.remove(members[-1])
    return _vote_selection(members, evidence)


def _signatures_and_shares(evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
    """Return the learners' signatures, and each example's share of the weight."""
    return np.where(evidence.labels == evidence.truth, 1.0, -1.0), evidence.weights / evidence.total


def whole_pool(evidence: Evidence, options: SelectorOptions) -> list[Selection]:
    members = tuple(range(len(evidence.labels)))
    return [Selection(members, evidence.merit(evidence.voted(members)), True)]


def reduced_error(evidence: Evidence, options: SelectorOptions) -> list[Selection]:
    """Grow the best vote as Margineantu and Dietterich (1997) do, without their backfitting."""
    return _grow_greedily(
        evidence, options.size, lambda subset: -evidence.merit(evidence.voted(subset, "vote"))
    )


def margin_distance(evidence: Evidence, options: SelectorOptions) -> list[Selection]:
    """Grow a vote whose u summed signatures come nearest to 2 √(2u) on every example."""
    signatures, shares = _signatures_and_shares(evidence)

    def distance(subset: list[int]) -> float:
        return float((signatures[subset].sum(axis=0) - 2 * np.sqrt(2 * len(subset))) ** 2 @ shares)

    return _grow_greedily(evidence, options.size, distance)


def orientation(evidence: Evidence, options: SelectorOptions) -> list[Selection]:
    """Order learners by their angle to the part of a perfect signature that the pool's mean lacks.

    That is Martínez-Muñoz and Suárez (2006). Signatures are equally long, so a product ranks them.
    """
    signatures, shares = _signatures_and_shares(evidence)
    mean = signatures.mean(axis=0)
    reference = 1 - mean * (mean @ shares) / (mean**2 @ shares or 1)
    order = np.lexsort((-evidence.merits, -(signatures @ (reference * shares)).round(12)))
    return _vote_selection(order[: options.size].tolist(), evidence)
