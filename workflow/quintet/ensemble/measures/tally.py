"""Compute the counts that every measure is a formula of, for many ensembles of one size at once.

A reduced matrix only drops examples on which all members are right or all are wrong, so its
counts are the full ones less those two numbers, and no row is ever copied.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from quintet.ensemble.jit import kernel, popcount
from quintet.ensemble.measures.bits import PackedLabels
from quintet.ensemble.measures.pairs import Pairs, pair_sums

ROW_SETS = ("full", "mr", "mrp")


@kernel
def _count_votes(right: np.ndarray, ensembles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Count the examples by right votes, and each member's errors that the majority covers."""
    count, size = ensembles.shape
    depth = int(np.log2(size)) + 1
    votes = np.zeros((count, size + 1), np.int64)
    covered = np.zeros((count, size), np.int64)
    digits = np.zeros(depth, np.uint64)  # 64 binary counters side by side
    for row in range(count):
        for w in range(right.shape[1]):
            digits[:] = 0
            for m in range(size):
                carry = right[ensembles[row, m], w]
                for d in range(depth):
                    digits[d], carry = digits[d] ^ carry, digits[d] & carry
            majority = np.uint64(0)
            for number in range(size + 1):
                matches = ~np.uint64(0)
                for d in range(depth):
                    matches &= digits[d] if number >> d & 1 else ~digits[d]
                votes[row, number] += popcount(matches)
                if 2 * number > size:
                    majority |= matches
            for m in range(size):
                covered[row, m] += popcount(majority & ~right[ensembles[row, m], w])
    return votes, covered


@kernel
def _count_splits_where_all_wrong(
    right: np.ndarray, planes: np.ndarray, ensembles: np.ndarray
) -> np.ndarray:
    """Count the pairs of different labels on the examples that every member gets wrong."""
    splits = np.zeros(len(ensembles), np.int64)
    for row, members in enumerate(ensembles):
        for w in range(right.shape[1]):
            wrong = ~np.uint64(0)
            for i in members:
                wrong &= ~right[i, w]
            for a in range(len(members) if wrong else 0):
                for b in range(a):
                    differ = np.uint64(0)
                    for d in range(planes.shape[1]):
                        differ |= planes[members[a], d, w] ^ planes[members[b], d, w]
                    splits[row] += popcount(differ & wrong)
    return splits


@kernel
def _mean_q_and_rho(
    n11: np.ndarray, n: int, ensembles: np.ndarray, all_right: np.ndarray, all_wrong: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Average Q and rho over pairs, leaving out so many `all_right` and `all_wrong` rows."""
    count, size = ensembles.shape
    q, rho = np.zeros(count), np.zeros(count)
    hits = np.diag(n11).copy()
    for row in range(count):
        for x in range(size):
            i = ensembles[row, x]
            for y in range(x):
                j = ensembles[row, y]
                both = n11[i, j]
                b, c = float(hits[i] - both), float(hits[j] - both)
                a, d = float(both - all_right[row]), n - both - b - c - all_wrong[row]
                total, margins = a * d + b * c, (a + b) * (c + d) * (a + c) * (b + d)
                q[row] += (a * d - b * c) / total if total else 1.0
                rho[row] += (a * d - b * c) / np.sqrt(margins) if margins else 1.0
    pairs = size * (size - 1) / 2
    return q / pairs, rho / pairs


class VoteCounts:
    """The counts of votes over all examples, for `ensembles` of shape (ensembles, size)."""

    def __init__(self, packed: PackedLabels, pairs: Pairs, ensembles: np.ndarray) -> None:
        self.packed, self.pairs = packed, pairs
        self.ensembles = np.ascontiguousarray(ensembles, np.int64)
        self.votes, self.covered = _count_votes(packed.right, self.ensembles)
        self.votes[:, -1] -= packed.padding

    @cached_property
    def hits(self) -> np.ndarray:
        return self.pairs.n11.diagonal()[self.ensembles]


@dataclass(frozen=True)
class SubsetCounts:
    """The counts of votes on one row set. Every result has one entry per ensemble."""

    vote_counts: VoteCounts
    rows: str = "full"

    @property
    def size(self) -> int:
        return int(self.vote_counts.ensembles.shape[1])

    @property
    def right(self) -> np.ndarray:
        """The possible numbers of right votes: the papers' `l`."""
        return np.arange(self.size + 1)

    @property
    def wrong(self) -> np.ndarray:
        """The matching numbers of wrong votes: the papers' `f`."""
        return self.size - self.right

    @cached_property
    def _dropped(self) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of examples left out because all members are right, and all are wrong."""
        votes = self.vote_counts.votes
        return votes[:, -1] * (self.rows == "mr"), votes[:, 0] * (self.rows != "full")

    @cached_property
    def examples(self) -> np.ndarray:
        return self.vote_counts.pairs.n - self._dropped[0] - self._dropped[1]

    def mean(self, value: np.ndarray) -> np.ndarray:
        """Average over the examples a value that depends on the number of right votes."""
        value = np.array(value, float)
        value[-1] *= self.rows != "mr"
        value[0] *= self.rows == "full"
        return self.vote_counts.votes @ value / self.examples

    @property
    def errors(self) -> np.ndarray:
        """Each member's number of errors, of shape (ensembles, size)."""
        return self.vote_counts.pairs.n - self.vote_counts.hits - self._dropped[1][:, None]

    @cached_property
    def association(self) -> tuple[np.ndarray, np.ndarray]:
        pairs = self.vote_counts.pairs
        q, rho = _mean_q_and_rho(pairs.n11, pairs.n, self.vote_counts.ensembles, *self._dropped)
        return q, rho

    @property
    def different_errors(self) -> np.ndarray:
        """The mean over pairs of N00 different over N."""
        packed, ensembles = self.vote_counts.packed, self.vote_counts.ensembles
        table = self.vote_counts.pairs.n00_different
        if not table.any():
            return np.zeros(len(ensembles))
        count = pair_sums(table, ensembles)
        if self.rows != "full":
            count -= _count_splits_where_all_wrong(packed.right, packed.planes, ensembles)
        return count / (self.size * (self.size - 1) / 2) / self.examples

    @property
    def distance_to_best(self) -> np.ndarray:
        """The members' mean Hamming distance to the first of the most accurate, over N."""
        ensembles, pairs = self.vote_counts.ensembles, self.vote_counts.pairs
        best = np.take_along_axis(ensembles, self.vote_counts.hits.argmax(axis=1)[:, None], axis=1)
        distances = pairs.n10[best, ensembles] + pairs.n10[ensembles, best]
        return distances.mean(axis=1) / self.examples
