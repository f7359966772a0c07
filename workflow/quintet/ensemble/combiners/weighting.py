"""The combiner `weighted_vote`: a soft vote with fitted weights, calibrated where that helps."""

from dataclasses import replace

import numpy as np
import scipy

from quintet.ensemble.combination import Calibration, Ensemble
from quintet.ensemble.evidence import Evidence
from quintet.ensemble.search.simplex import Blend, Solver, brier_solver, log_loss_solver

WEIGHTED_VOTE = "weighted_vote"
SHRINKAGE = 50  # in rows, so it counts only where they are few
_LEAST_EVIDENCE = 1.0  # Akaike's price of one parameter, in log likelihood
_POWERS = (0.5, 2.0)


def by_log_loss(evidence: Evidence) -> bool:
    """A ranking is too noisy to choose by: the vote of least log loss ranks new rows better."""
    ranks = evidence.metric in ("roc_auc", "average_precision")
    return evidence.metric == "log_loss" or (ranks and evidence.regularised)


def solver_for(evidence: Evidence) -> Solver:
    """Weights minimise the log loss or the Brier score. Steady ones are drawn towards equal."""
    pull = evidence.regularised * SHRINKAGE / len(evidence.truth)
    if not by_log_loss(evidence):
        return brier_solver(evidence.brier, pull)
    return log_loss_solver(evidence.probabilities_of_truth(), evidence.weights, pull)


def best_power(probabilities: np.ndarray, evidence: Evidence) -> float:
    """The power of the probabilities with the least log loss, or 1 if it gains too little."""
    rows = np.flatnonzero(probabilities[np.arange(len(evidence.truth)), evidence.truth] > 1e-12)
    given, truth = probabilities[rows], evidence.truth[rows]
    weights = np.ones(len(rows)) if evidence.sample_weight is None else evidence.sample_weight[rows]

    def loss(power: float) -> float:
        of_truth = Calibration(power)(given)[np.arange(len(rows)), truth]
        return float(-np.log(of_truth) @ weights * len(rows) / (weights.sum() or 1))

    found = scipy.optimize.minimize_scalar(
        loss, bounds=_POWERS, method="bounded", options={"xatol": 1e-3}
    )
    return float(found.x) if loss(1) - found.fun > _LEAST_EVIDENCE else 1.0


def _class_factors(evidence: Evidence) -> tuple[float, ...] | None:
    """Balanced accuracy counts every class alike. Between two, the threshold sees to that."""
    if evidence.metric != "balanced_accuracy" or evidence.classes == 2:
        return None
    counts = np.bincount(evidence.truth, evidence.sample_weight, evidence.classes)
    return tuple((counts.max() / np.where(counts > 0, counts, counts.max())).tolist())


def weighted_vote(blend: Blend, evidence: Evidence, tempered: bool = True) -> Ensemble:
    """With its calibration and its threshold. Unless `tempered`, the power is left at 1."""
    ensemble = Ensemble(blend.members, blend.weights, WEIGHTED_VOTE, evidence.classes)
    power = best_power(ensemble.probabilities(evidence), evidence) if tempered else 1.0
    if (calibration := Calibration(power, _class_factors(evidence))) != Calibration(1.0):
        ensemble = replace(ensemble, calibration=calibration)
    if not evidence.wants_threshold(soft=True):
        return ensemble
    return replace(ensemble, threshold=evidence.threshold(ensemble.probabilities(evidence)))
