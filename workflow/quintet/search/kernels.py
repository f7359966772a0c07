"""Compiled branch and bound over combinations, with the plurality vote on bit sets.

The vote is followed with thermometer codes. After `d` members, bit `x` of `truths[d, c]` says
that example `x` has at least `c` right votes, and of `rivals[d, c]` that it needs at least `c`
to win: as many as the strongest wrong label has, and one more if that label wins a tie.

With two classes the number needed is a constant, so `rivals` is not kept. An even ensemble
needs more than half, with class 0 given a head start of one vote for the ties it wins.
"""

import heapq

import numpy as np

from quintet.measures.bits import kernel, popcount

FAR = 2**61  # above any cost, with room to add one


@kernel
def _blank(first: np.ndarray, size: int, binary: bool) -> tuple[np.ndarray, np.ndarray]:
    truths = np.zeros((size + 1, size + 2, len(first)), np.uint64)
    rivals = np.zeros((1 if binary else size + 2, size + 2, len(first)), np.uint64)
    for w in range(len(first)):
        for d in range(size + 1):
            truths[d, 0, w] = ~np.uint64(0)
        if not binary:
            rivals[0, 1, w] = ~first[w]
        elif size % 2 == 0:
            truths[0, 1, w] = first[w]
    return truths, rivals


@kernel
def _add_plural(
    truths: np.ndarray,
    rivals: np.ndarray,
    d: int,
    members: np.ndarray,
    right: np.ndarray,
    planes: np.ndarray,
    earlier: np.ndarray,
) -> None:
    """Fill level d + 1 with the votes of `members[d]` added."""
    j, words, spare = members[d], right.shape[1], len(rivals) - 1
    for w in range(words):  # the spare level counts votes for the newcomer's own wrong label
        rivals[spare, 1, w] = ~right[j, w]
        rivals[spare, 2, w] = earlier[j, w]
    for m in range(d):
        i = members[m]
        for w in range(words):
            rivals[spare, 0, w] = planes[i, 0, w] ^ planes[j, 0, w]
        for b in range(1, planes.shape[1]):
            for w in range(words):
                rivals[spare, 0, w] |= planes[i, b, w] ^ planes[j, b, w]
        for w in range(words):
            rivals[spare, m + 3, w] = rivals[spare, m + 2, w] & ~rivals[spare, 0, w]
        for c in range(m + 2, 1, -1):
            for w in range(words):
                rivals[spare, c, w] |= rivals[spare, c - 1, w] & ~rivals[spare, 0, w]
    for c in range(1, d + 3):
        for w in range(words):
            rivals[d + 1, c, w] = rivals[d, c, w] | rivals[spare, c, w]
            truths[d + 1, c, w] = truths[d, c, w] | (truths[d, c - 1, w] & right[j, w])


@kernel
def _behind(truths: np.ndarray, rivals: np.ndarray, d: int, gap: int, out: np.ndarray) -> None:
    """The examples that `gap` more right votes would not win."""
    for w in range(len(out)):
        out[w] = 0
    for c in range(gap + 1, d + 2):
        for w in range(len(out)):
            out[w] |= rivals[d, c, w] & ~truths[d, c - gap, w]


@kernel
def _weigh(examples: np.ndarray, weight: np.ndarray) -> int:
    total = 0
    for w in range(len(weight)):
        total += weight[w] * popcount(examples[w])
    return total


@kernel
def vote_errors(
    ensembles: np.ndarray,
    right: np.ndarray,
    planes: np.ndarray,
    earlier: np.ndarray,
    first: np.ndarray,
    weight: np.ndarray,
) -> np.ndarray:
    """The weight of the examples on which each ensemble's plurality vote is wrong."""
    count, size = ensembles.shape
    truths, rivals = _blank(first, size, np.bool_(False))
    errors, lost = np.zeros(count, np.int64), np.zeros_like(first)
    for e in range(count):
        shared = 0  # levels that the previous ensemble left as they should be
        while e and shared < size - 1 and ensembles[e, shared] == ensembles[e - 1, shared]:
            shared += 1
        for d in range(shared, size):
            _add_plural(truths, rivals, d, ensembles[e], right, planes, earlier)
        _behind(truths, rivals, size, np.int64(0), lost)
        errors[e] = _weigh(lost, weight)
    return errors


