"""Run compiled branch and bound over combinations, with the plurality vote on bit sets.

The vote is followed with thermometer codes. After `d` members, bit `x` of `truths[d, c]` says
that example `x` has at least `c` right votes, and of `rivals[d, c]` that it needs at least `c`
to win: as many as the strongest wrong label has, and one more if that label wins a tie.

With two classes the number needed is a constant, so `rivals` is not kept. An even ensemble
needs more than half, with class 0 given a head start of one vote for the ties it wins.

The steps stay in one file because numba renews a cached kernel only when its own file changes.
"""

import heapq
from typing import NamedTuple

import numpy as np

from quintet.ensemble.jit import kernel, popcount, step
from quintet.ensemble.measures.bits import PackedLabels

INFINITE_COST = 2**61  # above any cost, with room to add one


class CostTerms(NamedTuple):
    unary: np.ndarray  # (learners,)
    pair: np.ndarray  # (learners, learners)
    least_pairs: np.ndarray  # [count, learner]: the least its pairs with so many later ones add
    per_error: int


class HitBounds(NamedTuple):
    each: np.ndarray  # (learners,)
    most_after: np.ndarray  # [count, learner]: the most that so many later learners add


class PriceBounds(NamedTuple):
    each: np.ndarray  # (learners,)
    least_after: np.ndarray  # [count, learner]: the least that so many later learners add
    cap: int


class Problem(NamedTuple):
    """A search for the least cost within the cap on prices, in which more hits break a tie."""

    costs: CostTerms
    hits: HitBounds
    prices: PriceBounds
    packed: PackedLabels


class Score(NamedTuple):
    cost: int
    hits: int


class _Votes(NamedTuple):
    truths: np.ndarray  # (depths, counts, words)
    rivals: np.ndarray  # the same, and a spare level
    doomed: np.ndarray  # (words,): lost in a multiclass vote, whoever else joins
    undecided: np.ndarray  # (words,): won if the last member is right, and else in doubt


class _Path(NamedTuple):
    """The combination being built. Each sum is over the members before that depth."""

    members: np.ndarray
    cost: np.ndarray  # of member and pair terms
    hits: np.ndarray
    price: np.ndarray
    lost: np.ndarray  # the weight of the doomed examples
    adds: np.ndarray  # [depth, learner]: what the learner would add to the cost
    floor: np.ndarray  # [depth, learner]: the least that any completion through it would add


@step
def _range_after(learner: int, end: int) -> range:
    return range(max(learner + 1, 0), end)  # plainly not negative, so indexing needs no check


@step
def _is_binary(packed: PackedLabels) -> bool:
    return packed.planes.shape[1] == 1


@step
def _is_unweighted(packed: PackedLabels) -> bool:
    return packed.weight[-1] == 1  # the heaviest examples come last


@kernel
def _blank_votes(first: np.ndarray, size: int, binary: bool) -> _Votes:
    truths = np.zeros((size + 1, size + 2, len(first)), np.uint64)
    rivals = np.zeros((1 if binary else size + 2, size + 2, len(first)), np.uint64)
    for word in range(len(first)):
        for depth in range(size + 1):
            truths[depth, 0, word] = ~np.uint64(0)
        if not binary:
            rivals[0, 1, word] = ~first[word]
        elif size % 2 == 0:
            truths[0, 1, word] = first[word]
    return _Votes(truths, rivals, np.zeros_like(first), np.zeros_like(first))


@step
def _add_votes(votes: _Votes, packed: PackedLabels, members: np.ndarray, depth: int) -> None:
    """Fill the next level with the votes of `members[depth]` added."""
    truths, rivals, right, planes = votes.truths, votes.rivals, packed.right, packed.planes
    newcomer, words, spare = members[depth], right.shape[1], len(rivals) - 1
    for word in range(words):  # the spare level counts votes for the newcomer's own wrong label
        rivals[spare, 1, word] = ~right[newcomer, word]
        rivals[spare, 2, word] = packed.earlier[newcomer, word]
    for place in range(depth):
        member = members[place]
        for word in range(words):  # count 0 is free to hold where the two labels differ
            rivals[spare, 0, word] = planes[member, 0, word] ^ planes[newcomer, 0, word]
        for bit in range(1, planes.shape[1]):
            for word in range(words):
                rivals[spare, 0, word] |= planes[member, bit, word] ^ planes[newcomer, bit, word]
        for word in range(words):
            same = ~rivals[spare, 0, word]
            rivals[spare, place + 3, word] = rivals[spare, place + 2, word] & same
        for count in range(place + 2, 1, -1):
            for word in range(words):
                same = ~rivals[spare, 0, word]
                rivals[spare, count, word] |= rivals[spare, count - 1, word] & same
    for count in range(1, depth + 3):
        for word in range(words):
            rivals[depth + 1, count, word] = rivals[depth, count, word] | rivals[spare, count, word]
            raised = truths[depth, count - 1, word] & right[newcomer, word]
            truths[depth + 1, count, word] = truths[depth, count, word] | raised


