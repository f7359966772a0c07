"""Weka runs only in child processes here: a process with a JVM must not fork."""

import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from helpers import ENSEMBLES, QUICK, Project, table
from quintet.data.prepare import prepare
from quintet.data.spec import ReadOptions
from quintet.errors import QuintetError
from quintet.learners import weka
from quintet.learners.learner import Learner, LearnerFailure
from quintet.learners.pools import read_pool
from quintet.learners.trainer import Trainer, TrainingLimits

POOL = read_pool("weka").learners


def arff_files(folder, kind):
    """All rows, the first 60 and the last 30. The classes are not declared in sorted order."""
    frame = table()
    types = ["numeric", "numeric", "{red,blue,grun}", "{cat,unused,ant,bee}"]
    frame["colour"] = frame["colour"].replace("grün", "grun")
    if kind != "mixed":
        frame["label"], types[3] = frame["label"].replace("bee", "ant"), "{cat,ant}"
    if kind == "nominal":
        frame[["width", "height"]], types[:2] = (
            (frame[["width", "height"]] > 0.5).astype(int),
            ["{0,1}"] * 2,
        )
    if kind == "counts":
        frame["colour"], types[2] = frame["colour"].str.len(), "numeric"
        frame[["width", "height"]] = frame[["width", "height"]].fillna(0).abs()
    head = "@relation r\n" + "".join(
        f"@attribute {n} {t}\n" for n, t in zip(frame, types, strict=True)
    )
    for name, rows in {"all": frame, "train": frame[:60], "test": frame[60:]}.items():
        (folder / f"{name}.arff").write_text(
            head + "@data\n" + rows.to_csv(header=False, index=False, na_rep="?")
        )
    return prepare(folder / "all.arff", ReadOptions("label"))[0]


def command_line(jar, folder, learner):
    java = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", jar]
    split = ["-t", folder / "train.arff", "-T", folder / "test.arff", "-p", "0"]
    command = [learner.path, *split]
    if learner.name in ("functions.SPegasos", "functions.Winnow"):
        # Given a test file, the command line would train these row by row, unlike its own
        # cross-validation. A wrapper that filters nothing makes it train them as usual.
        unfiltered = ["-F", "weka.filters.AllFilter", "-W", learner.path]
        command = ["weka.classifiers.meta.FilteredClassifier", *split, *unfiltered]
    printed = subprocess.run([*java, *command], capture_output=True, text=True, check=True).stdout
    return list(re.findall(r"^ +\d+ +\d+:\w+ +(?:\d+:(\w+)|\?)", printed, re.MULTILINE))


def test_all_48_learners_predict_as_wekas_command_line_does(tmp_path, weka_jar):
    waiting, different = list(POOL), []
    assert len(waiting) == 48
    for kind in ("mixed", "nominal", "counts"):
        dataset = arff_files(tmp_path, kind)
        with Trainer(dataset, dataset.codes, TrainingLimits(1)) as trainer:
            for learner in list(waiting):
                try:
                    outcome = trainer.run(learner, np.arange(60), np.arange(60, 90))
                except LearnerFailure:
                    continue
                theirs = command_line(weka_jar, tmp_path, learner)
                assert theirs.count("") == outcome.abstained, learner.name
                ours = [
                    dataset.classes[i] if t else ""
                    for i, t in zip(outcome.labels, theirs, strict=True)
                ]
                different += [learner.name] * (ours != theirs)
                waiting.remove(learner)
    assert (waiting, different) == ([], [])


def test_the_time_limit_holds_and_the_next_learner_gets_a_new_jvm(tmp_path, weka_jar):
    dataset, rows = arff_files(tmp_path, "mixed"), np.arange(90)
    slow = Learner(
        "slow", "weka.classifiers.functions.MultilayerPerceptron", "weka", options="-N 99999999"
    )
    with Trainer(dataset, dataset.codes, TrainingLimits(1, time_limit=2)) as trainer:
        with pytest.raises(LearnerFailure, match="timeout"):
            trainer.run(slow, rows, rows)
        assert len(trainer.run(POOL[-1], rows, rows).labels) == 90


def test_without_weka_the_error_says_how_to_install_it(tmp_path):
    with pytest.raises(QuintetError, match="apt install weka"):
        weka.start(str(tmp_path / "weka.jar"))


def test_a_mixed_pool_with_wekas_meta_learners_gives_a_model_that_predicts(tmp_path, weka_jar):
    names = ["trees.J48", "bayes.NaiveBayes", "rules.OneR"]
    learners = {name: {"weka": f"weka.classifiers.{name}"} for name in names} | {"nb": QUICK["nb"]}
    stacks = ["stack_tree", "stack_bayes", "stack_mlp"]
    project = Project(tmp_path, learners=learners, size=4, validation="pooled", selectors=["df"])
    project.set(combiners=stacks, weka_meta_learners=stacks, model_combiner="stack_bayes")
    project.run(ENSEMBLES, "model")
    assert (project.table("ensembles").groupby("combiner")["accuracy"].mean() > 0.5).all()
    predict = [
        sys.executable,
        "-m",
        "quintet.cli",
        "predict",
        "results/models/one",
        "one.csv",
        "-o",
        "p.csv",
    ]
    subprocess.run(predict, cwd=tmp_path, check=True)
    assert (pd.read_csv(tmp_path / "p.csv")["prediction"] == table()["label"]).mean() > 0.6


IN_LIMITED_ADDRESS_SPACE = """
import resource, psutil
from quintet.errors import QuintetError
from quintet.learners import weka

for spare_mb in (300, 700):
    limit = psutil.Process().memory_info().vms + spare_mb * 2**20
    resource.setrlimit(resource.RLIMIT_AS, (limit, resource.RLIM_INFINITY))
    try:
        weka.start(None)
        print(weka.java("weka.classifiers.trees.J48")().getMinNumObj())
    except QuintetError as error:
        print(error)
"""


def test_weka_starts_in_limited_address_space_or_says_what_it_lacks(weka_jar):
    said = subprocess.check_output([sys.executable, "-c", IN_LIMITED_ADDRESS_SPACE], text=True)
    refusal, least_leaf = said.splitlines()
    assert "Raise `ulimit -v`" in refusal
    assert least_leaf == "2"


FORKED_WITH_JAVA = """
from quintet.learners import weka
from quintet.learners.worker import Worker

weka.start(None)
worker = Worker(weka.start, 500)
try:
    worker.call(None, seconds=10)
except Exception as error:
    print(error, flush=True)
worker.close()
"""


def test_a_fork_of_a_process_with_java_is_refused_and_does_not_hang(weka_jar):
    said = subprocess.check_output([sys.executable, "-c", FORKED_WITH_JAVA], text=True, timeout=60)
    assert "Train in a new process" in said
