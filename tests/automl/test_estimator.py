"""What `EnsembleSelector` takes, as scikit-learn's users give it."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from quintet import EnsembleSelector
from samples import patients

X, Y = make_classification(120, 5, flip_y=0.2, random_state=0)
POOL = [
    ("nb", GaussianNB()),
    ("tree", DecisionTreeClassifier(random_state=0)),
    ("ridge", RidgeClassifier()),
    ("knn", KNeighborsClassifier(1)),
    ("lr", LogisticRegression()),
]


def scores(model):
    return model.leaderboard_.set_index("learner")["score"].to_dict()


@pytest.mark.parametrize("cv", [KFold(4), TimeSeriesSplit(3), GroupKFold(3)], ids=type)
def test_the_leaderboard_has_the_scores_of_the_splitter(cv):
    groups = np.arange(120) // 10 if isinstance(cv, GroupKFold) else None
    model = EnsembleSelector(POOL, size=2, cv=cv).fit(X, Y, groups=groups)
    expected = {n: cross_val_score(one, X, Y, cv=cv, groups=groups).mean() for n, one in POOL}
    assert scores(model) == pytest.approx(expected)
    assert model.leaderboard_["score"].is_monotonic_decreasing
    assert set(model.leaderboard_.query("weight == 0.5")["learner"]) == set(model.members_)


def test_groups_and_time_hold_with_a_number_of_folds_and_a_splitter_must_respect_them():
    frame, model = patients(), EnsembleSelector(POOL, size=2)
    x, y = frame[["a", "b", "c"]], frame["label"]
    assert scores(model.fit(x, y))["knn"] > 0.95
    assert scores(model.fit(x, y, groups=frame["patient"]))["knn"] < 0.7
    with pytest.raises(ValueError, match="both sides"):
        model.set_params(cv=KFold(3)).fit(x, y, groups=frame["patient"])
    forward = scores(model.set_params(cv=TimeSeriesSplit(3)).fit(X, Y))
    backward = model.set_params(cv=3).fit(X[::-1], Y[::-1], time=np.arange(120)[::-1])
    assert scores(backward) == forward


def test_sample_weights_reach_the_members_and_the_scores():
    weights, cv = np.where(Y, 1, 4.0), [(np.arange(80), np.arange(80, 120))]
    model = EnsembleSelector(POOL[-2:], selector="single", cv=cv).fit(X, Y, sample_weight=weights)
    plain = LogisticRegression().fit(X[:80], Y[:80], sample_weight=weights[:80])
    assert scores(model) == {"lr": pytest.approx(plain.score(X[80:], Y[80:], weights[80:]))}
    assert "takes no sample_weight" in model.left_out_["knn"]
    refitted = plain.fit(X, Y, sample_weight=weights).predict_proba(X)
    assert model.predict_proba(X) == pytest.approx(refitted, abs=1e-6)


def test_sparse_input_and_more_jobs_change_nothing():
    model = EnsembleSelector(POOL[-2:], size=2)
    expected = clone(model).fit(X, Y).predict_proba(X)
    model.set_params(n_jobs=2).fit(sparse.coo_array(X), Y)
    assert model.predict_proba(sparse.csc_matrix(X)) == pytest.approx(expected, abs=1e-5)


def test_nested_parameters_can_be_searched_and_members_replaced():
    model = EnsembleSelector(POOL, size=2)
    search = GridSearchCV(model, {"knn__n_neighbors": [9]}, cv=2).fit(X, Y)
    assert search.best_estimator_.get_params()["knn__n_neighbors"] == 9
    assert POOL[3][1].n_neighbors == 1
    model.set_params(nb=RidgeClassifier(), nb__alpha=3)
    assert model.estimators[0][1].alpha == 3


def test_the_leaderboards_weights_give_a_weighted_votes_labels():
    pool = {name: model for name, model in POOL if name in ("nb", "tree", "lr")}
    model = EnsembleSelector(list(pool.items()), size=3, selector="blend", combiner="weighted_vote")
    board, new = model.set_params(metric="brier").fit(X, Y).leaderboard_, X[::-1] * 0.7
    assert board["weight"][board["weight"] > 0].nunique() > 1
    rows = zip(board["learner"], board["weight"], strict=True)
    mean = sum(weight * clone(pool[name]).fit(X, Y).predict_proba(new) for name, weight in rows)
    assert (model.predict(new) == mean.argmax(axis=1)).all()


def test_k_is_the_short_list_of_sorted():
    def members(**parameters):
        return EnsembleSelector(POOL, size=2, **parameters).fit(X, Y).members_

    assert members(selector="sorted", k=1) == members(selector="df")
    assert members(selector="sorted", k=1000) == members(selector="cod")
