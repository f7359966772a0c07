"""Whether the rows in some bins have moved from how they were spread in training."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

_MOST_CASES = 5000  # with more, differences that are too small to matter would count
_CUTS = 8


class BinShift(NamedTuple):
    """The set of `bins` whose share of the rows changed most clearly.

    `p` is the chance of so clear a change in any of the sets that were tried, at most.
    """

    bins: np.ndarray
    before: float
    now: float
    p: float


def sets_of_bins(values: int, further: int, ordered: bool) -> np.ndarray:
    """Of shape (sets, bins). Ordered values give their lower parts, and their middles."""
    each = np.eye(values + further, dtype=bool)
    if not ordered:
        return each
    place = np.arange(values + further)
    cuts = np.unique(np.linspace(1, values - 1, _CUTS).round()) if values > 1 else np.empty(0)
    lower, upper = place < cuts[:, None], (place >= cuts[:, None]) & (place < values)
    middles = upper[: len(cuts) // 2] & lower[::-1][: len(cuts) // 2]
    return np.vstack([lower, upper[-1:], middles, each[values:]])


def movement(
    before: np.ndarray, now: np.ndarray, sets: np.ndarray, cases: Sequence[float], leeway: float = 0
) -> BinShift:
    """From counts by bin, which stand for so many independent `cases`, before and now.

    Each set gets Fisher's exact test, which holds for a batch of any size, on as much of its
    change as exceeds the `leeway`.
    """
    old, new = (sets @ counts / np.sum(counts) for counts in (before, now))
    first, second = (int(np.clip(count, 1, _MOST_CASES)) for count in cases)
    tested = new - np.clip(new - old, -leeway, leeway)
    had, has = np.rint(old * first), np.rint(tested * second)
    had, has = np.where(new < old, [first - had, second - has], [had, has])
    p = 2 * scipy.stats.hypergeom.sf(has - 1, first + second, had + has, second)
    best = np.lexsort((-np.abs(new - old), p.clip(1e-12)))[0]
    tried = max(1, int(np.count_nonzero(old + new)))
    return BinShift(sets[best], old[best], new[best], min(1, p[best] * tried))
