"""The published methods that a new one is compared with."""

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

import quintet
from helpers import ROOT
from quintet.ensemble.combiners.logistic_stack import LogisticStack
from quintet.ensemble.evidence import Evidence
from quintet.ensemble.selectors import dynamic
from quintet.ensemble.selectors.evolution import whole_shares
from quintet.errors import QuintetError

PEERS = dict(np.load(ROOT / "tests" / "ensemble" / "peers.npz"))  # by benchmarks/selection.py
GIVEN, TRUTH = PEERS["validation"], PEERS["truth"]
LABELS = GIVEN.argmax(axis=2)
SIGNATURES = np.where(LABELS == TRUTH, 1, -1)


def evidence(given, truth):
    return Evidence(given.argmax(axis=2), truth, given.shape[2], given.__getitem__)


def shares(selector, size=3, **options):
    chosen = quintet.select(LABELS, TRUTH, selector, size, probabilities=GIVEN, **options)
    found = np.bincount(chosen.members, chosen.weights or None, len(LABELS))
    return found / found.sum(), chosen.score


@pytest.mark.parametrize("name", ["ola", "knora_e", "knora_u", "meta_des"])
def test_dynamic_selection_answers_as_deslib_did(name):
    test = evidence(PEERS["test"], np.zeros(len(PEERS["asked"]), int))
    regions = dynamic.CompetenceRegions(
        evidence(GIVEN, TRUTH), test, PEERS["known"], PEERS["asked"]
    )
    assert (
        dynamic.vote_by_row(getattr(dynamic, name), regions, soft=False)[0] == PEERS[name]
    ).all()
    with pytest.raises(QuintetError, match=name):
        shares(name)


@pytest.mark.parametrize("rows", [3, 64, 700])
def test_neighbours_are_those_of_scikit_learn(rows):
    points, asked = np.split(np.random.default_rng(rows).normal(1e4, size=(rows + 150, 6)), [rows])
    expected = NearestNeighbors(n_neighbors=min(7, rows)).fit(points).kneighbors(asked)[1]
    assert (dynamic.nearest(points, asked, 7) == expected).all()


def test_greedy_gives_the_weights_that_autogluon_did():
    assert shares("greedy", metric="log_loss")[0] == pytest.approx(PEERS["greedy"])


def test_the_whole_pool_is_averaged():
    weights, score = shares("all")
    assert weights == pytest.approx(1 / 9)
    assert score == pytest.approx(np.mean(GIVEN.mean(axis=0).argmax(axis=1) == TRUTH))


def vote_errors(some):
    votes = [np.bincount(column).argmax() for column in LABELS[some].T]
    return np.sum(votes != TRUTH)


def distance(some):
    return np.linalg.norm(SIGNATURES[some].sum(axis=0) - 2 * np.sqrt(2 * len(some))).round(9)


@pytest.mark.parametrize(
    ("name", "cost"), [("reduced_error", vote_errors), ("margin_distance", distance)]
)
def test_each_step_of_an_ordering_is_the_best_one(name, cost):
    before = [SIGNATURES.sum(axis=1).argmax()]
    for size in range(2, 8):
        now = list(np.flatnonzero(shares(name, size)[0]))
        assert set(before) < set(now)
        assert cost(now) == min(cost([*before, one]) for one in {*range(9)} - {*before})
        before = now


def test_orientation_takes_the_smallest_angles():
    mean, diagonal = SIGNATURES.mean(axis=0), np.ones(len(TRUTH))
    reference = diagonal - mean * np.linalg.lstsq(mean[:, None], diagonal)[0]
    lengths = np.linalg.norm(SIGNATURES, axis=1) * np.linalg.norm(reference)
    order = np.arccos(SIGNATURES @ reference / lengths).argsort()
    for size in (2, 5):
        assert set(np.flatnonzero(shares("orientation", size)[0])) == set(order[:size])


@pytest.mark.parametrize("name", ["cma_es", "qdo"])
@pytest.mark.parametrize("seed", [1, 2])
def test_evolution_comes_near_the_optimum_of_a_convex_loss(name, seed):
    of_truth, best = GIVEN[:, np.arange(len(TRUTH)), TRUTH].astype(float), np.full(9, 1 / 9)
    for _ in range(2000):  # expectation-maximisation finds the mixture of most likelihood
        best *= (of_truth / (best @ of_truth)).mean(axis=1)
    weights, score = shares(name, metric="log_loss", seed=seed)
    found, least, even = (
        log_loss(TRUTH, np.tensordot(w, GIVEN, 1).astype("f"))
        for w in (weights, best, np.full(9, 1 / 9))
    )
    assert abs(score) == pytest.approx(found, abs=1e-5)
    assert least - 1e-6 <= found < least + (even - least) / 3
    assert (weights == shares(name, metric="log_loss", seed=seed)[0]).all()


def test_whole_shares_drop_what_rounds_to_nothing():
    assert list(whole_shares(np.log([0.52, 0.33, 0.14, 0.01]), 10)) == [5, 3, 2, 0]


@pytest.mark.parametrize("with_features", [False, True])
def test_stacking_on_probabilities_is_that_of_scikit_learn(with_features):
    X, y = make_classification(600, n_classes=3, n_informative=4, random_state=0)
    train, known, asked = np.split(np.arange(600), 3)
    pool = [
        (str(one), one.fit(X[train], y[train])) for one in (GaussianNB(), KNeighborsClassifier())
    ]
    theirs = StackingClassifier(pool, LogisticRegression(), cv="prefit", passthrough=with_features)
    given = np.array([one.predict_proba(X) for _, one in pool])
    features = (X[known], X[asked]) if with_features else (None, None)
    ours = LogisticStack.fitted(given[:, known], evidence(given[:, known], y[known]), features[0])
    expected = theirs.fit(X[known], y[known]).predict_proba(X[asked])
    assert ours(given[:, asked], features[1]) == pytest.approx(expected, abs=1e-4)