@step
def _mark_losing(votes: _Votes, depth: int, gap: int, out: np.ndarray) -> None:
    """Mark in `out` the examples that `gap` more right votes would not win."""
    truths, rivals = votes.truths, votes.rivals
    for word in range(len(out)):
        out[word] = 0
    for count in range(gap + 1, depth + 2):
        for word in range(len(out)):
            out[word] |= rivals[depth, count, word] & ~truths[depth, count - gap, word]


@step
def _total_weight(examples: np.ndarray, weight: np.ndarray) -> int:
    total = 0
    for word in range(len(weight)):
        total += weight[word] * popcount(examples[word])
    return total


@kernel
def vote_errors(packed: PackedLabels, ensembles: np.ndarray) -> np.ndarray:
    """Sum the weight of the examples on which each ensemble's plurality vote is wrong."""
    count, size = ensembles.shape
    votes, errors = _blank_votes(packed.first, size, np.bool_(False)), np.zeros(count, np.int64)
    for row in range(count):
        shared = 0  # levels that the previous ensemble left as they should be
        while row and shared < size - 1 and ensembles[row, shared] == ensembles[row - 1, shared]:
            shared += 1
        for depth in range(shared, size):
            _add_votes(votes, packed, ensembles[row], depth)
        _mark_losing(votes, size, np.int64(0), votes.doomed)
        errors[row] = _total_weight(votes.doomed, packed.weight)
    return errors


@step
def _missed_undecided_weight(votes: _Votes, packed: PackedLabels, learner: int) -> int:
    """Sum the weight of the undecided examples that the learner gets wrong."""
    undecided, right, weight = votes.undecided, packed.right[learner], packed.weight
    missed = 0
    if _is_unweighted(packed):  # the hottest loop, which a multiplication slows by half
        for word in range(len(right)):
            missed += popcount(undecided[word] & ~right[word])
    else:
        for word in range(len(right)):
            missed += weight[word] * popcount(undecided[word] & ~right[word])
    return missed


@step
def _vote_multiclass(
    votes: _Votes, packed: PackedLabels, members: np.ndarray, depth: int
) -> tuple[int, int]:
    """Add `members[depth]`. Return the weight of the doomed examples, and the work done."""
    _add_votes(votes, packed, members, depth)
    _mark_losing(votes, depth + 1, len(members) - depth - 1, votes.doomed)
    work = len(votes.doomed) * (depth + 1) * (depth + 3 + packed.planes.shape[1])
    return _total_weight(votes.doomed, packed.weight), work


@step
def _mark_undecided(votes: _Votes, depth: int) -> None:
    """Prepare a multiclass vote for its last member, who joins at `depth`."""
    _mark_losing(votes, depth, np.int64(0), votes.undecided)
    for word in range(len(votes.doomed)):
        votes.undecided[word] &= ~votes.doomed[word]


@step
def _vote_binary(
    votes: _Votes, packed: PackedLabels, learner: int, depth: int, size: int
) -> tuple[int, int]:
    """Add a learner to a vote of two classes, keeping only the counts that can still decide it.

    Return the weight of the doomed examples, and the work done.
    """
    truths, right, words = votes.truths, packed.right, packed.right.shape[1]
    needed = size // 2 + 1
    fewest = max(needed - (size - depth - 1), 0)
    lost = work = 0
    for count in range(max(fewest, 1), min(needed, depth + 2) + 1):
        work += words
        for word in range(words):
            raised = truths[depth, count - 1, word] & right[learner, word]
            truths[depth + 1, count, word] = truths[depth, count, word] | raised
    for word in range(words):
        lost += packed.weight[word] * popcount(~truths[depth + 1, fewest, word])
    return lost, work


