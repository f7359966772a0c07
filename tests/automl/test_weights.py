"""A weight of two acts as the row twice in one fold."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

import quintet
from models import POOL, quick_fit
from quintet import QuintetClassifier
from quintet.data.prepare import prepare
from quintet.data.spec import ReadOptions
from quintet.errors import QuintetError
from quintet.learners.scikit import build
from samples import customers

ROWS, NEW = customers(500), customers(300, 1).drop(columns="label")
WEIGHTS = np.where(ROWS["label"] == "yes", 3, 1) + np.arange(500) % 2


@quintet.metric(best="highest")
def weighed(truth, labels, probabilities, weights=None):
    return np.average(labels == truth, weights=weights)


@pytest.mark.parametrize("metric", ["log_loss", "f1", "roc_auc"])
def test_whole_weights_give_the_model_and_the_estimate_of_repeated_rows(metric):
    rows = ROWS[["tenure", "price", "noise"]]
    model = QuintetClassifier(
        [("plain", LogisticRegression(tol=1e-9, max_iter=1000))], metric=metric
    )
    model.fit(rows, ROWS["label"], sample_weight=WEIGHTS)
    given, estimate, cut = model.predict_proba(NEW), model.estimate_, model.card_["threshold"]
    twice = np.arange(500).repeat(WEIGHTS)
    model.fit(rows.iloc[twice], ROWS["label"].iloc[twice])
    assert model.predict_proba(NEW) == pytest.approx(given, abs=1e-4)
    assert model.card_["threshold"] == pytest.approx(cut, abs=1e-4)
    for name, own in estimate.items():
        for key in ("value", "commonest"):
            assert model.estimate_[name][key] == pytest.approx(own[key], abs=2e-3), name


@pytest.mark.parametrize(
    "name", ["logistic", "lightgbm", "catboost", "network", "slanted_extra_trees", "kernel"]
)
@pytest.mark.parametrize("scale", [1e-4, 1e5])
def test_each_learner_learns_the_weighted_share_at_any_scale(name, scale):
    draw, learner = np.random.default_rng(0), next(one for one in POOL if one.name == name)
    rows, labels = draw.normal(size=(600, 2)), (draw.random(600) < 0.2).astype(int)
    weights = scale * np.where(labels, 8, 1)
    given = (
        build(learner, 0)
        .fit(rows, labels, sample_weight=weights)
        .predict_proba(draw.normal(size=(400, 2)))
    )
    assert given[:, 1].mean() == pytest.approx(np.average(labels, weights=weights), abs=0.1)


def test_every_estimate_is_weighted_and_a_learner_without_weights_sits_out(tmp_path):
    rows = ROWS.assign(w=WEIGHTS / 7)
    model = quick_fit(
        rows, weight="w", positive="yes", add_learners=[KNeighborsClassifier()], error_costs="yes=2"
    )
    assert (
        "w" not in model.card_["features"]
        and "sample_weight" in model.left_out_["KNeighborsClassifier"]
    )
    with pytest.raises(QuintetError, match="rarer by rows, and the other by weight"):
        quick_fit(rows.replace({"label": {"yes": "a", "no": "b"}}), weight="w", threshold=0.3)
    found = model.held_out_
    assert np.bincount(found.truth, found.weights) == pytest.approx(
        rows.groupby("label")["w"].sum()
    )
    scores = {
        "accuracy": metrics.accuracy_score,
        "recall": metrics.recall_score,
        "precision": metrics.precision_score,
    }
    for name, score in scores.items():
        expected = score(found.truth, found.prediction.labels, sample_weight=found.weights)
        assert model.estimate_[name]["value"] == pytest.approx(expected)
    assert found.per_class["recall"][1] == pytest.approx(model.estimate_["recall"]["value"])
    model.save(tmp_path)
    tested = quintet.evaluate(quintet.load(tmp_path), rows).scores.set_index("metric")["value"]
    expected = metrics.accuracy_score(rows["label"], model.predict(rows), sample_weight=WEIGHTS)
    assert tested["accuracy"] == pytest.approx(expected)


def test_a_row_of_no_weight_is_absent_and_ones_own_metric_gets_the_weights():
    rows = pd.concat([ROWS.assign(w=WEIGHTS), customers(50, 2).assign(w=0, label="other")])
    one, other = (
        quick_fit(own, weight="w", metric="test_weights.weighed") for own in (rows, rows[:500])
    )
    assert np.array_equal(one.predict_proba(NEW), other.predict_proba(NEW))
    assert one.estimate_["test_weights.weighed"]["value"] == pytest.approx(
        one.estimate_["accuracy"]["value"]
    )


def test_files_give_weights_by_a_column_or_as_arff_does(tmp_path):
    (tmp_path / "a.arff").write_text(
        "@relation r\n@attribute x real\n@attribute c {a,b}\n@data\n1,a,{2.5}\n2,b\n3,a,{0}\n"
    )
    (tmp_path / "a.csv").write_text("x;W;c\n1;2,5;a\n2;1;b\n3;0;a\n")
    for name, reading in (("a.arff", ReadOptions()), ("a.csv", ReadOptions(weight="w"))):
        dataset = prepare(tmp_path / name, reading)[0]
        dataset.save(tmp_path / "data.parquet")
        dataset = type(dataset).load(tmp_path / "data.parquet")
        assert list(dataset.weights) == [2.5, 1] and dataset.features.to_dict("list") == {
            "x": [1, 2]
        }
    assert prepare(tmp_path / "a.arff", ReadOptions(weight="none"))[0].weights is None
    for cell in ("-1", ""):
        (tmp_path / "a.csv").write_text(f"x,w,c\n1,2,a\n2,{cell},b\n")
        with pytest.raises(QuintetError, match=r"a\.csv: column 'w' .* on line 3"):
            prepare(tmp_path / "a.csv", ReadOptions(weight="w"))


def test_rows_of_no_weight_leave_the_columns_their_names():
    rows = customers()
    model = quick_fit(rows.assign(w=np.arange(len(rows)) % 3), weight="w")
    assert list(model.feature_names_in_) == list(rows)[:-1]
    assert model.feature_importances_.sum() == pytest.approx(1)
