"""The commands work as a user installs them. `make newest` and `make lowest` run this file."""

import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

from helpers import ROOT, table, write_yaml

MODEL = Path("results/models/my")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)
    table(rows=150).to_csv("my.csv", index=False)


def quintet(command):
    words = [Path(sys.executable).with_name("quintet"), *command.split()]
    done = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, done.stdout
    assert not re.search(r"\w+Warning: ", done.stdout), done.stdout


def pool(name):
    return yaml.safe_load((ROOT / "resources" / "pools" / f"{name}.yaml").read_text())["learners"]


def assert_that_the_model_is_compiled_and_predicts():
    assert (MODEL / "model.onnx").is_file()
    new = table(seed=1)
    new.drop(columns="label").to_csv("new.csv", index=False)
    quintet(f"predict {MODEL} new.csv -o predicted.csv")
    assert (pd.read_csv("predicted.csv")["prediction"] == new["label"]).mean() > 0.6


def test_a_fit_runs_all_its_first_learners_and_gives_a_model():
    quintet("fit my.csv --target label --time-budget 300 --config fit_pools=modern")
    (path,) = Path("results").rglob("leaderboard.csv")
    ran = pd.read_csv(path).dropna(subset="score")
    assert set(ran["learner"]) == set(pool("modern"))
    assert_that_the_model_is_compiled_and_predicts()


def test_a_study_gives_a_model_of_every_learner_that_compiles():
    learners = pool("sklearn") | {f"modern_{name}": one for name, one in pool("modern").items()}
    del learners["overlap_neighbours"]
    write_yaml(Path("pool.yaml"), {"learners": learners})
    settings = "pools=pool.yaml folds=2 inner_folds=2 size=3 model_selector=all"
    quintet(f"run my.csv --target label --model --config {settings}")
    (members,) = pd.read_csv("results/tables/recommendations.csv")["members"]
    assert set(members.split(";")) == set(learners)
    assert_that_the_model_is_compiled_and_predicts()