@step
def _vote_binary_last_but_one(
    votes: _Votes, packed: PackedLabels, learner: int, size: int
) -> tuple[int, int]:
    """Add the last member but one as `_vote_binary` would, and mark the undecided in that pass."""
    truths, right, needed = votes.truths[size - 2], packed.right[learner], size // 2 + 1
    two_short, one_short, enough = truths[needed - 2], truths[needed - 1], truths[needed]
    lost, words = 0, len(right)
    for word in range(words):
        alive = one_short[word] | (two_short[word] & right[word])
        won = enough[word] | (one_short[word] & right[word])
        votes.undecided[word] = alive & ~won
        lost += packed.weight[word] * popcount(~alive)
    return lost, words


@kernel
def _blank_path(unary: np.ndarray, size: int) -> _Path:
    adds = np.zeros((size, len(unary)), np.int64)
    for learner in range(len(unary)):
        adds[0, learner] = unary[learner]
    return _Path(
        members=np.zeros(size, np.int64),
        cost=np.zeros(size, np.int64),
        hits=np.zeros(size, np.int64),
        price=np.zeros(size, np.int64),
        lost=np.zeros(size, np.int64),
        adds=adds,
        floor=np.zeros_like(adds),
    )


@step
def _enter_depth(problem: Problem, path: _Path, depth: int) -> int:
    """Start on the candidates for `depth`, and set their floors. Return the work done."""
    adds, floor = path.adds[depth], path.floor[depth]
    least_pairs, left, learners = problem.costs.least_pairs, len(path.members) - depth, len(adds)
    path.members[depth] = path.members[depth - 1] if depth else -1
    start = max(path.members[depth] + 1, 0)
    if left > 1:
        for learner in _range_after(start - 1, learners):
            floor[learner] = adds[learner]
        for count in range(1, left):  # from floors with `count - 1` later learners to `count`
            pairs, tail = least_pairs[count], INFINITE_COST
            for learner in range(learners - count, start - 1, -1):
                fewer = floor[learner]
                floor[learner] = adds[learner] + pairs[learner] + tail
                tail = min(tail, fewer)
    return left * (learners - start) + 20


@step
def _is_hopeless(
    problem: Problem, path: _Path, depth: int, learner: int, least_cost: int, bound: Score
) -> bool:
    """Tell whether every completion through the learner is over the cap or cannot beat `bound`."""
    if least_cost > bound.cost:
        return True
    hits, prices, later = problem.hits, problem.prices, len(path.members) - depth - 1
    if path.price[depth] + prices.each[learner] + prices.least_after[later, learner] > prices.cap:
        return True
    return (
        least_cost == bound.cost
        and path.hits[depth] + hits.each[learner] + hits.most_after[later, learner] <= bound.hits
    )


@step
def _extend_path(problem: Problem, path: _Path, depth: int, lost: int) -> None:
    """Carry the sums to the next depth, with `path.members[depth]` in them."""
    learner = path.members[depth]
    adds, next_adds, pair = path.adds[depth], path.adds[depth + 1], problem.costs.pair[learner]
    for later in _range_after(learner, len(adds)):
        next_adds[later] = adds[later] + pair[later]
    path.cost[depth + 1] = path.cost[depth] + adds[learner]
    path.hits[depth + 1] = path.hits[depth] + problem.hits.each[learner]
    path.price[depth + 1] = path.price[depth] + problem.prices.each[learner]
    path.lost[depth + 1] = lost


