"""Whether a table's repeated rows are worth remembering, and how far to trust them.

Copies share a fold, so the learners are chosen for rows that are new. What a copy adds is then
learnt apart: each held-out row is told the labels of its copies, and not its own.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar

from quintet.ensemble import Threshold, decide
from quintet.learners.modern.base import losses
from quintet.model.memory import Memory, RowKeys, recalled

_PRIOR_ROWS = (0.02, 100.0)
_LEAST_EVIDENCE = 5.0  # in log likelihood
_LEAST_GAIN = 0.002  # as a share of the log loss
_MOST_REMEMBERED = 100_000  # distinct rows, the most repeated first


class Repeats(NamedTuple):
    """`accuracy` is what to expect if a `share` of new rows repeat old ones, as in this table."""

    memory: Memory
    share: float
    accuracy: float


def learn_repeats(
    features: pd.DataFrame,
    labels: np.ndarray,
    tested: np.ndarray,
    probabilities: np.ndarray,
    threshold: Threshold | None,
) -> Repeats | None:
    """`probabilities` are the held-out ones of the rows `tested`."""
    key_of, one_hot = RowKeys.of(features), np.eye(probabilities.shape[1], dtype=np.float32)
    keys, places, sizes = np.unique(key_of(features), return_inverse=True, return_counts=True)
    kept = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_REMEMBERED])
    places = pd.Index(kept).get_indexer(places)
    counts = np.zeros((len(kept) + 1, len(one_hot)), np.float32)  # the last is for all the rest
    np.add.at(counts, (places, labels), 1)
    truth = labels[tested]
    others = (counts[places[tested]] - one_hot[truth]) * (places[tested] >= 0)[:, None]

    def loss(log_rows: float) -> float:
        return float(losses(recalled(probabilities, others, np.exp(log_rows)), truth).sum())

    found = minimize_scalar(loss, bounds=np.log(_PRIOR_ROWS), method="bounded")
    without = losses(probabilities, truth).sum()
    if without - found.fun < max(_LEAST_EVIDENCE, _LEAST_GAIN * without):
        return None
    memory = Memory(key_of, keys[kept], counts[:-1], float(np.exp(found.x)))
    said = decide(recalled(probabilities, others, memory.prior_rows), threshold).labels
    return Repeats(memory, float(others.any(axis=1).mean()), float((said == truth).mean()))
