"""The drift study."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import quintet
from helpers import QUICK, Project
from quintet import store
from quintet.cli import main
from quintet.data.columns.schema import TableSchema
from quintet.data.dataset import Dataset
from quintet.errors import DatasetError
from quintet.report.words import drift_finding
from quintet.settings import Drift
from quintet.study.drift.streams import assign_windows, turning_board
from quintet.study.drift.tables import drift_tables

MODELS = {"nb": GaussianNB, "logistic": LogisticRegression}


def flipping(rows=480):
    """The rule turns round halfway. The file is not in time order."""
    draw = np.random.default_rng(0)
    frame = pd.DataFrame({"step": np.arange(rows) // 2, "x": draw.normal(size=rows)})
    odds = 4 * frame["x"] * np.where(frame.index < rows // 2, 1, -1)
    frame["label"] = (draw.logistic(size=rows) < odds).astype(int)
    return frame.sample(frac=1, random_state=0, ignore_index=True)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    learners = {name: QUICK[name] | {"input": "raw"} for name in (*MODELS, "stump")}
    project = Project(
        tmp_path_factory.mktemp("drift"), learners=learners, size=2, studies=["drift"]
    )
    flipping().to_csv(project.folder / "flip.csv", index=False)
    project.set(data="flip.csv", target="label", time="step", combiners=["soft_vote"])
    project.set(selectors=["accuracy", "cod"], drift={"windows": 4, "rows": 100, "turns": [0.8]})
    return project, project.run()


def test_each_way_scores_what_scikit_learn_scores_on_the_stored_windows(study):
    results, frame = study[0].folder / "results", flipping()
    rows = store.read_table(results / "datasets/flip/drift/windows.parquet").query(
        "order == 'in time'"
    )
    assert list(rows["window"]) == list(frame["step"][rows["row"]] // 60)
    makers = MODELS | {"stump": lambda: DecisionTreeClassifier(max_depth=1)}
    found = quintet.read_results(results).tables["drift/windows"]
    found = found.query("dataset == 'flip' and order == 'in time'")
    for case in found.itertuples():
        fitted = 0 if case.way == "frozen" else max(0, case.window - 1)
        train = frame.loc[rows["row"][(rows["window"] == fitted) & (rows["role"] == "train")]]
        tested = (rows["window"] == case.window) & ((rows["role"] == "test") | (case.window > 0))
        test = frame.loc[rows["row"][tested]]
        models = [
            makers[name]().fit(train[["x"]], train["label"]) for name in case.members.split(";")
        ]
        given = [model.predict_proba(test[["x"]]) for model in models]
        assert case.accuracy == pytest.approx((sum(given).argmax(axis=1) == test["label"]).mean())
        assert case.disagreement == pytest.approx((given[0].argmax(1) != given[1].argmax(1)).mean())
    last = found.query("window == 3 and selector == 'accuracy'").set_index("way")["accuracy"]
    assert last["frozen"] < 0.3 and min(last["refitted"], last["selected again"]) > 0.7


def test_the_control_does_not_fall_and_the_study_is_reported_and_verified(study):
    project, said = study
    falls = project.table("drift/falls").query("selector == 'accuracy' and way == 'frozen'")
    fall = falls.set_index(["dataset", "order"])["fall"]
    assert set(falls["dataset"]) == {"flip", "abrupt-0.8", "gradual-0.8"}
    assert fall["flip", "in time"] > 0.35 > 0.2 > abs(fall["flip", "shuffled"])
    assert "On the real streams" in said and main(["verify", str(project.folder / "results")]) == 0
    project.set(selectors=["accuracy"])
    assert not any(job.startswith("train") for job in project.pending())


@pytest.mark.parametrize(
    ("name", "turned"), [("abrupt-0.6", [0, 0, 1, 1]), ("gradual-0.6", [0, 1 / 6, 0.5, 5 / 6])]
)
def test_the_board_turns_by_its_angle_in_its_manner(name, turned):
    stream = turning_board(name, Drift(4, 4000), 1)
    angles = np.arange(0, 1.2, 0.01)[:, None]
    for window, share in enumerate(turned):
        rows = slice(4000 * window, 4000 * (window + 1))
        x, y = stream.features[rows].to_numpy().T
        u, v = x * np.cos(angles) - y * np.sin(angles), x * np.sin(angles) + y * np.cos(angles)
        fit = ((np.ceil(u / 0.63) + np.floor(v / 0.63)) % 2 == stream.codes[rows]).mean(axis=1)
        assert angles[fit.argmax(), 0] == pytest.approx(0.3 + 0.6 * share, abs=0.04)


def test_a_moment_is_not_divided_and_thin_windows_are_refused():
    labels = pd.Series(pd.Categorical(["a", "b"] * 150))
    stream = Dataset(
        pd.DataFrame(index=range(300)),
        labels,
        ["a", "b"],
        TableSchema(),
        time=pd.Series(np.arange(300) // 70),
    )
    rows = assign_windows(stream, Drift(3), 1).query("order == 'in time'")
    assert rows.groupby(rows["row"] // 70)["window"].nunique().eq(1).all()
    with pytest.raises(DatasetError, match=r"would have 0 rows.*drift.windows"):
        assign_windows(stream, Drift(8), 1)


def test_levels_falls_claims_and_warnings_follow_from_the_windows():
    """COD starts lower and falls less, and only the first stream's disagreement rises."""
    cases = [
        {"kind": "real", "dataset": f"s{s}", "order": order, "selector": name, "way": "frozen"}
        | {"window": w, "accuracy": start - w * (slope + s * spread) * (order == "in time")}
        | {"disagreement": 0.1 + 0.04 * w * (s == 0)}
        for s in range(5)
        for order in ("in time", "shuffled")
        for name, start, slope, spread in (("accuracy", 0.9, 0.04, 0.002), ("cod", 0.7, 0.01, 0))
        for w in range(4)
    ]
    tables = drift_tables(pd.DataFrame(cases))
    means = tables["summary"].set_index("selector")[["start", "level", "fall", "shuffled_fall"]]
    assert means.to_numpy() == pytest.approx(
        np.array([[0.9, 0.812, 0.088, 0], [0.7, 0.68, 0.02, 0]])
    )
    assert list(tables["claims"]["ours"]) == pytest.approx([-13.2, 6.8, 0.2])
    assert list(tables["claims"]["verdict"]) == ["does not hold", "holds", "undecided"]
    assert list(tables["warnings"].iloc[0]) == ["real", 10, 2, 5, 0]


def test_the_finding_calls_a_rise_a_rise_and_counts_no_warnings_without_a_fall():
    scores = {"selector": ["accuracy", "cod"], "level": [0.8, 0.7], "fall": [0.011, -0.018]}
    summary = pd.DataFrame(scores).assign(kind="real", way="frozen")
    warned = pd.DataFrame([{"fell": 0, "fell_and_warned": 0, "held": 3, "held_and_warned": 2}])
    levels, warning = drift_finding(summary, warned)
    assert "Accuracy stayed highest, at 80.0%, after a fall of 1.1 points" in levels
    assert "COD held up best, with a rise of 1.8 points to 70.0%" in levels
    assert "never fell" in warning
    warning = drift_finding(summary, warned.assign(fell=4, fell_and_warned=1))[1]
    assert "in 1 of the 4 windows in which accuracy fell, and in 2 of the 3 others" in warning
