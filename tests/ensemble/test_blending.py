"""The selector `blend` and the combiner `weighted_vote`, against brute force."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn import metrics

import quintet
from quintet.ensemble.combiners.fitting import fit_ensemble
from quintet.ensemble.combiners.stacking import MetaOptions
from quintet.ensemble.combiners.weighting import solver_for
from quintet.ensemble.evidence import Evidence
from quintet.ensemble.selectors.blending import MEMBER_PRICE, blends


def softmax(scores):
    return np.exp(scores) / np.exp(scores).sum(axis=-1, keepdims=True)


def pool(seed, learners=6, rows=150, classes=3):
    draw = np.random.default_rng(seed)
    truth = draw.integers(classes, size=rows)
    signal = draw.uniform(0.8, 1.6, (learners, 1, 1)) * np.eye(classes)[truth]
    noise = draw.normal(size=(rows, classes)) + draw.normal(size=(learners, rows, classes))
    return softmax(signal + noise), truth


def evidence_of(given, truth, metric):
    return Evidence(given.argmax(axis=2), truth, given.shape[2], given.__getitem__, metric=metric)


LOSSES = {
    "log_loss": lambda p, truth: -np.log(p[np.arange(len(truth)), truth]).mean(),
    "brier": lambda p, truth: ((p - np.eye(p.shape[1])[truth]) ** 2).sum(axis=1).mean(),
}


def best_mixture(given, truth, loss):
    found = minimize(
        lambda weights: loss(np.tensordot(weights, given, 1), truth),
        np.full(len(given), 1 / len(given)),
        bounds=[(0, 1)] * len(given),
        constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1},
        tol=1e-13,
    )
    return found.x, np.tensordot(found.x, given, 1)


def brute_force(given, truth, size, loss, distance):
    """Every subset with the weights of least `loss`; the least `distance` with its price wins."""
    tried = []
    for count in range(1, size + 1):
        for subset in combinations(range(len(given)), count):
            weights, mixed = best_mixture(given[list(subset)], truth, loss)
            priced = distance(mixed, truth) * (1 + MEMBER_PRICE * (count - 1))
            tried.append((round(priced, 10), loss(mixed, truth), subset, weights.tolist()))
    return min(tried)


@pytest.mark.parametrize("metric", LOSSES)
@pytest.mark.parametrize(("seed", "size"), [(0, 1), (1, 2), (2, 3), (3, 3), (4, 5)])
def test_members_and_weights_are_those_of_brute_force(metric, seed, size):
    given, truth = pool(seed)
    priced, _, members, weights = brute_force(given, truth, size, LOSSES[metric], LOSSES[metric])
    found = blends(evidence_of(given, truth, metric), size)[0]
    assert found.exact and found.blend.members == members
    assert found.priced == pytest.approx(priced, rel=1e-7)
    assert found.blend.weights == pytest.approx(weights, abs=1e-3)


@pytest.mark.parametrize(
    ("metric", "score"),
    [
        ("mcc", lambda p, truth: metrics.matthews_corrcoef(truth, p.argmax(axis=1))),
        ("roc_auc", lambda p, truth: metrics.roc_auc_score(truth, p, multi_class="ovr")),
    ],
)
def test_other_metrics_choose_among_the_subsets_as_brute_force_does(metric, score):
    given, truth = pool(5, learners=6)
    members = brute_force(given, truth, 3, LOSSES["brier"], lambda *both: 1 - score(*both))[2]
    chosen = quintet.select(
        given.argmax(axis=2), truth, "blend", 3, probabilities=given, metric=metric
    )
    assert chosen.exact and chosen.members == members


def test_accuracy_gets_the_vote_of_least_brier_score_but_in_earlier_formats():
    given, truth = pool(0, learners=6)
    evidence, brier = evidence_of(given, truth, "accuracy"), LOSSES["brier"]
    now, then = (
        brute_force(given, truth, 3, brier, distance)[2]
        for distance in (brier, lambda p, truth: np.mean(p.argmax(axis=1) != truth))
    )
    assert blends(evidence, 3)[0].blend.members == now != then
    assert blends(replace(evidence, accuracy_by_brier=False), 3)[0].blend.members == then


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision"])
def test_in_a_fit_a_ranking_gets_the_vote_of_least_log_loss(metric):
    given, truth = pool(2)
    ours, expected = (
        blends(replace(evidence_of(given, truth, one), regularised=True), 3)[0].blend
        for one in (metric, "log_loss")
    )
    assert ours == expected != blends(evidence_of(given, truth, metric), 3)[0].blend


@pytest.mark.parametrize("metric", ["log_loss", "brier", "accuracy"])
def test_copies_and_useless_learners_add_no_member(metric):
    given, truth = pool(0, learners=2)
    perfect = np.eye(3)[truth]
    given = np.array([*given, perfect, perfect, np.roll(perfect, 1, axis=1)])
    assert blends(evidence_of(given, truth, metric), 5)[0].blend.members in [(2,), (3,)]


@pytest.mark.parametrize("metric", LOSSES)
def test_shrunk_weights_minimise_the_loss_with_its_penalty(metric):
    given, truth = pool(1, learners=4)
    loss, plain = LOSSES[metric], evidence_of(given, truth, metric)
    pull = 50 / len(truth) * min(loss(one, truth) for one in given)

    def penalised(weights):
        penalty = weights**2 if metric == "brier" else -8 * np.log(1 - weights / 2)
        return loss(np.tensordot(weights, given, 1), truth) + pull * penalty.sum()

    whole = {"type": "eq", "fun": lambda weights: weights.sum() - 1}
    expected = minimize(penalised, [0.25] * 4, bounds=[(0, 1)] * 4, constraints=whole, tol=1e-13).x
    found = solver_for(replace(plain, regularised=True))((0, 1, 2, 3))
    assert found.weights == pytest.approx(expected, abs=1e-3)
    assert max(found.weights) < max(solver_for(plain)((0, 1, 2, 3)).weights)


def weighted(given, truth, metric):
    evidence = evidence_of(given[None], truth, metric)
    ensemble = fit_ensemble("weighted_vote", [0], evidence, MetaOptions(1, (), None))
    return ensemble, ensemble.predict(evidence)


def drawn(scores):
    return (scores + np.random.default_rng(1).gumbel(size=scores.shape)).argmax(axis=1)


def test_calibration_undoes_a_known_distortion_and_leaves_true_probabilities():
    scores = 2 * np.random.default_rng(0).normal(size=(8000, 3))
    ensemble, timid = weighted(softmax(scores / 1.5), drawn(scores), "log_loss")
    assert ensemble.calibration.power == pytest.approx(1.5, abs=0.05)
    assert np.abs(timid.probabilities - softmax(scores)).max() < 0.02
    assert weighted(softmax(scores), drawn(scores), "log_loss")[0].calibration is None


def test_balanced_accuracy_gives_rare_classes_their_turn():
    scores = np.random.default_rng(0).normal(size=(4000, 3)) + np.array([3, 0, 0])
    truth = drawn(scores)
    labels = weighted(softmax(scores), truth, "balanced_accuracy")[1].labels
    plain = metrics.balanced_accuracy_score(truth, scores.argmax(axis=1))
    assert metrics.balanced_accuracy_score(truth, labels) > plain + 0.1
