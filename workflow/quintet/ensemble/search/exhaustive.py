"""Search costs that have no bound, by scoring every combination a block at a time."""

from collections.abc import Iterator
from math import comb

import numpy as np

from quintet.ensemble.jit import kernel
from quintet.ensemble.search import local
from quintet.ensemble.search.ranking import Evaluate, Ranking, merge, rank

_BLOCK_CELLS = 2**17  # 1 MiB of indices, by judgement: memory against the overhead of a call


@kernel
def _fill_block(block: np.ndarray, members: np.ndarray, learners: int) -> None:
    """Write consecutive combinations from `members` on, and leave it at the next one."""
    size = len(members)
    for row in range(len(block)):
        for m in range(size):
            block[row, m] = members[m]
        last = size - 1
        while last > 0 and members[last] == learners - size + last:
            last -= 1
        members[last] += 1
        for m in range(last + 1, size):
            members[m] = members[m - 1] + 1


def combinations(learners: int, size: int, count: int) -> Iterator[np.ndarray]:
    """Yield the first `count` combinations in blocks, in the order of `itertools.combinations`."""
    members, count = np.arange(size), min(count, comb(learners, size))
    while count:
        block = np.empty((min(count, max(1, _BLOCK_CELLS // size)), size), np.int64)
        _fill_block(block, members, learners)
        count -= len(block)
        yield block


def scan(evaluate: Evaluate, hits: np.ndarray, size: int, keep: int, count: int) -> Ranking:
    """Rank the best `keep` of the first `count` combinations. It is exact if those are all."""
    best = Ranking(np.zeros((0, size), np.int64), np.zeros(0, np.int64), False)
    for block in combinations(len(hits), size, count):
        costs = evaluate(block)
        contenders = costs <= (best.costs[-1] if len(best.costs) == keep else costs.max())
        leaders = rank(block[contenders], costs[contenders], hits, keep)
        best = merge([best, leaders], hits, keep, count >= comb(len(hits), size))
    return best


def search(evaluate: Evaluate, hits: np.ndarray, size: int, keep: int, evaluations: int) -> Ranking:
    """Scan all combinations if there are at most `evaluations`; otherwise search locally."""
    if comb(len(hits), size) <= evaluations:
        return scan(evaluate, hits, size, keep, evaluations)
    start = np.argsort(-hits, kind="stable")[:size]
    return local.restarts(evaluate, start, hits, keep, evaluations)
