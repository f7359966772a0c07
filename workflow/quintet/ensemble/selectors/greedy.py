"""Select greedily with replacement (Caruana's method), as AutoGluon and auto-sklearn do."""

import numpy as np

from quintet.ensemble.evidence import Evidence
from quintet.ensemble.jit import kernel
from quintet.ensemble.selectors.choice import Selection, SelectorOptions


@kernel
def _try_adding(
    total: np.ndarray, added: np.ndarray, truth: np.ndarray, weights: np.ndarray, count: int
) -> tuple[int, float]:
    """Compute the hits and Brier score of a soft vote of `count`, whose sum so far is `total`."""
    hits, brier = 0, 0.0
    for x in range(len(truth)):
        winner, highest, squares = 0, -1.0, 0.0
        for c in range(total.shape[1]):
            p = total[x, c] + added[x, c]
            squares += p * p
            if p > highest:
                winner, highest = c, p
        hits += weights[x] * (winner == truth[x])
        right = total[x, truth[x]] + added[x, truth[x]]
        brier += weights[x] * (squares / count**2 - 2 * right / count + 1)
    return hits, brier


def _sort_key(
    evidence: Evidence, total: np.ndarray, added: np.ndarray, count: int
) -> tuple[float, float]:
    """Return the soft vote's negated merit, and its Brier score to break ties."""
    truth = evidence.truth.astype(np.int64, copy=False)
    hits, brier = _try_adding(total, added, truth, evidence.weights, count)
    merit = hits / evidence.total
    if not evidence.scorer.counts_hits:
        merit = round(evidence.merit(evidence.decided((total + added) / count)), 10)
    return -merit, round(brier / evidence.total, 10)


def greedy(evidence: Evidence, options: SelectorOptions) -> list[Selection]:
    """Add, round by round, the learner that most raises the soft vote's metric.

    The Brier score breaks ties, within a round and in choosing the best round to stop at.
    A member may be added many times, which weights it. `size` plays no part.
    """
    outputs = [np.array(evidence.probabilities(i), np.float32) for i in range(len(evidence.hits))]
    total, chosen, results = np.zeros(outputs[0].shape), [], []
    for count in range(1, options.greedy_rounds + 1):
        keys = [_sort_key(evidence, total, added, count) for added in outputs]
        chosen.append(keys.index(min(keys)))
        results.append(min(keys))
        total += outputs[chosen[-1]]
    best = results.index(min(results))
    return [Selection(tuple(sorted(chosen[: best + 1])), -results[best][0], False)]
