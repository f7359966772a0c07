"""Search locally, for exact search's first bound or for the answer if that would take too long."""

import numpy as np

from quintet.ensemble.search.ranking import Evaluate, Ranking, merge, rank

RESTARTS = 8  # by judgement: more escape more local minima, but each gets less of the budget


def descend(
    evaluate: Evaluate, start: np.ndarray, hits: np.ndarray, keep: int, evaluations: int
) -> Ranking:
    """Swap each member in turn for the best outsider, until none helps or `evaluations` run out.

    Returns the best `keep` ensembles met on the way.
    """
    size, first = len(start), np.sort(start)[None]
    visited = [Ranking(first, evaluate(first), False)]
    current, position, unimproved = first[0], 0, 0
    while unimproved < size < len(hits) and evaluations > 0:
        free = np.ones(len(hits), bool)
        free[current] = False
        free[current[position]] = True
        trials = np.tile(current, (int(free.sum()), 1))
        trials[:, position] = np.flatnonzero(free)
        trials.sort(axis=1)
        visited.append(rank(trials, evaluate(trials), hits, keep))
        best = visited[-1].ensembles[0]
        unimproved = unimproved + 1 if (best == current).all() else 0
        current, position = best, (position + 1) % size
        evaluations -= len(trials)
        if len(visited) > 32:
            visited = [merge(visited, hits, keep)]
    return merge(visited, hits, keep)


def restarts(
    evaluate: Evaluate, start: np.ndarray, hits: np.ndarray, keep: int, evaluations: int
) -> Ranking:
    """Descend from `start` and from a fixed series of other ensembles."""
    rng = np.random.default_rng(0)
    starts = [start, *(rng.permutation(len(hits))[: len(start)] for _ in range(RESTARTS - 1))]
    share = max(1, evaluations // RESTARTS)
    return merge([descend(evaluate, members, hits, keep, share) for members in starts], hits, keep)
