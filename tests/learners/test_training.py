import os
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline

from helpers import table
from quintet.data.perturb import perturb
from quintet.learners import preprocessing, scikit
from quintet.learners.learner import Learner
from quintet.learners.pools import read_pool
from quintet.learners.preprocessing import Preparer, preprocessor
from quintet.learners.trainer import TrainingLimits
from quintet.learners.worker import Worker
from quintet.settings import Settings
from quintet.study.selection.selecting import select_all
from stored_predictions import POOL, prepared, trained


def test_stored_predictions_equal_cross_val_predict(tmp_path):
    dataset, folds = prepared(tmp_path, table())
    stored = trained(tmp_path, dataset, folds)
    model = make_pipeline(preprocessor("scaled", dataset.features), scikit.build(POOL[0], 1))
    cv = PredefinedSplit(folds.fold)
    expected = cross_val_predict(
        model, dataset.features, dataset.codes, cv=cv, method="predict_proba"
    )
    assert stored.out_of_fold.probabilities(0) == pytest.approx(expected, abs=1e-6)
    assert (stored.validation(1).labels[0] == expected.argmax(axis=1)[folds.fold != 1]).all()


@pytest.mark.parametrize(("validation", "unchanged"), [("nested", True), ("pooled", False)])
def test_a_test_folds_labels_change_nothing_selected_for_it_only_under_nested(
    tmp_path, validation, unchanged
):
    dataset, folds = prepared(tmp_path, table())
    changed = np.where(folds.fold == 0, (folds.label + 1) % 3, folds.label).astype(np.int16)
    settings = Settings(size=3, combiners=("vote", "stack_bayes"))
    settings = replace(settings, selectors=(*settings.selectors, "peak", "greedy"))
    chosen = [
        select_all(trained(tmp_path / name, dataset, given, POOL, validation), settings).query(
            "fold == 0"
        )
        for name, given in {"a": folds, "b": replace(folds, label=changed, truth=changed)}.items()
    ]
    first, second = (own.drop(columns="select_seconds") for own in chosen)
    assert first.equals(second) == unchanged


def test_resubstitution_predicts_the_training_rows(tmp_path):
    stored = trained(tmp_path, *prepared(tmp_path, table()), POOL[1:2], "resubstitution")
    assert (stored.validation(0).labels[0] == stored.validation(0).truth).all()


def test_misbehaving_learners_are_recorded_and_the_rest_go_on(tmp_path):
    expected = {"Raises": "failed", "Sleeps": "timeout", "Spins": "timeout", "Dies": "crashed"}
    expected |= {"Invents": "failed"}
    unruly = [Learner(name, f"unruly.{name}") for name in [*expected, "Scribbles"]]
    too_big = replace(POOL[0], name="quadratic", max_rows=50)
    data = prepared(tmp_path, table())
    stored = trained(tmp_path, *data, [*unruly, too_big, POOL[0]], limits=TrainingLimits(1, 1))
    assert stored.failures["status"].to_dict() == expected | {"quadratic": "skipped"}
    assert "no <b>luck" in stored.failures["reason"]["Raises"]
    alone = trained(tmp_path / "alone", *data, POOL[:1])
    assert (stored.out_of_fold.labels[-1] == alone.out_of_fold.labels[0]).all()


def test_a_learner_that_hoards_memory_is_stopped(tmp_path):
    """With time enough, since touching new memory is slow on some virtual machines."""
    pool, limits = [Learner("hoards", "unruly.Hoards"), POOL[0]], TrainingLimits(1, 60, 100)
    stored = trained(tmp_path, *prepared(tmp_path, table()), pool, limits=limits)
    assert stored.failures["status"].to_dict() == {"hoards": "memory"}


def test_the_whole_pool_copes_with_awkward_data(tmp_path):
    frame = table().assign(constant=1, empty=np.nan, text=[f"t{i}" for i in range(90)])
    frame.loc[0, ["label", "colour", "height"]] = "aardvark", "unique", np.inf
    dataset, folds = prepared(tmp_path, frame, 2)
    stored = trained(tmp_path, dataset, folds, read_pool("sklearn").learners)
    assert len(stored.learners) >= 36, stored.failures
    everyone = np.array([stored.out_of_fold.probabilities(i) for i in range(len(stored.learners))])
    assert everyone.sum(axis=2) == pytest.approx(1, abs=1e-3)
    assert (everyone[:, 0, 0] == 0).all()  # its class was unseen when row 0 was held out
    assert len({row.tobytes() for row in stored.out_of_fold.labels}) >= 30


