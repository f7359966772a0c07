"""Verdicts against independent references, and a quick slice of the benchmark of their rates."""

import threading
import time
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.dummy import DummyClassifier

import quintet
from models import learnt_columns, quick_fit
from quintet.cli import main
from quintet.data.splits.roles import Splits, roles_of
from quintet.ensemble.baseline import add_baseline, best_constant
from quintet.ensemble.combination import Prediction
from quintet.ensemble.decision_rule import CutLadder
from quintet.ensemble.estimate import FoldScores
from quintet.ensemble.metrics import METRICS, decision_metrics, top_precision
from quintet.model.serving.latency import measure
from quintet.model.sketch import coincidence
from samples import customers
from verdict_tables import Cell
from verdicts import rates, study_rates

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_a_slice_of_the_benchmark_keeps_the_rates():
    cells = [Cell(500, 0.2, categories=100), Cell(1000, groups=True, weights=True)]
    table = pd.concat([rates(cells, range(2)), study_rates(range(4))])
    counts = table.query("is_large or not should").groupby("should")[["fired", "tried"]].sum()
    assert stats.binomtest(*counts.loc[False], 0.05, alternative="greater").pvalue > 0.01
    assert counts.loc[True, "fired"] >= 0.9 * counts.loc[True, "tried"]


@pytest.mark.parametrize("name", ["accuracy", "f1", "mcc", "balanced_accuracy", "cost"])
@pytest.mark.parametrize("seed", range(5))
def test_no_constant_answer_beats_the_baselines(name, seed):
    draw, classes = np.random.default_rng(seed), 2 + seed % 3
    truth = draw.choice(classes, 200, p=draw.dirichlet(np.full(classes, 3)))
    splits = Splits.of(np.arange(200) % 4, truth, list(map(str, range(classes))))
    metric = decision_metrics(1, list(draw.uniform(1, 9, classes))).get(name) or METRICS[name]
    merits = [metric.sign * metric(truth, (np.full(200, c), None), 1) for c in range(classes)]
    assert merits[best_constant(splits, metric, 1)] == pytest.approx(max(merits))


def test_the_baseline_knows_only_the_classes_that_came_before():
    truth = np.r_[np.arange(50) % 3 == 0, np.full(150, 2)].astype(int)
    parts = [(np.arange(start), np.arange(start, start + 50)) for start in (50, 100, 150)]
    splits = Splits(roles_of(parts, 200), truth, truth, [*"abc"], time=np.arange(200))
    expected = [DummyClassifier().fit(a[:, None], truth[a]).score(b, truth[b]) for a, b in parts]
    baseline = add_baseline(FoldScores(splits, METRICS["accuracy"]), range(3))
    assert list(baseline.scores.values()) == expected == [0, 1, 1]


def test_every_estimate_of_two_classes_has_the_scores_of_its_ranking():
    model = quick_fit(customers(1000), metric="f1")
    truth, probabilities = model.held_out_.truth, model.held_out_.prediction.probabilities[:, 1]
    value = {name: estimate["value"] for name, estimate in model.estimate_.items()}
    assert value["roc_auc"] == pytest.approx(metrics.roc_auc_score(truth, probabilities), abs=0.005)
    assert value["average_precision"] == pytest.approx(
        metrics.average_precision_score(truth, probabilities)
    )
    for percent in (1, 5, 10):
        precision = truth[np.argsort(-probabilities)[: 10 * percent]].mean()
        assert value[f"precision_top_{percent}"] == pytest.approx(precision)
        assert value[f"lift_top_{percent}"] == pytest.approx(precision / truth.mean())
    assert model.estimate_["f1"]["commonest"] == pytest.approx(metrics.f1_score(truth, truth | 1))


def test_tied_rows_at_the_top_count_as_a_random_draw_of_them_would():
    truth, probabilities = np.arange(100) % 4 == 0, np.tile([0.7, 0.3], (100, 1))
    assert top_precision(5)(truth * 1, Prediction(truth * 0, probabilities), 1) == 0.25


@pytest.mark.parametrize("seed", range(10))
def test_a_cut_flags_as_many_rows_as_its_share_allows_and_no_more(seed):
    draw = np.random.default_rng(seed)
    probabilities, weights = draw.integers(0, 9, 60) / 8, draw.uniform(1, 3, 60)
    ladder, share = CutLadder.of(probabilities, weights), draw.random() ** 2
    possible = [np.average(probabilities >= cut, weights=weights) for cut in np.arange(10) / 8]
    cut = ladder.cuts[ladder.step_within(share)]
    flagged = np.average(probabilities >= cut, weights=weights)
    assert flagged == max(one for one in possible if one <= share)


