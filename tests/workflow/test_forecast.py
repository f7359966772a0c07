"""The estimate of a study's time and disk."""

import pandas as pd
import pytest

from helpers import QUICK, Project, table, write_yaml
from quintet.learners.pools import read_pool
from quintet.pipeline import forecast
from quintet.pipeline.config import resolve
from quintet.pipeline.forecast import (
    FitTimeModel,
    TableShape,
    TrainingJob,
    announcement,
    estimate_needs,
)


@pytest.mark.parametrize("pool", ["sklearn", "weka", "modern"])
def test_every_learner_of_a_selection_pool_has_a_law_that_grows_with_rows(pool):
    laws = pd.read_csv(forecast.FIT_TIME_MODELS).query("pool == @pool")
    assert set(laws["learner"]) == {learner.name for learner in read_pool(pool).learners}
    assert (laws[["least", "seconds", "rows"]] > 0).all(axis=None)


def test_training_time_and_disk_are_those_worked_out_by_hand(tmp_path, monkeypatch):
    laws = {"nb": FitTimeModel(0.5, 2, 1, 2, 0), "tree": FitTimeModel(0, 1000, 1, 0, 1)}
    monkeypatch.setattr(forecast, "_laws", lambda: {"two": laws, "sklearn": laws})
    monkeypatch.setattr(forecast, "_START_SECONDS", {"sklearn": 3})
    monkeypatch.setattr(forecast, "_BYTES_A_JOB", 100)
    monkeypatch.setattr(forecast, "_BYTES_A_PROBABILITY", 2)
    monkeypatch.chdir(tmp_path)
    write_yaml(tmp_path / "two.yaml", {"learners": {name: QUICK[name] for name in laws}})
    settings = {"folds": 5, "inner_folds": 4, "time_limit": 60, "size": 2, "pools": ["two.yaml"]}
    study = resolve({"data": "sklearn:iris", **settings})
    jobs = [TrainingJob("iris", "two", part, "0-4") for part in ("test", "nested")]
    seconds, stored = estimate_needs(study, jobs, {"iris": TableShape(10_000, 40, 3)})
    # `nb` makes 5 fits on 8,000 rows, which pass the limit, or 20 on 6,000. `tree` passes it.
    assert seconds[:2] == pytest.approx([3 + 63 + 63, 3 + 20 * (0.5 + 2 * 6 * 4) + 63])
    assert stored == pytest.approx(2 * 100 + 2 * (10_000 + 40_000) * 2 * 3 + 4 * 10_000 * 40)


@pytest.mark.parametrize(
    ("seconds", "cores", "words"),
    [
        ([600] * 6, 4, "60 minutes of CPU time, or 15 minutes on 4 cores, and 1,200 MB"),
        ([3000, 600], 4, "or 50 minutes on 4 cores"),  # no sooner than its longest job
        ([3600] * 123, None, "120 hours of CPU time and 1,200 MB"),
    ],
)
def test_the_announcement_rounds_and_knows_the_cores(seconds, cores, words):
    assert words in announcement(seconds, 1.234e9, cores)


@pytest.mark.parametrize("features", ["", "0", "many", "-3"])
def test_a_sheet_that_states_no_count_states_no_shape(features):
    assert TableShape.of({"rows": "9", "features": features, "classes": "2"}) is None
    assert TableShape.of({"rows": "9", "features": 4, "classes": "2"}) == (9, 4, 2)


def test_a_short_study_is_not_announced():
    assert announcement([100, 400], 1e9, 2) == ""


def test_a_long_study_is_announced_once_and_before_it_trains(tmp_path):
    long = {"pools": ["sklearn"], "folds": 10, "repeats": 20}
    project = Project(tmp_path, **long)
    table(rows=3000).to_csv(tmp_path / "one.csv", index=False)
    assert "Estimate:" not in project.run("--dry-run")  # nothing has been read
    project.run("results/tables/datasets.csv")
    read = [line for line in project.run("--dry-run").splitlines() if "Estimate:" in line]
    stated = Project(tmp_path / "stated", **long)
    sheet = "name\tsource\trows\tfeatures\tclasses\none\tone.csv\t3000\t3\t3\n"
    (stated.folder / "sheet.tsv").write_text(sheet)
    assert len(read) == 1
    assert read[0] in stated.run("--dry-run")