@pytest.mark.parametrize("kind", ["scaled", "unit", "binned"])
def test_free_text_stays_narrow(kind):
    frame = pd.DataFrame({"text": pd.Categorical([f"t{i}" for i in range(5000)])})
    assert preprocessor(kind, frame).fit_transform(frame).shape[1] <= preprocessing.MAX_CATEGORIES


@pytest.mark.parametrize("kind", ["scaled", "unit", "binned", "raw"])
@pytest.mark.parametrize("columns", ["number", "category", ["number", "category"]])
def test_training_prepares_rows_exactly_as_a_saved_model_does(tmp_path, kind, columns):
    frame = table()
    frame.loc[0, ["colour", "height"]] = "unique", np.inf
    frame.loc[[1, 50], ["colour", "height"]] = np.nan
    features = prepared(tmp_path, frame)[0].features.select_dtypes(columns)
    test, train = np.split(np.arange(len(features)), [20])
    stock = preprocessor(kind, features)
    ours = Preparer(features).prepare(kind, train, test)
    assert pd.DataFrame(ours.train).equals(pd.DataFrame(stock.fit_transform(features.iloc[train])))
    assert pd.DataFrame(ours.test).equals(pd.DataFrame(stock.transform(features.iloc[test])))


def test_noise_spares_the_test_labels_and_blanks_are_as_many_as_asked(tmp_path):
    dataset, folds = prepared(tmp_path, table(rows=3000))
    noisy = perturb(dataset, folds, "noise", 0.2, 1)[1]
    assert (noisy.truth == folds.truth).all()
    assert (noisy.label != folds.label).mean() == pytest.approx(0.2, abs=0.02)
    blanked = perturb(dataset, folds, "missing", 0.2, 1)[0]
    assert blanked.features.isna().to_numpy().mean() == pytest.approx(0.2, abs=0.02)


LIGHTGBM = "lightgbm.LGBMClassifier"


@pytest.mark.parametrize(
    ("path", "params", "name"),
    [
        (LIGHTGBM, {}, "n_jobs"),
        (LIGHTGBM, {"nthread": 8}, "nthread"),
        ("sklearn.ensemble.BaggingClassifier", {"n_jobs": -1}, "n_jobs"),
        (
            "sklearn.ensemble.BaggingClassifier",
            {"estimator": {"class": LIGHTGBM}},
            "estimator__n_jobs",
        ),
    ],
)
def test_a_learner_gets_one_thread_whatever_it_calls_them(path, params, name):
    assert scikit.build(Learner("it", path, params=params), 1).get_params()[name] == 1


class LikeCatBoost:
    """Lists only the parameters it was given, and predicts class 0 unless it has one thread."""

    def __init__(self, thread_count=None):
        self.given = {} if thread_count is None else {"thread_count": thread_count}

    def get_params(self):
        return self.given

    def set_params(self, **params):
        self.given |= params

    def fit(self, inputs, labels):
        return self

    def predict(self, inputs, thread_count=-1):
        return np.full(len(inputs), int(thread_count == self.given.get("thread_count") == 1))


def test_threads_that_only_a_signature_names_are_limited_too(tmp_path):
    dataset, rows = prepared(tmp_path, table())[0], np.arange(90)
    engine = scikit.ScikitEngine(dataset.features, dataset.codes, 3, 1)
    assert engine.run(Learner("it", f"{__name__}.LikeCatBoost"), rows, rows).labels.all()


def test_a_library_loaded_in_the_worker_finds_one_thread_asked_for(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    worker = Worker(os.getenv, 500)
    try:
        assert worker.call("OMP_NUM_THREADS", seconds=60) == "1"
    finally:
        worker.close()


@pytest.mark.parametrize("pool", ["sklearn", "coverage_sklearn"])
def test_the_pools_use_nothing_deprecated_and_c_means_what_it_did(pool):
    inputs, labels = np.random.default_rng(0).integers(8, size=(60, 12)), np.arange(60) % 3
    for learner in read_pool(pool).learners:
        with warnings.catch_warnings(action="ignore"):
            warnings.simplefilter("error", FutureWarning)
            model = scikit.build(learner, 1).fit(inputs, labels)
        if learner.path.endswith("LogisticRegression"):
            with warnings.catch_warnings(action="ignore"):
                steps = model[:-1].transform(inputs) if learner.steps else inputs
                plain = LogisticRegression(**learner.params).fit(steps, labels)
            assert np.array_equal(model.predict_proba(inputs), plain.predict_proba(steps))