@step
def _next_member(
    problem: Problem, votes: _Votes, path: _Path, depth: int, bound: Score
) -> tuple[bool, int]:
    """Move the member at `depth`, not the last, on to the next one that may beat `bound`.

    Return whether there is one, and the work done.
    """
    packed, per_error, members = problem.packed, problem.costs.per_error, path.members
    size, floor, spent = len(members), path.floor[depth], 0
    left, base = size - depth, path.cost[depth] + per_error * path.lost[depth]
    for learner in _range_after(members[depth], len(floor) - left + 1):
        if _is_hopeless(problem, path, depth, learner, base + floor[learner], bound):
            continue
        members[depth] = learner
        if not per_error:
            lost = work = 0
        elif not _is_binary(packed):
            lost, work = _vote_multiclass(votes, packed, members, depth)
        elif left == 2:
            lost, work = _vote_binary_last_but_one(votes, packed, learner, size)
        else:
            lost, work = _vote_binary(votes, packed, learner, depth, size)
        spent += work
        if path.cost[depth] + floor[learner] + per_error * lost <= bound.cost:
            if per_error and left == 2 and not _is_binary(packed):
                _mark_undecided(votes, depth + 1)
            _extend_path(problem, path, depth, lost)
            return True, spent
    return False, spent


@step
def _next_last_member(
    problem: Problem, votes: _Votes, path: _Path, bound: Score
) -> tuple[Score, int]:
    """Move the last member on to the next one whose combination beats `bound`.

    Return its score, with a cost of `INFINITE_COST` if there is none, and the work done.
    """
    packed, per_error, members = problem.packed, problem.costs.per_error, path.members
    depth, spent = len(members) - 1, 0
    adds, base = path.adds[depth], path.cost[depth] + per_error * path.lost[depth]
    for learner in _range_after(members[depth], len(adds)):
        cost = base + adds[learner]
        if _is_hopeless(problem, path, depth, learner, cost, bound):
            continue
        if per_error:
            cost += per_error * _missed_undecided_weight(votes, packed, learner)
            spent += packed.right.shape[1]
            if cost > bound.cost:
                continue
        members[depth] = learner
        if per_error and not _is_binary(packed):  # here a wrong last vote can also break a tie
            lost, work = _vote_multiclass(votes, packed, members, depth)
            cost, spent = path.cost[depth] + adds[learner] + per_error * lost, spent + work
        hits = path.hits[depth] + problem.hits.each[learner]
        if cost < bound.cost or (cost == bound.cost and hits > bound.hits):
            return Score(cost, hits), spent
    return Score(INFINITE_COST, 0), spent


@kernel
def branch_and_bound(
    problem: Problem, best: np.ndarray, bound: Score, budget: int
) -> tuple[int, bool]:
    """Fill `best` with the best combinations; return how many, and whether the search ended.

    Only those better than `bound` count. Combinations are met in pool order, so of two equals the
    first stays. A unit of `budget` is about one word operation.
    """
    keep, size = best.shape
    votes = _blank_votes(problem.packed.first, size, _is_binary(problem.packed))
    path = _blank_path(problem.costs.unary, size)
    heap = [(0, 0, 0, 0) for _ in range(0)]  # worst first: -cost, hits, -arrival, row of `best`
    members, depth, arrival, entering = path.members, np.int64(0), 0, True
    while depth >= 0:
        if entering:
            budget -= _enter_depth(problem, path, depth)
        if budget < 0:
            return len(heap), False
        if depth < size - 1:
            entering, work = _next_member(problem, votes, path, depth, bound)
            depth, budget = depth + (1 if entering else -1), budget - work
            continue
        while True:
            score, work = _next_last_member(problem, votes, path, bound)
            budget -= work
            if score.cost == INFINITE_COST:
                break
            row = len(heap) if len(heap) < keep else heapq.heappop(heap)[3]
            for place in range(size):
                best[row, place] = members[place]
            arrival, budget = arrival + 1, budget - 100
            heapq.heappush(heap, (-score.cost, score.hits, -arrival, row))
            if len(heap) == keep:
                bound = Score(-heap[0][0], heap[0][1])
        depth, entering = depth - 1, False
    return len(heap), True


@kernel
def later_sums(table: np.ndarray, size: int) -> np.ndarray:
    """Sum the `count` smallest of `table[row, row + 1:]` at [count, row], for count < `size`."""
    sums = np.zeros((size, len(table)), np.int64)
    smallest = np.empty(size, np.int64)
    for row in range(len(table)):
        smallest[:] = INFINITE_COST
        for value in table[row, row + 1 :]:
            for place in range(size):
                smallest[place], value = min(smallest[place], value), max(smallest[place], value)
        for count in range(1, min(size, len(table) - row)):
            sums[count, row] = sums[count - 1, row] + smallest[count - 1]
    return sums
