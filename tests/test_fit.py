"""`quintet fit` and the target `fit`, run for real."""

import sys

import numpy as np
import pytest
from sklearn.metrics import log_loss

import quintet
from helpers import Project, table, write_yaml
from quintet import store
from quintet.cli import main
from quintet.data.recording import ENSEMBLE, PredictionFile
from quintet.data.splits import Splits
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
    assert card["metric"] == "log_loss" and card["group"] == "ward" and len(card["weights"]) <= 2
    assert (quintet.load(results / "models/my").predict(new) == new["label"]).mean() > 0.55
    assert not (results / "datasets/my/fit/trials").exists()
    assert not list(results.glob("tables/*"))
    right = f"right for {card['estimate']['accuracy']['value']:.1%}"
    assert right in " ".join(said.split()) and "Report: results/models/my/report.html" in said
    assert right in (results / "models/my/report.html").read_text("utf-8")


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


def test_a_study_takes_the_modern_learners_and_the_weighted_vote(tmp_path):
    modern = "quintet.learners.modern."
    learners = {
        "logistic": {"class": modern + "linear.Logistic", "input": "raw"},
        "lightgbm": {"class": modern + "boosting.LightGBM", "input": "raw"},
        "kernel": {"class": modern + "kernel.KernelMachine"},
    }
    methods = {"model_selector": "blend", "model_combiner": "weighted_vote", "recommend": True}
    project = Project(tmp_path, learners=learners, validation="pooled", **methods)
    project.run("model")
    path, new = tmp_path / "results/models/one", table(1, 300)
    assert store.read_json(path / "card.json")["combiner"] == "weighted_vote"
    assert (quintet.load(path).predict(new) == new["label"]).mean() > 0.55
    write_yaml(tmp_path / "few.yaml", {"learners": {"logistic": learners["logistic"]}})
    project.set(fit_pools=["few.yaml"], metric="accuracy")
    project.run("fit")
    card = store.read_json(path / "card.json")
    assert (card["weights"], card["metric"]) == ({"logistic": 1}, "accuracy")
    assert not (path / "OUTDATED.txt").exists()
    project.run("fetch", "--config", "max_members=1")
    with pytest.warns(UserWarning, match="outdated: max_members changed"):
        quintet.load(path)
    assert (path / "report.html").exists()
    project.run("model")
    assert not (path / "report.html").exists()  # it told of the model that was replaced


def test_the_selector_takes_the_modern_learners_and_the_weighted_vote():
    X, new = table(0, 150), table(1, 300)
    y = X.pop("label")
    features = X.astype({"colour": "category"})
    learners = [("logistic", Logistic()), ("lightgbm", LightGBM()), ("kernel", KernelMachine())]
    model = quintet.EnsembleSelector(learners, selector="blend", combiner="weighted_vote")
    model.fit(features, y)
    assert model.ensemble_.ensemble.combiner == "weighted_vote"
    assert model.score(new[features.columns], new["label"]) > 0.55


def test_a_fit_leaves_other_tables_models_and_a_study_alone_and_can_be_verified(tmp_path, capsys):
    project = Project(tmp_path, validation="pooled", selectors=["df"], combiners=["vote"])
    project.set(fit_pools=["quick.yaml"])
    results, table_path = tmp_path / "results", tmp_path / "results/tables/ensembles.csv"
    project.run("results/tables/ensembles.csv")
    for name in ("first", "second"):
        table(len(name)).to_csv(tmp_path / f"{name}.csv", index=False)
        assert "outdated" not in project.run("fit", f"{name}.csv", command=QUINTET)
    assert table_path.exists() and not list(results.glob("models/*/OUTDATED.txt"))
    assert main(["verify", str(results)]) == 0
    table(9).to_csv(tmp_path / "first.csv", index=False)
    (results / "models/second/model.pkl").write_bytes(b"")
    assert main(["verify", str(results)]) == 1
    said = capsys.readouterr().out
    assert "first.csv: has changed" in said and "second/model.pkl: has changed" in said
    table(9).to_csv(tmp_path / "one.csv", index=False)
    project.run("fit")
    assert not table_path.exists()  # it was of the data that this fit read anew
