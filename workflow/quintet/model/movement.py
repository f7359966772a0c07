"""Test whether the spread of rows over some bins has moved since training."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

# Chosen by judgement: more cuts locate a shift better, but each is one more test to correct for.
_CUTS = 8


class BinShift(NamedTuple):
    """The set of `bins` whose share of the rows changed most clearly.

    `p` is the chance of so clear a change in any of the sets that were tried, at most.
    """

    bins: np.ndarray
    before: float
    now: float
    p: float


def sets_of_bins(values: int, extra: int, ordered: bool) -> np.ndarray:
    """List the sets of bins to test, as a mask of shape (sets, bins).

    Unordered bins are tested singly. Ordered ones give their lower parts and their middles.
    """
    singles = np.eye(values + extra, dtype=bool)
    if not ordered:
        return singles
    position = np.arange(values + extra)
    cuts = np.unique(np.linspace(1, values - 1, _CUTS).round()) if values > 1 else np.empty(0)
    lower, upper = position < cuts[:, None], (position >= cuts[:, None]) & (position < values)
    middles = upper[: len(cuts) // 2] & lower[::-1][: len(cuts) // 2]
    return np.vstack([lower, upper[-1:], middles, singles[values:]])


def clearest_shift(
    before: np.ndarray, now: np.ndarray, sets: np.ndarray, cases: Sequence[float], leeway: float = 0
) -> BinShift:
    """Find the set of bins whose share of the counts changed most clearly.

    The counts stand for so many independent `cases`, before and now. Each set gets Fisher's exact
    test, which holds for a batch of any size, on as much of its change as exceeds the `leeway`.
    That is a share of the set or of the rest, whichever was smaller.
    """
    old, new = (sets @ counts / np.sum(counts) for counts in (before, now))
    n_old, n_new = (max(1, int(count)) for count in cases)
    allowed = leeway * np.minimum(old, 1 - old)
    discounted = new - np.clip(new - old, -allowed, allowed)
    grown = np.where(new < old, [1 - old, 1 - discounted], [old, discounted])
    k_old, k_new = np.rint(grown[0] * n_old), np.rint(grown[1] * n_new)
    p = 2 * scipy.stats.hypergeom.sf(k_new - 1, n_old + n_new, k_old + k_new, n_new)
    best = np.lexsort((-np.abs(new - old), p.clip(1e-12)))[0]
    tests = max(1, int(np.count_nonzero(old + new)))
    return BinShift(sets[best], old[best], new[best], min(1, p[best] * tests))
