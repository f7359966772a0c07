"""A study of every kind of method, and what others need to check it."""

import json
import os
import re
import shutil
import subprocess
import zipfile

import numpy as np
import pandas as pd
import pytest

import quintet
from helpers import QUICK, QUINTET, Project, warm
from quintet.cli import main
from quintet.errors import QuintetError
from quintet.pipeline.config import resolve

OWN = """
from pathlib import Path

Path("imported").touch()


def lean(evidence, size, on, seed):
    assert list(evidence.features) == ["width", "height", "colour"] and isinstance(seed, int)
    assert len(evidence.features) == len(evidence.truth)
    return {name: 9 if name == on else 1 for name in evidence.names[:4]}
"""
METHODS = {f"lean_{on}": {"function": "leaning.lean", "params": {"on": on}} for on in ("nb", "knn")}
SELECTORS = ["all", "orientation", "cma_es", "qdo", "knora_u", "meta_des", "blend", *METHODS]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("bench"), ("one", "two"), methods=METHODS)
    project.set(selectors=SELECTORS, combiners=["soft_vote", "stack_features"], greedy_rounds=10)
    (project.folder / "leaning.py").write_text(OWN)
    project.run()
    return project


def command(folder, *arguments):
    done = subprocess.run(
        [*QUINTET, *arguments], cwd=folder, env=warm(os.environ), capture_output=True, text=True
    )
    return done.returncode, done.stdout + done.stderr


def test_weights_are_used_stored_and_explained(study, capsys):
    results = quintet.read_results(study.folder / "results")
    for on in ("nb", "knn"):
        weights = np.array([9 if name == on else 1 for name in list(QUICK)[:4]]) / 12
        test = results.evidence("one", 1, "test")
        found = results.predictions("one", f"lean_{on}", "soft_vote").query("fold == 1")
        expected = np.tensordot(weights, [test.probabilities(i) for i in range(4)], 1)
        assert found.filter(like="p:").to_numpy() == pytest.approx(expected, abs=1e-5)
    chosen = ["--dataset", "one", "--fold", "1", "--selector", "lean_nb"]
    assert main(["explain", str(study.folder / "results"), *chosen]) == 0
    assert re.search(r"Selecting took .*\n +nb [^\n]* 0.7500\n", capsys.readouterr().out, re.DOTALL)


def test_each_methods_predictions_give_its_score(study):
    results = quintet.read_results(study.folder / "results")
    scores = results.tables["scores"].set_index("dataset").loc["two"]
    for method in results.tables["methods"].dropna(subset="combiner").itertuples():
        rows = results.predictions("two", method.selector, method.combiner)
        assert sorted(rows["row"]) == list(range(90))
        assert (rows["truth"] == rows["prediction"]).mean() == pytest.approx(scores[method.method])
    latex = (study.folder / "results" / "tables.tex").read_text("utf-8")
    assert rf"\textbf{{{100 * scores.max():.1f}" in latex and r"\label" in latex


def test_an_archive_verifies_elsewhere_and_runs_own_code_only_when_asked(study, tmp_path):
    archive = tmp_path / "study.zip"
    assert "add --with-data" in command(study.folder, "archive", "results", "-o", archive)[1]
    assert command(study.folder, "archive", "results", "-o", archive, "--with-data")[0] == 0
    status, said = command(tmp_path, "verify", archive)
    assert status == 1 and "--run-own-code" in said and not (tmp_path / "imported").exists()
    status, said = command(tmp_path, "verify", archive, "--run-own-code")
    assert status == 0 and "recomputed tables" in said, said
    assert (tmp_path / "imported").exists()


def test_an_archive_is_a_crate_without_the_features_and_damage_is_found(tmp_path):
    project = Project(tmp_path, selectors=["df"], combiners=["vote"], validation="pooled")
    project.run()
    measured = pd.read_table(tmp_path / "results/logs/train/one/quick/test-0-2.tsv")
    assert measured["max_rss"].item() > 50  # megabytes: those of the job, with its libraries
    assert command(tmp_path, "archive", "results")[0] == 0
    assert "must be a new .zip" in command(tmp_path, "archive", "results")[1]
    shutil.rmtree(tmp_path / "results")
    with zipfile.ZipFile(tmp_path / "results.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    graph = {one["@id"]: one for one in json.loads(files.pop("ro-crate-metadata.json"))["@graph"]}
    assert {part["@id"] for part in graph["./"]["hasPart"]} == set(files)
    assert graph["#quintet"]["version"] == quintet.__version__
    assert f"pandas=={pd.__version__}" in files["requirements.txt"].decode()
    assert not [name for name in files if name.endswith("data.parquet")]
    assert command(tmp_path, "verify", "results.zip")[0] == 0
    with zipfile.ZipFile(tmp_path / "edited.zip", "w") as archive:
        for name, content in (files | {"tables/methods.csv": b"a\n"}).items():
            archive.writestr(name, content)
    assert (
        "edited.zip/tables/methods.csv: has changed" in command(tmp_path, "verify", "edited.zip")[1]
    )
    assert "no whole archive" in command(tmp_path, "verify", "one.csv")[1]


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"selectors": ["ola"], "combiners": ["stack_tree"]}, "Add soft_vote"),
        ({"model_selector": "ola"}, "ola"),
        ({"model_combiner": "stack_features"}, "stack_features"),
        ({"methods": {"df": {"function": "a.b"}}}, "built in"),
    ],
)
def test_what_cannot_be_done_is_refused_before_any_job(config, cause):
    with pytest.raises(QuintetError, match=cause):
        resolve(config)


def test_a_grid_and_a_seeded_sample_of_settings(tmp_path):
    def settings(seed):
        sample = {"count": 3, "seed": seed, "from": {"C": {"loguniform": [0.1, 10]}}}
        entry = QUICK["logistic"] | {"grid": {"fit_intercept": [True, False]}, "sample": sample}
        Project(tmp_path, learners={"lr": entry})
        (pool,) = resolve({"pools": [str(tmp_path / "quick.yaml")]}).pools.values()
        assert [learner.name for learner in pool.learners] == [f"lr_{i}" for i in range(1, 7)]
        return {(one.params["C"], one.params["fit_intercept"]) for one in pool.learners}

    drawn = {C for C, _ in settings(1)}
    assert settings(1) == {(C, b) for C in drawn for b in (True, False)} != settings(2)
    assert len(drawn) == 3 and 0.1 <= min(drawn) < max(drawn) <= 10
