"""A model's page and `quintet evaluate`, with each number reached by scikit-learn or a loop."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.calibration import calibration_curve

from helpers import ROOT, table
from quintet.cli import main
from quintet.data.spec import ReadOptions
from quintet.ensemble.combination import decide
from quintet.ensemble.labelled_predictions import LabelledPredictions, error_coverage
from quintet.ensemble.metrics import METRICS
from quintet.model.card import Card, Estimate, LatencyRecord
from quintet.model.evaluate import evaluate
from quintet.report.model.charts import curve_charts, gains_and_lift
from quintet.report.model.fit_page import SUMMARY_LINES, fit_summary
from quintet.report.model.latency_chart import latency_charts
from quintet.report.phrases import percent
from samples import by_scikit_learn, pool
from study_models import saved

CLASSES = ["<b>a", "b", "c"]


def test_the_results_of_each_class_equal_scikit_learns():
    truth, (p, *_) = pool(0, 3)
    found, said = LabelledPredictions(truth, decide(p), CLASSES, None), p.argmax(axis=1)
    assert (found.confusion == metrics.confusion_matrix(truth, said)).all()
    expected = metrics.precision_recall_fscore_support(truth, said)
    assert found.per_class[["precision", "recall", "f1", "rows"]].T.to_numpy() == pytest.approx(
        np.array(expected)
    )
    hot = np.eye(3)[truth]
    assert list(found.per_class["roc_auc"]) == pytest.approx(
        metrics.roc_auc_score(hot, p, average=None)
    )
    worst = found.mistakes().iloc[0]
    true, answer = CLASSES.index(worst["class"]), CLASSES.index(worst["answer"])
    assert worst["share"] == pytest.approx((said[truth == true] == answer).mean())
    assert worst["rows"] == pd.crosstab(truth[truth != said], said[truth != said]).max(axis=None)


def test_curves_thresholds_and_calibration_equal_scikit_learns():
    draw = np.random.default_rng(0)
    chance = draw.random(400) * 0.92
    truth = (draw.random(400) < chance).astype(int)
    found = LabelledPredictions(
        truth, decide(np.column_stack([1 - chance, chance])), ["no", "yes"], 1
    )
    false, true, _ = metrics.roc_curve(truth, chance, drop_intermediate=False)
    assert found.curve(1)[["false_alarms", "recall"]].to_numpy() == pytest.approx(
        np.column_stack([false, true])[1:]
    )
    for row in found.thresholds([0.05, 0.33, 0.9, 0.95], 0.5).itertuples():
        flagged = chance >= row.cut
        expected = (
            flagged.mean(),
            metrics.recall_score(truth, flagged),
            metrics.precision_score(truth, flagged, zero_division=np.nan),
        )
        assert (row.flagged, row.recall, row.precision) == pytest.approx(expected, nan_ok=True)
    happened, said = calibration_curve(truth, chance, n_bins=10, strategy="quantile")
    assert found.calibration()[["said", "happened"]].to_numpy() == pytest.approx(
        np.column_stack([said, happened])
    )
    areas = metrics.roc_auc_score(truth, chance), metrics.average_precision_score(truth, chance)
    for chart, area in zip(curve_charts(found), areas, strict=False):
        x, y = np.array(chart.lines[0].points).T / 100
        assert np.trapezoid(1 - y, x) == pytest.approx(area, abs=0.005)
    gains, lift = gains_and_lift(found)
    share = truth[np.argsort(-chance)[:100]].sum() / truth.sum()
    for chart, expected in ((gains, share), (lift, 4 * share / float(lift.y_ticks[-1][1][:-1]))):
        x, y = np.array(chart.lines[0].points).T / 100
        assert np.interp(0.25, x, 1 - y) == pytest.approx(expected, abs=0.01)


def test_cover_is_the_share_of_one_members_errors_that_another_gets_right():
    shares = error_coverage(
        LabelledPredictions(np.zeros(4), None, [], None),
        {"a": np.array([1, 1, 1, 0]), "b": np.array([1, 0, 0, 0])},
    )
    assert shares.to_numpy() == pytest.approx(np.array([[0, 2 / 3], [0, 0]]))


def test_learners_are_drawn_by_their_time_and_their_distance_from_the_model():
    board = {
        "learner": ["all", "early", "untimed"],
        "splits": [5, 1, 5],
        "weight": 0,
        "score": [0.32, 0.54, 0.3],
    }
    board |= {"ensemble_score": [0.3, 0.5, 0.3], "one_row_ms": [1, 0.1, np.nan]}
    card = Card.load(ROOT / "tests/format4/models/fitted/card.json")
    card = card.updated(
        estimate={"log_loss": Estimate(value=0.3, commonest=0.69)},
        latency=LatencyRecord(one_row_ms=10, per_row_us=5),
        race=card.race.updated(splits=5),
    )
    chart, _ = latency_charts(card, pd.DataFrame(board).assign(predict_us_per_row=1))
    across, up = (
        {text: place for place, text in ticks} for ticks in (chart.x_ticks, chart.y_ticks)
    )
    assert [(p.name, p.kind) for p in chart.points] == [
        ("the model", "model"),
        ("all", "tested"),
        ("early", "left"),
    ]
    assert [p.x for p in chart.points] == pytest.approx([across[t] for t in ("10", "1", "0.1")])
    best, worst = (place for text, place in up.items() if float(text) in (0.3, 0.34))
    assert [p.y for p in chart.points] == pytest.approx([best, (best + worst) / 2, worst])
    assert best < worst < chart.commonest[0] and chart.broken


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    return folder, saved(folder, table())[0]


def test_evaluate_gives_scikit_learns_scores_however_the_file_is_saved(folder, tmp_path, capsys):
    new, out = table(seed=3, rows=400), tmp_path / "scores.csv"
    messy = pd.concat([new, new[:2].assign(label="NA")]).rename(columns=str.upper)
    messy.assign(LABEL=messy["LABEL"].str.title()).to_csv(
        tmp_path / "new.csv", sep=";", index=False
    )
    assert main(["evaluate", str(folder[0]), str(tmp_path / "new.csv"), "-o", str(out)]) == 0
    printed, scores = capsys.readouterr(), pd.read_csv(out, index_col="metric")
    assert "2 row(s) without a label" in printed.err
    truth, p = np.arange(400) % 3, folder[1].predict_proba(new)
    expected = {name: by_scikit_learn(name, truth, p.argmax(axis=1), p) for name in METRICS}
    assert scores["value"].to_dict() == pytest.approx(expected, rel=1e-5)
    assert re.search(rf"Accuracy +{expected['accuracy']:.1%}", printed.out)
    wilson = stats.binomtest((p.argmax(axis=1) == truth).sum(), 400).proportion_ci(method="wilson")
    assert tuple(scores.loc["accuracy", ["low", "high"]]) == pytest.approx(wilson, abs=0.025)
    assert scores.loc["accuracy", "commonest"] == pytest.approx(134 / 400)


def test_evaluate_counts_an_unseen_label_as_an_error_and_refuses_foreign_ones(folder, tmp_path):
    new, path = table(seed=3), tmp_path / "new.csv"
    new.loc[:9, "label"] = "wasp"
    new.to_csv(path, index=False)
    result = evaluate(folder[1], path)
    assert result.scores["value"][0] == pytest.approx(
        (folder[1].predict(new) == new["label"]).mean()
    )
    assert "10 row(s) have a label that the model never saw" in result.notes[0]
    assert main(["evaluate", str(folder[0]), str(path), "-o", str(tmp_path / "page.html")]) == 0
    assert "Confusion matrix" in (tmp_path / "page.html").read_text("utf-8")
    with pytest.raises(ValueError, match=r"new\.csv: column 'colour' has labels such as"):
        evaluate(folder[1], path, reading=ReadOptions("colour"))


def test_a_few_rows_are_not_called_none_nor_most_of_them_all():
    shown = [percent(share) for share in (0, 0.004, 0.005, 0.304, 0.995, 1)]
    assert shown == ["0%", "under 1%", "under 1%", "30%", "over 99%", "100%"]


@pytest.mark.parametrize("count", [0, 1, 3, 40])
def test_a_fits_summary_fits_a_screen_and_counts_the_warnings_that_it_leaves_out(count):
    summary = fit_summary([f"Number {n} " + "is long " * 20 for n in range(count)], ["Good."] * 60)
    shown, rest = summary.count("Warning: "), re.search(r"has (\d+) more", summary)
    assert summary.count("\n") <= SUMMARY_LINES and summary.endswith("Good.\n")
    assert shown + int(rest[1] if rest else 0) == count
    assert summary.startswith("Warning: Number 0" if count else "Good.")
