"""The weights of a soft vote that have the least loss, for a subset and over all subsets."""

import heapq
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
import scipy  # loads its parts when they are first used

from quintet.learners.log_loss import LEAST_PROBABILITY

_LEAST_WEIGHT = 1e-6
_NEWTON_STEPS = 50


class Blend(NamedTuple):
    """`members` are ascending, and their `weights` are above 0 and sum to 1."""

    loss: float
    members: tuple[int, ...]
    weights: tuple[float, ...]


Solver = Callable[[tuple[int, ...]], Blend]


def _nonnegative_minimum(curvature: np.ndarray, slope: np.ndarray) -> np.ndarray:
    """The x >= 0 with the least x'Cx / 2 - slope'x. A trace of ridge parts equal learners."""
    root = np.linalg.cholesky(curvature + np.diag(1e-10 * np.diag(curvature) + 1e-14))
    target = scipy.linalg.solve_triangular(root, slope, lower=True, check_finite=False)
    return np.asarray(scipy.optimize.nnls(root.T, target, maxiter=100 * len(slope))[0])


def _blend(loss: float, subset: tuple[int, ...], weights: np.ndarray) -> Blend:
    used = weights > _LEAST_WEIGHT
    shares = weights[used] / weights[used].sum()
    return Blend(float(loss), tuple(np.array(subset)[used].tolist()), tuple(shares.tolist()))


def brier_solver(products: np.ndarray, pull: float = 0) -> Solver:
    """With the inner products G of the learners' errors, the Brier score of weights w is w'Gw.

    `pull` times the best learner's score times w'w is added, which favours equal weights.
    """
    products = products + pull * products.diagonal().min() * np.eye(len(products))

    @cache
    def solve(subset: tuple[int, ...]) -> Blend:
        own = products[np.ix_(subset, subset)]
        weights = _nonnegative_minimum(own, np.ones(len(subset)))
        weights /= weights.sum()
        return _blend(weights @ own @ weights, subset, weights)

    return solve


def log_loss_solver(of_truth: np.ndarray, row_weights: np.ndarray, pull: float = 0) -> Solver:
    """`of_truth` (learners, rows) is the probability that each learner gave the true class.

    Newton's method on log loss plus the sum of the weights, whose minimum has a sum of 1.

    `pull` is as for the Brier score. It adds a row for each learner, which that one alone gets half
    wrong: -8 log(1 - w / 2) is about w^2, plus a term whose sum is the same for all weights.
    """
    of_truth = of_truth.astype(float).clip(LEAST_PROBABILITY)
    shares, count = row_weights / row_weights.sum(), len(of_truth)
    if pull:
        added = np.full(count, 8 * pull * (-np.log(of_truth) @ shares).min())
        of_truth, shares = np.hstack([of_truth, 1 - np.eye(count) / 2]), np.r_[shares, added]
        shares /= shares.sum()

    @cache
    def solve(subset: tuple[int, ...]) -> Blend:
        given = of_truth[list(subset)]

        def loss(weights: np.ndarray) -> float:
            return float(-shares @ np.log(weights @ given / weights.sum()))

        weights = np.full(len(subset), 1 / len(subset))
        least = loss(weights)
        for _ in range(_NEWTON_STEPS):
            ratios = given / (weights @ given)
            pull = ratios @ shares
            if pull.max() < 1 + 1e-8:  # bounds what is left to gain
                break
            aim = _nonnegative_minimum((ratios * shares) @ ratios.T, 2 * pull - 1)
            steps = (weights + 0.5**halved * (aim - weights) for halved in range(30))
            better = next((step for step in steps if step.any() and loss(step) < least), None)
            if better is None:
                break
            weights = better / better.sum()
            least = loss(weights)
        return _blend(least, subset, weights)

    return solve


def best_blend(solve: Solver, learners: int, size: int, budget: int) -> tuple[Blend, bool]:
    """The least loss with at most `size` members, and whether that is proven within the `budget`.

    Branch and bound. A set's best blend bounds those of its subsets. If it has too many members,
    each branch leaves one out and keeps the heavier ones, so that no subset is met twice.
    """
    everyone = tuple(range(learners))
    best = solve(everyone)
    queue: list[tuple[Blend, tuple[int, ...], tuple[int, ...]]] = [(best, everyone, ())]
    while len(best.members) > size:
        lightest = best.members[int(np.argmin(best.weights))]
        best = solve(tuple(member for member in best.members if member != lightest))
    while queue and queue[0][0].loss < best.loss - 1e-12:
        if (budget := budget - 1) < 0:
            return best, False
        blend, allowed, kept = heapq.heappop(queue)
        if len(blend.members) <= size:
            return blend, True
        for _, member in sorted(zip(blend.weights, blend.members, strict=True), reverse=True):
            if member in kept:
                continue
            rest = tuple(other for other in allowed if other != member)
            heapq.heappush(queue, (solve(rest), rest, kept))
            kept = tuple(sorted((*kept, member)))
            if len(kept) == size:
                heapq.heappush(queue, (solve(kept), kept, kept))
                break
    return best, True
