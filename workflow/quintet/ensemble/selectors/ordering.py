"""Ordered aggregation: put the pool in an order, and take the first `size`.

Martínez-Muñoz, Hernández-Lobato and Suárez (2009) compare these orders. A learner's *signature* has
1 for each example that it gets right, and -1 for the others.
"""

from collections.abc import Callable

import numpy as np

from quintet.ensemble.evidence import Evidence
from quintet.ensemble.selectors.choice import Selection, SelectorOptions


def _selection(members: list[int], evidence: Evidence) -> list[Selection]:
    members = sorted(members)
    return [Selection(tuple(members), evidence.merit(evidence.voted(members, "vote")), False)]


def _grown(evidence: Evidence, size: int, cost: Callable[[list[int]], float]) -> list[Selection]:
    """Add the learner that leaves the least cost, again and again. Of equals, the better alone."""
    members, others = list[int](), np.argsort(-evidence.merits, kind="stable").tolist()
    while len(members) < size:
        members.append(min(others, key=lambda one: round(cost([*members, one]), 12)))
        others.remove(members[-1])
    return _selection(members, evidence)


def _signatures(evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
    """With each example's share of the weight."""
    return np.where(evidence.labels == evidence.truth, 1.0, -1.0), evidence.weights / evidence.total


def whole_pool(evidence: Evidence, options: SelectorOptions) -> list[Selection]:
    everyone = tuple(range(len(evidence.labels)))
    return [Selection(everyone, evidence.merit(evidence.voted(everyone)), True)]


def reduced_error(evidence: Evidence, options: SelectorOptions) -> list[Selection]:
    """Margineantu and Dietterich (1997), without their backfitting."""
    return _grown(
        evidence, options.size, lambda some: -evidence.merit(evidence.voted(some, "vote"))
    )


def margin_distance(evidence: Evidence, options: SelectorOptions) -> list[Selection]:
    """The summed signatures of u members aim at a margin of 2 √(2u) on every example."""
    signatures, shares = _signatures(evidence)

    def distance(some: list[int]) -> float:
        return float((signatures[some].sum(axis=0) - 2 * np.sqrt(2 * len(some))) ** 2 @ shares)

    return _grown(evidence, options.size, distance)


def orientation(evidence: Evidence, options: SelectorOptions) -> list[Selection]:
    """By the angle to the part of a perfect signature that the pool's mean one lacks.

    That is Martínez-Muñoz and Suárez (2006). Signatures are equally long, so a product ranks them.
    """
    signatures, shares = _signatures(evidence)
    mean = signatures.mean(axis=0)
    reference = 1 - mean * (mean @ shares) / (mean**2 @ shares or 1)
    order = np.lexsort((-evidence.merits, -(signatures @ (reference * shares)).round(12)))
    return _selection(order[: options.size].tolist(), evidence)