def plans(rows, seed):
    """A third of the rows are alike, and likeliest to leave."""
    draw = np.random.default_rng(seed)
    frame = pd.DataFrame({"plan": draw.choice([*"abc"], rows), "paper": draw.choice([*"xy"], rows)})
    return frame.assign(label=draw.random(rows) < np.where(frame["plan"] == "a", 0.45, 0.1))


@pytest.mark.parametrize("learner", ["logistic", "lightgbm"])
@pytest.mark.parametrize("seed", range(3))
def test_top_never_takes_in_a_tie_that_is_too_large_and_says_so(seed, learner):
    with pytest.warns(UserWarning, match="flags about 0.0% of the rows, and not the top 10%"):
        model = quick_fit(plans(900, 0), learner, top="10%", random_state=seed)
    assert not model.predict(plans(500, 1)).any()
    assert 0.28 < model.set_params(top=0.4).predict(plans(2000, 1)).mean() < 0.4


@pytest.mark.parametrize("learner", ["logistic", "slanted_extra_trees"])
def test_a_loaded_model_flags_a_small_share_too_or_warns_that_it_falls_short(tmp_path, learner):
    quick_fit(customers(4000), learner).save(tmp_path)
    for top in (0.001, 0.01, 0.1, 0.5):
        with warnings.catch_warnings(record=True, action="always") as caught:
            model = quintet.load(tmp_path, top=top)
        flagged = (model.predict(customers(10_000, 1)) == "yes").mean()
        margin = 3 * np.sqrt(top * (1 - top) / 3000)
        assert flagged < top + margin and (caught or flagged > top - margin)
        assert not caught or (learner != "logistic" and top < 0.1)


def test_a_column_that_is_filled_in_afterwards_gets_the_score_without_it():
    rows = customers(2000, offset=-4)
    refunded = (rows["label"] == "yes") & (rows["noise"] > -0.4)
    with pytest.warns(UserWarning, match=f"'refund'.* {refunded.mean():.1%} of the rows.*Without"):
        card = quick_fit(rows.assign(refund=refunded * rows["price"]), "lightgbm").card_
    plain = quick_fit(rows, "lightgbm").estimate_["log_loss"]["value"]
    assert card["ablation"]["without"]["log_loss"] == pytest.approx(plain, rel=0.05)
    assert card["ablation"]["whole"]["log_loss"] == pytest.approx(
        card["estimate"]["log_loss"]["value"], rel=0.05
    )


def test_a_column_that_carries_the_gain_is_named_unless_another_can_stand_in():
    rows = customers(1500)[["tenure", "spent", "noise", "label"]]
    with pytest.warns(UserWarning, match="Nearly all of the model's gain .* column 'tenure'"):
        quick_fit(rows.drop(columns="spent"))
    assert quick_fit(rows).card_["ablation"] is None


def test_the_latest_rows_are_tested_however_short_the_budget():
    rows = customers(600).assign(day=pd.date_range("2020-01-01", periods=600))
    assert quick_fit(rows, time_budget=0.01).card_["latest"]["rows"] == 120
    model = quick_fit(rows, time="day")
    latest, held_out = model.card_["latest"], model.held_out_
    right = (held_out.truth == held_out.prediction.labels)[: latest["rows"]]
    assert latest["rows"] == 60 and latest["estimate"]["accuracy"]["value"] == right.mean()


def test_evaluate_begins_with_a_fall_and_exits_with_3(tmp_path, capsys):
    quick_fit(customers(2000), error_costs="yes=3").save(tmp_path)
    new, path = customers(1000, 1), tmp_path / "new.csv"
    changed = new.assign(label=new["label"].mask(new.index % 2 == 0, new["label"].to_numpy()[::-1]))
    for rows, status, words in ((new, 0, "not clearly"), (changed, 3, "clearly")):
        rows.to_csv(path, index=False)
        assert main(["evaluate", str(tmp_path), str(path)]) == status
        assert capsys.readouterr().out.startswith(
            f"The model is {words} worse than its card says: its cost per row"
        )


