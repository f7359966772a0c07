"""The workflow replaces a model whole or not at all, and keeps the one before."""

import shutil

import pytest

import quintet
from helpers import QUICK, QUINTET, Project, table, write_yaml
from quintet import store
from quintet.cli import main

FIT = ["fit", "my.csv"]


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("replacing"))
    write_yaml(project.folder / "two.yaml", {"learners": {"logistic": QUICK["logistic"]}})
    project.set(fit_pools=["two.yaml"], validation="pooled", selectors=["df"], combiners=["vote"])
    table().to_csv(project.folder / "my.csv", index=False)
    project.run(*FIT, command=QUINTET)
    return project


@pytest.fixture
def project(fitted, tmp_path):
    copy = Project(tmp_path / "copy")
    shutil.copytree(fitted.folder, copy.folder, dirs_exist_ok=True)
    copy.settings = fitted.settings
    return copy


def files(project, folder="models/my"):
    paths = (project.folder / "results" / folder).iterdir()
    return {path.name: path.read_bytes() for path in paths if path.name != "OUTDATED.txt"}


def test_a_refit_that_fails_or_is_skipped_leaves_the_model_as_it_was(project):
    before = files(project)
    assert set(before) == {"card.json", "model.onnx", "model.pkl", "report.html"}
    said = project.run(*FIT, "--target", "lable", "--config", "on_failure=skip", command=QUINTET)
    assert "No model for my" in said and "stays as it was" in said and files(project) == before
    assert (project.folder / "results/models/my/OUTDATED.txt").exists()
    table(3).to_csv(project.folder / "my.csv", index=False)
    (project.folder / "results/earlier-models").write_text("so that the last step fails")
    assert "could not be written" in project.run(*FIT, command=QUINTET, ok=False)
    assert files(project) == before


def test_newer_rows_replace_the_model_and_the_one_before_is_kept(project):
    before = files(project)
    table(3).to_csv(project.folder / "my.csv", index=False)
    said = project.run(*FIT, command=QUINTET)
    (kept,) = project.folder.glob("results/earlier-models/my/*")
    assert f"kept in {kept.relative_to(project.folder)}." in said
    assert files(project, kept) == before and files(project)["model.onnx"] != before["model.onnx"]
    assert quintet.load(kept).compiled


def test_another_table_of_the_same_name_is_refused_until_it_is_named(project):
    before, other = files(project), project.folder / "other"
    other.mkdir()
    table(3).to_csv(other / "my.csv", index=False)
    said = project.run("fit", "other/my.csv", command=QUINTET, ok=False)
    assert "the model of another table (my.csv)" in said and "--name" in said
    results, home = project.folder / "results", project.folder
    project.folder = other
    assert "another table" in project.run(*FIT, "--results", results, command=QUINTET, ok=False)
    project.folder = home
    project.run("fit", "other/my.csv", "--name", "theirs", command=QUINTET)
    assert files(project) == before and not (results / "models/my/OUTDATED.txt").exists()
    assert store.read_json(results / "models/theirs/card.json")["dataset"] == "theirs"


def test_touch_keeps_the_graph_and_leaves_its_mark(project, capsys):
    before, results = files(project), project.folder / "results"
    project.run(*FIT, "--max-members", "2", "--touch", command=QUINTET)
    assert files(project) == before and main(["verify", str(results)]) == 0
    assert "fit_model/my did not run again, although max_members changed" in capsys.readouterr().out
    (results / "models/my/model.onnx").unlink()
    project.run(*FIT, "--max-members", "2", "--touch", command=QUINTET)
    assert main(["verify", str(results)]) == 1
