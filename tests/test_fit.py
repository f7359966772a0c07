"""`quintet fit` and the target `fit`, run for real."""

import sys

import numpy as np
import pytest
from sklearn.metrics import log_loss

import quintet
from helpers import Project, table
from quintet import store
from quintet.data.recording import PredictionFile
from quintet.data.splits import Splits
from quintet.fitting.files import ENSEMBLE
from quintet.learners.modern.boosting import LightGBM
from quintet.learners.modern.kernel import KernelMachine
from quintet.learners.modern.linear import Logistic

QUINTET = [sys.executable, "-m", "quintet.cli"]


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("fit"))
    (project.folder / "config" / "config.yaml").unlink()
    table(rows=150).assign(ward=np.arange(150) // 6).to_csv(project.folder / "my.csv", index=False)
    flags = ["fit", "my.csv", "--target", "label", "--group", "ward", "--max-members", "2"]
    said = project.run(*flags, command=QUINTET, cores=2)
    return project, flags, said, project.folder / "results"


def test_the_command_shows_progress_and_leaves_a_model(fitted):
    *_, said, results = fitted
    assert " s left)" in said and "Model: results/models/my/model.pkl" in said
    card, new = store.read_json(results / "models/my/card.json"), table(1, 300)
    assert f"Expected accuracy: {card['estimate']['accuracy']['value']:.1%} (" in said
    assert card["metric"] == "log_loss" and card["group"] == "ward" and len(card["weights"]) <= 2
    assert (quintet.load(results / "models/my").predict(new) == new["label"]).mean() > 0.55
    assert not (results / "datasets/my/fit/trials").exists()
    assert not list(results.glob("tables/*"))


def test_the_card_and_the_leaderboard_follow_from_the_stored_predictions(fitted):
    results = fitted[-1]
    folder, card = results / "datasets/my/fit", store.read_json(results / "models/my/card.json")
    splits, stored = (
        Splits.load(folder / "folds.parquet"),
        PredictionFile(folder / "predictions.parquet"),
    )

    def score(learner, count):
        truth = np.concatenate([splits.truth[splits.test(fold)] for fold in range(count)])
        return log_loss(truth, np.vstack([stored.probabilities(f, learner) for f in range(count)]))

    assert score(ENSEMBLE, 5) == pytest.approx(card["estimate"]["log_loss"]["value"], rel=1e-5)
    for row in store.read_csv(folder / "leaderboard.csv").itertuples():
        assert score(row.learner, row.splits) == pytest.approx(row.score, rel=1e-4)
        assert row.weight == pytest.approx(card["weights"].get(row.learner, 0))
        assert isinstance(row.reason, str) == (row.status == "dropped")
    assert not any(set(splits.train(f) // 6) & set(splits.test(f) // 6) for f in range(5))
    assert set(store.read_csv(folder / "importance.csv")["column"]) == {"width", "height", "colour"}


def test_a_changed_setting_fits_again_without_reading_again(fitted):
    project, flags, *_ = fitted
    planned = project.run(*flags, "--metric", "f1", "--dry-run", command=QUINTET)
    assert "metric changed" in planned and "rule prepare" not in planned


def test_the_selector_takes_the_modern_learners_and_the_weighted_vote():
    X, new = table(0, 150), table(1, 300)
    y = X.pop("label")
    features = X.astype({"colour": "category"})
    learners = [("logistic", Logistic()), ("lightgbm", LightGBM()), ("kernel", KernelMachine())]
    model = quintet.EnsembleSelector(learners, selector="blend", combiner="weighted_vote")
    model.fit(features, y)
    assert model.ensemble_.ensemble.combiner == "weighted_vote"
    assert model.score(new[features.columns], new["label"]) > 0.55
