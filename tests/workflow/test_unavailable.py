"""A learner whose package cannot be loaded is named, with the fix."""

import os
import sys

import pytest

from helpers import QUICK, QUINTET, Project, table
from quintet import QuintetClassifier
from quintet.learners.modern.boosting import LightGBM
from quintet.learners.modern.linear import Logistic

BOOSTER = {"class": "quintet.learners.modern.boosting.LightGBM", "input": "raw"}
FIT = ["fit", "one.csv", "--target", "label", "--config", "fit_pools=quick.yaml"]


@pytest.mark.skipif(sys.platform != "linux", reason="breaks libgomp for Linux's loader")
@pytest.mark.parametrize(
    ("command", "learner", "goes_on"),
    [
        (FIT, BOOSTER, True),
        (["run"], BOOSTER, True),
        (["run"], {"class": "lightgbm.LGBMClassifier"}, False),  # it cannot even be built
    ],
)
def test_a_run_without_openmp_says_what_to_install(tmp_path, command, learner, goes_on):
    (tmp_path / "libgomp.so.1").touch()
    project = Project(tmp_path, learners=QUICK | {"boosted": learner}, selectors=["accuracy"])
    cold = ["env", f"LD_LIBRARY_PATH={tmp_path}{os.pathsep}{os.getenv('LD_LIBRARY_PATH', '')}"]
    said = " ".join(project.run(*command, command=[*cold, *QUINTET], ok=goes_on).split())
    assert "'boosted'" in said and said.count("apt install libgomp1") == 1


def test_the_estimator_warns_of_a_missing_package_and_not_of_other_failures(monkeypatch):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    learners = [("linear", Logistic()), ("boosted", LightGBM()), ("odd", Logistic(pieces="many"))]
    rows = table()
    with pytest.warns(UserWarning, match="^'boosted' could not run.*lightgbm.*Install or repair"):
        model = QuintetClassifier(estimators=learners).fit(rows.iloc[:, :-1], rows["label"])
    assert set(model.left_out_) == {"boosted", "odd"}
