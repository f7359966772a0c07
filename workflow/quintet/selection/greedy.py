"""Greedy selection with replacement (Caruana's), as AutoGluon and auto-sklearn do it."""

import numpy as np

from quintet.evidence import Evidence
from quintet.measures.bits import kernel
from quintet.selection.choice import Options, Selection


@kernel
def _try_adding(
    total: np.ndarray, added: np.ndarray, truth: np.ndarray, weights: np.ndarray, count: int
) -> tuple[int, float]:
    """The hits and Brier score of a soft vote of `count`, whose sum so far is `total`."""
    hits, brier = 0, 0.0
    for x in range(len(truth)):
        winner, most, squares = 0, -1.0, 0.0
        for c in range(total.shape[1]):
            p = total[x, c] + added[x, c]
            squares += p * p
            if p > most:
                winner, most = c, p
        hits += weights[x] * (winner == truth[x])
        right = total[x, truth[x]] + added[x, truth[x]]
        brier += weights[x] * (squares / count**2 - 2 * right / count + 1)
    return hits, brier


def greedy(e: Evidence, o: Options) -> list[Selection]:
    """Add, round by round, the learner that most raises the soft vote's metric.

    The Brier score breaks ties, within a round and in choosing the best round to stop at.
    A member may be added many times, which weights it. `size` plays no part.
    """
    everyone = [np.array(e.probabilities(i), np.float32) for i in range(len(e.hits))]
    total, truth = np.zeros(everyone[0].shape), e.truth.astype(np.int64)
    chosen, results = [], []
    for count in range(1, o.greedy_rounds + 1):
        trials = [_try_adding(total, p, truth, e.weights, count) for p in everyone]
        keys = [(-hits, round(brier / e.total, 10)) for hits, brier in trials]
        chosen.append(keys.index(min(keys)))
        results.append(min(keys))
        total += everyone[chosen[-1]]
    best = results.index(min(results))
    return [Selection(tuple(sorted(chosen[: best + 1])), -results[best][0] / e.total, False)]
