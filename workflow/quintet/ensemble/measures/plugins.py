"""Evaluate a user's diversity measure."""

from itertools import combinations

import numpy as np

from quintet.plugin import Plugin, read_only


def is_pairwise(measure: Plugin) -> bool:
    pairwise = not measure.takes(2)
    measure.require("measure", *(("a", "b") if pairwise else ("labels",)), "truth")
    return pairwise


def _finite_value(measure: Plugin, *arrays: np.ndarray) -> float:
    if not np.isfinite(value := measure.number(*map(read_only, arrays))):
        raise measure.fault(f"returned {value}. Give a finite value for that case too.")
    return value


def pair_values(measure: Plugin, labels: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Tabulate a measure as (learners, learners). It sees each pair once, the earlier first."""
    table = np.zeros((len(labels), len(labels)))
    for a, b in combinations(range(len(labels)), 2):
        table[a, b] = table[b, a] = _finite_value(measure, labels[a], labels[b], truth)
    return table


def measure_value(measure: Plugin, labels: np.ndarray, truth: np.ndarray) -> float:
    """Measure the ensemble of all these learners. A pairwise measure is averaged over the pairs."""
    if not is_pairwise(measure):
        return _finite_value(measure, labels, truth)
    return float(pair_values(measure, labels, truth).sum() / (len(labels) * (len(labels) - 1)))