@pytest.mark.parametrize(("days", "form"), [(70, "the week of %Y-%m-%d"), (400, "%Y-%m")])
def test_dates_go_by_week_or_month_with_their_counts_and_scores(days, form):
    model, rows = quick_fit(customers()), customers(800, 1)
    rows["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rows.index % days, "D")
    table = quintet.evaluate(model, rows, by="day").subgroups.query("measure == 'errors'")
    start = rows["day"] - pd.to_timedelta(rows["day"].dt.weekday * ("week" in form), "D")
    expected = [
        [name, (model.predict(part) != part["label"]).sum(), len(part)]
        for name, part in rows.groupby(start.dt.strftime(form))
    ]
    assert table[["subgroup", "count", "rows"]].to_numpy().tolist() == expected
    first = rows[start.dt.strftime(form) == expected[0][0]]
    assert table["score"].iloc[0] == pytest.approx(
        metrics.log_loss(first["label"], model.predict_proba(first))
    )


def coarse(rows, seed):
    draw = np.random.default_rng(seed)
    frame = pd.DataFrame(draw.integers(12, size=(rows, 3)), columns=[*"abc"])
    return frame.assign(label=frame @ [1, 1, 0.2] + draw.logistic(size=rows) > 12)


def test_rows_that_equal_a_training_row_by_chance_are_no_leak():
    training, new = coarse(1000, 0), coarse(1000, 1)
    equal = new.merge(training[[*"abc"]].drop_duplicates()).shape[0] / 1000
    assert coincidence(training[[*"abc"]].astype(float), None) == pytest.approx(equal, abs=0.05)
    strong, weak = quick_fit(training), quick_fit(training.drop(columns="b"))
    result = quintet.compare(weak, strong, new)
    assert (result.verdict, result.seen["new"].low, len(result.left_out)) == ("new", 0, 0)
    assert quintet.evaluate(strong, training).seen.share == 1


def test_an_overlap_withholds_only_a_verdict_that_it_could_change():
    training = customers(3000)
    rows = pd.concat([training[:600], customers(3400, 1)]).sample(frac=1, random_state=0)
    new, elsewhere = quick_fit(training), customers(3000, 2)
    far, near = (
        quick_fit(elsewhere[[*names, "label"]]) for names in (["noise"], ["tenure", "price"])
    )
    assert quintet.compare(far, new, rows).seen["new"].low > 0
    assert [quintet.compare(old, new, rows).verdict for old in (far, near)] == ["new", "unfair"]


def test_compare_tells_what_the_rule_gains_from_what_the_model_does():
    old, rows = quick_fit(customers(300)), customers(2000, 1)
    result = quintet.compare(old, quick_fit(customers(2000, 2), error_costs="yes=9"), rows)
    is_yes, probabilities = rows["label"] == "yes", old.predict_proba(rows)[:, 1]
    costs = [np.where(is_yes, 9 * (probabilities < c), probabilities >= c) for c in (0.5, 0.1)]
    assert result.rule_gain == pytest.approx(costs[0].mean() - costs[1].mean())


def test_check_gives_the_way_that_a_column_moved_and_the_decisions_that_it_alters():
    model, rows = quick_fit(customers(3000)), customers(4000, 1)
    moved = rows.assign(price=rows["price"] + 10)
    first = quintet.check(model, moved).columns.iloc[0]
    before, now = (model.predict(part) == "yes" for part in (rows, moved))
    assert (first["column"], first["change"]) == ("price", "higher")
    assert first["effect"] == pytest.approx((before != now).sum() / (before | now).sum(), abs=0.06)


def test_check_sees_a_rare_class_lose_its_flags():
    def orders(seed):
        draw = np.random.default_rng(seed)
        channel = draw.choice(["shop", "phone", "web"], 3000, p=[0.6, 0.37, 0.03])
        frame = pd.DataFrame({"channel": channel, "size": draw.normal(size=3000)})
        return frame.assign(label=draw.random(3000) < np.where(channel == "web", 0.2, 0.004))

    model = quick_fit(orders(0), top="2%")
    assert not quintet.check(model, orders(1)).moved
    assert quintet.check(model, orders(1).replace({"web": "shop"})).moved


def test_latency_counts_only_the_time_of_its_own_thread():
    columns, features = learnt_columns(customers(50))
    waited = []

    def answer(rows):
        start = time.perf_counter()
        threading.Event().wait(0.005)
        waited.append(time.perf_counter() - start)

    (latency,) = measure([answer], columns.reader.schema, features)
    assert latency.one_row_ms < 1000 * min(waited) / 2


def test_rows_of_one_class_cannot_say_that_a_model_is_worse_by_f1():
    model, rows = quick_fit(customers(), metric="f1"), customers(500, 1)
    result = quintet.evaluate(model, rows[rows["label"] == "no"])
    f1 = result.scores.set_index("metric").loc["f1"]
    assert not result.worse and [f1["low"], f1["high"]] == pytest.approx([0, 1], abs=1e-6)


def test_a_later_date_is_no_move_and_emptied_text_is_called_empty():
    def with_notes(rows, start):
        words = np.where(rows["label"] == "yes", "we may leave the firm ", "all is well with us ")
        notes = [f"{word}{n * 7919 % 1000}" for n, word in enumerate(words)]
        return rows.assign(note=notes, day=pd.date_range(start, periods=len(rows), freq="h"))

    model = quick_fit(with_notes(customers(900), "2024-01-01"), text="note")
    later = with_notes(customers(500, 1), "2024-02-10")
    assert not quintet.check(model, later).columns["moved"].any()
    first = quintet.check(model, later.assign(note=later["note"][::2])).columns.iloc[0]
    assert list(first[["column", "change"]]) == ["note", "more often empty"]
    assert first["effect"] > 0.2