@kernel
def branch_and_bound(
    unary: np.ndarray,
    pair: np.ndarray,
    links: np.ndarray,
    hits: np.ndarray,
    most_hits: np.ndarray,
    price: np.ndarray,
    least_price: np.ndarray,
    cap: int,
    per_error: int,
    right: np.ndarray,
    planes: np.ndarray,
    earlier: np.ndarray,
    first: np.ndarray,
    weight: np.ndarray,
    found: np.ndarray,
    worst_cost: int,
    worst_hits: int,
    budget: int,
) -> tuple[int, bool]:
    """Fill `found` with the best combinations; return how many, and whether the search ended.

    Only those better than (`worst_cost`, `worst_hits`) count. Combinations are met in pool
    order, so of two equals the first stays. `links[r, j]` is the least that learner `j` adds by
    its pairs with `r` later learners. `most_hits[r, j]` and `least_price[r, j]` are the best
    that `r` learners after `j` can add. A unit of `budget` is about one word operation.
    """
    (keep, size), (learners, words) = found.shape, right.shape
    binary, needed = planes.shape[1] == 1, size // 2 + 1
    unweighted = weight[-1] == 1
    truths, rivals = _blank(first, size, binary)
    doomed, undecided = np.zeros_like(first), np.zeros_like(first)
    adds = np.zeros((size, learners), np.int64)  # what each learner would add at each depth
    floor = np.zeros((size, learners), np.int64)  # the least any completion through it would add
    costs, totals = np.zeros(size, np.int64), np.zeros(size, np.int64)
    prices, lost = np.zeros(size, np.int64), np.zeros(size, np.int64)
    members, tails = np.full(size, -1, np.int64), np.zeros(size + 1, np.int64)
    heap = [(0, 0, 0, 0) for _ in range(0)]  # worst first: -cost, hits, -arrival, row of `found`
    for j in range(learners):
        adds[0, j] = unary[j]
    d, arrival, entering = 0, 0, True
    while d >= 0:
        left = size - d
        if entering:
            start = members[d - 1] + 1 if d else 0
            members[d], entering = start - 1, False
            budget -= left * (learners - start) + 20
            if left > 1:  # tails[r]: the least that r of the learners after j can add
                for r in range(1, left):
                    tails[r] = FAR
                for j in range(learners - 1, start - 1, -1):
                    floor[d, j] = adds[d, j] + links[left - 1, j] + tails[left - 1]
                    for r in range(min(left - 1, learners - j), 0, -1):
                        tails[r] = min(tails[r], adds[d, j] + links[r - 1, j] + tails[r - 1])
        if budget < 0:
            return len(heap), False
        base = costs[d] + per_error * lost[d]
        for j in range(members[d] + 1, learners - left + 1):
            cost = base + (floor[d, j] if left > 1 else adds[d, j])
            if cost > worst_cost or prices[d] + price[j] + least_price[left - 1, j] > cap:
                continue
            total = totals[d] + hits[j]
            if cost == worst_cost and total + most_hits[left - 1, j] <= worst_hits:
                continue
            members[d] = j
            errors = 0
            if per_error and left == 1:
                budget -= words
                if unweighted:  # the hottest loop, which a multiplication slows by half
                    for w in range(words):
                        errors += popcount(undecided[w] & ~right[j, w])
                else:
                    for w in range(words):
                        errors += weight[w] * popcount(undecided[w] & ~right[j, w])
                if cost + per_error * errors > worst_cost:
                    continue
                errors += lost[d]
            if per_error and not binary:  # here a wrong last vote can also break a tie
                budget -= words * (d + 1) * (d + 3 + planes.shape[1])
                _add_plural(truths, rivals, d, members, right, planes, earlier)
                _behind(truths, rivals, d + 1, left - 1, doomed)
                errors = _weigh(doomed, weight)
            elif per_error and left == 2:  # in one pass: no deeper level is needed
                budget -= words
                low, high = needed - 2, needed - 1
                for w in range(words):
                    alive = truths[d, high, w] | (truths[d, low, w] & right[j, w])
                    won = truths[d, needed, w] | (truths[d, high, w] & right[j, w])
                    undecided[w], doomed[w] = alive & ~won, ~alive
                if unweighted:
                    for w in range(words):
                        errors += popcount(doomed[w])
                else:
                    errors = _weigh(doomed, weight)
            elif per_error and left > 1:
                fewest = max(needed - left + 1, 0)
                for c in range(max(fewest, 1), min(needed, d + 2) + 1):
                    budget -= words
                    for w in range(words):
                        truths[d + 1, c, w] = truths[d, c, w] | (truths[d, c - 1, w] & right[j, w])
                for w in range(words):
                    errors += weight[w] * popcount(~truths[d + 1, fewest, w])
            cost += per_error * (errors - lost[d])
            if cost > worst_cost:
                continue
            if left > 1:
                if per_error and left == 2 and not binary:
                    _behind(truths, rivals, d + 1, left - 2, undecided)
                    for w in range(words):
                        undecided[w] &= ~doomed[w]
                for later in range(j + 1, learners):
                    adds[d + 1, later] = adds[d, later] + pair[j, later]
                costs[d + 1], totals[d + 1] = costs[d] + adds[d, j], total
                prices[d + 1], lost[d + 1] = prices[d] + price[j], errors
                entering = True
                break
            if cost < worst_cost or total > worst_hits:
                row = len(heap) if len(heap) < keep else heapq.heappop(heap)[3]
                for m in range(size):
                    found[row, m] = members[m]
                arrival, budget = arrival + 1, budget - 100
                heapq.heappush(heap, (-cost, total, -arrival, row))
                if len(heap) == keep:
                    worst_cost, worst_hits = -heap[0][0], heap[0][1]
        d += 1 if entering else -1
    return len(heap), True


@kernel
def later_sums(table: np.ndarray, most: int) -> np.ndarray:
    """At [r, j], the sum of the r smallest of `table[j, j + 1:]`, for r below `most`."""
    sums = np.zeros((most, len(table)), np.int64)
    smallest = np.empty(most, np.int64)
    for j in range(len(table)):
        smallest[:] = FAR
        for value in table[j, j + 1 :]:
            for r in range(most):
                smallest[r], value = min(smallest[r], value), max(smallest[r], value)
        for r in range(1, min(most, len(table) - j)):
            sums[r, j] = sums[r - 1, j] + smallest[r - 1]
    return sums
