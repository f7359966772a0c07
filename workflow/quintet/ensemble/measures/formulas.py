"""Define the diversity measures. `t.right` and `t.wrong` count an example's votes."""

import numpy as np

from quintet.ensemble.measures.tally import SubsetCounts


def df(t: SubsetCounts) -> np.ndarray:
    return t.mean(t.wrong * (t.wrong - 1)) / (t.size * (t.size - 1))


def dm(t: SubsetCounts) -> np.ndarray:
    return t.mean(2 * t.right * t.wrong) / (t.size * (t.size - 1))


def h(t: SubsetCounts) -> np.ndarray:
    return 1 - 2 * dm(t)


def cod(t: SubsetCounts) -> np.ndarray:
    return dm(t) + t.different_errors


def q(t: SubsetCounts) -> np.ndarray:
    return t.association[0]


def rho(t: SubsetCounts) -> np.ndarray:
    return t.association[1]


def r(t: SubsetCounts) -> np.ndarray:
    return (dm(t) + 1 - df(t)) / 2


def entropy(t: SubsetCounts) -> np.ndarray:
    return t.mean(np.minimum(t.right, t.wrong)) / (t.size // 2)


def kw(t: SubsetCounts) -> np.ndarray:
    return t.mean(t.right * t.wrong) / t.size**2


def kappa(t: SubsetCounts) -> np.ndarray:
    p = t.mean(t.right) / t.size
    return 1 - t.size * kw(t) / ((t.size - 1) * p * (1 - p))


def difficulty(t: SubsetCounts) -> np.ndarray:
    return np.maximum(t.mean(t.right**2) - t.mean(t.right) ** 2, 0) / t.size**2


def gd(t: SubsetCounts) -> np.ndarray:
    return 1 - df(t) / (t.mean(t.wrong) / t.size)


def cfd(t: SubsetCounts) -> np.ndarray:
    return t.mean(t.right * (t.wrong > 0)) / (t.size - 1) / t.mean(t.wrong > 0)


def cop(t: SubsetCounts) -> np.ndarray:
    return (t.vote_counts.covered / np.maximum(t.errors, 1)).mean(axis=1)


def sim_best(t: SubsetCounts) -> np.ndarray:
    return 1 - t.distance_to_best


def sim_prom(t: SubsetCounts) -> np.ndarray:
    return 1 - good(t) - bad(t)


def good(t: SubsetCounts) -> np.ndarray:
    return t.mean(t.wrong * (t.right > t.wrong)) / t.size


def bad(t: SubsetCounts) -> np.ndarray:
    return t.mean(t.right * (t.right <= t.wrong)) / t.size


def majority_accuracy(t: SubsetCounts) -> np.ndarray:
    return t.mean(t.right > t.wrong)


def shares(t: SubsetCounts) -> dict[str, np.ndarray]:
    """Compute the shares of the coverage paper's sets: A, all wrong; B, mixed; C, all right."""
    a, c = t.mean(t.right == 0), t.mean(t.wrong == 0)
    return {"share_a": a, "share_b": 1 - a - c, "share_c": c}
