"""Compute what an ensemble costs."""

from collections.abc import Iterable

import numpy as np


def ensemble_cost(seconds: np.ndarray | None, members: Iterable[int], how: str) -> float:
    """Return the "slowest" member's seconds or their "sum". A repeated member is trained once."""
    if seconds is None:
        return float("nan")
    spent = seconds[sorted(set(members))]
    return float(spent.max() if how == "slowest" else spent.sum())
