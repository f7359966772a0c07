"""Rank ensembles in one order: by cost, then summed member accuracy, then pool order."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

Evaluate = Callable[[np.ndarray], np.ndarray]  # (ensembles, size) -> a whole-number cost each


@dataclass(frozen=True)
class Ranking:
    """Ensembles as rows of ascending learner indices, best first, with their costs."""

    ensembles: np.ndarray
    costs: np.ndarray
    exact: bool


def rank(
    ensembles: np.ndarray, costs: np.ndarray, hits: np.ndarray, keep: int, exact: bool = False
) -> Ranking:
    """Keep the best `keep` distinct ensembles. `hits` holds each learner's right answers."""
    order = np.lexsort((*ensembles.T[::-1], -hits[ensembles].sum(axis=1), costs))
    distinct = np.ones(len(order), bool)
    distinct[1:] = (ensembles[order[1:]] != ensembles[order[:-1]]).any(axis=1)
    best = order[distinct][:keep]
    return Ranking(ensembles[best], costs[best], exact)


def merge(rankings: list[Ranking], hits: np.ndarray, keep: int, exact: bool = False) -> Ranking:
    ensembles = np.concatenate([ranking.ensembles for ranking in rankings])
    costs = np.concatenate([ranking.costs for ranking in rankings])
    return replace(rank(ensembles, costs, hits, keep), exact=exact)
