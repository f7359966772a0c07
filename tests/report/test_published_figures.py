"""The manual's figures are those of the tables that are stored in `benchmarks`."""

import re
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from helpers import ROOT, SHARED, needs_shared

STUDIES = ROOT / "benchmarks" / "studies"
BENCH, BLEND = "Every method, with strong learners", "blend/weighted_vote"


def section(page, heading=None):
    text = (ROOT / "docs" / page).read_text("utf-8")
    return text.split(f"# {heading}\n")[1].split("\n#")[0] if heading else text


def rows_of(page, heading=None):
    """The cells of the tables' rows, without the headers."""
    text = re.sub(r".*\n\|---.*", "", section(page, heading))
    rows = (line.split("|")[1:-1] for line in text.splitlines() if line.startswith("|"))
    found = [[cell.strip(" *") for cell in row] for row in rows]
    assert found
    return found


def shown(page, start, heading=None):
    """The cells that follow the first in the one row that starts so."""
    (row,) = (row for row in rows_of(page, heading) if row[0] == str(start))
    return row[1:]


def with_interval(values):
    return np.array([np.mean(values), *stats.ttest_1samp(values, 0).confidence_interval()])


def rounds_to(cell, *values):
    cell = cell.replace(",", "")
    numbers = re.findall(r"-?\d+(?:\.(\d+))?", cell), re.findall(r"-?\d+(?:\.\d+)?", cell)
    pairs = zip(*numbers, values, strict=True)
    return all(
        abs(float(text) - value) <= 0.5001 / 10 ** len(digits) for digits, text, value in pairs
    )


def stored(name, index=0):
    return pd.read_csv(STUDIES / f"{name}.csv", index_col=index)


def test_the_methods_of_the_bench():
    methods, scores = stored("bench_methods"), 100 * stored("bench_scores")
    for name, accuracy, gain, size, cost, front in rows_of("results.md", BENCH):
        own, row = scores[name.strip("`")], methods.loc[name.strip("`")]
        assert rounds_to(f"{accuracy} {size} {cost}", own.mean(), row["size"], row["cost"])
        assert own.name == BLEND or rounds_to(gain, *with_interval(own - scores[BLEND]))
        beaten = (methods["score"] > row["score"]) & (methods["cost"] <= row["cost"])
        assert bool(front) != beaten.any()


def test_blending_by_accuracy():
    loss = 100 * (stored("bench_blend_by_accuracy")[BLEND] - stored("bench_scores")[BLEND])
    for own in (loss, loss[-12:]):
        assert "{:+.2f} ({:+.2f} to {:+.2f})".format(*with_interval(own)) in section("results.md")


def test_what_diversity_adds():
    scores = 100 * stored("bench_scores")
    for name, *cells in rows_of("results.md", "Does diversity help?"):
        for combiner, cell in zip(["soft_vote", "weighted_vote"], cells, strict=True):
            gain = scores[f"{name.strip('`')}/{combiner}"] - scores[f"accuracy/{combiner}"]
            assert rounds_to(cell, *with_interval(gain))


def test_the_selection_papers_tables():
    accuracy = 100 * stored("corpus_table3_accuracy", [0, 1]).loc["vote", "mean"]
    seconds = stored("corpus_table4_time")["mean"]
    for name, value in accuracy.items():
        row = shown("results.md", f"`{name}`", "The selection paper")
        assert rounds_to(f"{row[1]} {row[4]}", value, *seconds.filter([name]))
    readme = (ROOT / "README.md").read_text("utf-8")
    assert f"{seconds['accuracy'] / seconds['cod']:.1f} times cheaper" in readme
    assert f"{accuracy['accuracy'] - accuracy['cod']:.1f} points less accurate" in readme


def test_the_selection_papers_claims():
    claims = stored("corpus_claims", None)
    rows = {row[0].rsplit(" (", 1)[0]: row for row in rows_of("results.md", "The selection paper")}
    for claim in claims.itertuples():
        what, _, combiner = claim.topic.partition(", ")
        title = re.sub("The measures come .*", f"The published order of {what}", claim.claim)
        if row := rows.get(title + (combiner and f" under {combiner}")):
            assert rounds_to(row[2], claim.ours, claim.low, claim.high)
            assert row[2].replace("*", "").endswith(f") {claim.verdict}")
        assert row or claim.verdict != "does not hold"
    counts = claims["verdict"].value_counts()[["holds", "does not hold", "undecided"]]
    assert "`corpus` {} hold, {} do not and {} are".format(*counts) in section("results.md")


@pytest.mark.parametrize(
    ("heading", "setting", "value"),
    [
        ("What the first-2,000 shortcut costs", "first_combinations", "2000"),
        ("What `pooled` validation changes", "validation", "pooled"),
    ],
)
def test_the_sweeps_of_the_corpus(heading, setting, value):
    sweep = 100 * stored(f"corpus_sweep_{setting}", [0, 1]).loc[value, ["change", "low", "high"]]
    for name, *_, cell in rows_of("results.md", heading):
        assert rounds_to(cell, *sweep.loc[name.strip("`")])


@pytest.mark.parametrize("study", ["checkerboard", "growth"])
def test_the_coverage_papers_claims(study):
    for claim in pd.read_csv(STUDIES / f"{study}_claims.csv").itertuples():
        *_, ours, rule, verdict = shown("results.md", claim.claim)
        assert rounds_to(ours, claim.ours, claim.low, claim.high)
        assert (rule, verdict) == (claim.rule, claim.verdict)


@pytest.mark.parametrize("name", ["sim_best", "sim_prom"])
def test_the_gains_of_growth(name):
    gains = (
        100 * pd.read_csv(STUDIES / "growth_gains.csv").query("criterion == @name")["accuracy_gain"]
    )
    assert rounds_to(shown("results.md", f"`{name}`")[1], *with_interval(gains))


@pytest.mark.parametrize("rows", [50, 200])
def test_the_rates_of_alarms(rows):
    batches = pd.read_csv(ROOT / "benchmarks/peers/drift.csv").query("rows == @rows")
    rates = batches.groupby(batches["damage"] != "none")[["quintet", "evidently"]].mean()
    assert rounds_to(" ".join(shown("performance.md", rows)), *100 * np.ravel(rates))


@needs_shared
@pytest.mark.parametrize(
    ("row", "method", "budget"),
    [
        ("TabPFN-3, pretrained, on a GPU", "TA-TABPFN-3 (default)", 300),
        ("AutoGluon 1.4, best preset, 4 hours", "AutoGluon 1.4 (best, 4h)", 300),
        ("RealMLP, tuned and ensembled, on a GPU", "REALMLP_GPU (tuned + ensemble)", 300),
        ("CatBoost, defaults", "CAT (default)", 300),
        ("LightGBM, tuned and ensembled", "GBM (tuned + ensemble)", 300),
        ("Quintet, default budget of 300 s", "ours", 300),
        ("Quintet, budget of 20 minutes; one seed, on the Xeon", "ours", 1200),
        ("Quintet, budget of 15 s", "ours", 15),
        ("Quintet, budget of 5 s", "ours", 5),
    ],
)
def test_the_standings_on_tabarena(row, method, budget):
    published, by_seed = pd.read_csv(SHARED / "arena/published.csv"), []
    fits = pd.read_csv(ROOT / "benchmarks/arena.csv").query("time_budget == @budget")
    reference = published.query("method == 'CAT (default)'").set_index("dataset")["error"]
    for _, ours in fits.assign(method="ours", train_seconds=fits["cpu_seconds"]).groupby("seed"):
        every = pd.concat([published, ours], ignore_index=True)
        every["rank"] = every.groupby("dataset")["error"].rank()
        own = every[every["method"] == method].set_index("dataset")
        ratios, seconds = own["error"] / reference, stats.gmean(own["train_seconds"])
        by_seed.append([stats.gmean(ratios), ratios.median(), own["rank"].mean(), seconds])
    assert rounds_to(" ".join(shown("performance.md", row)), *np.mean(by_seed, axis=0))


def beside(ours, theirs):
    table = pd.read_csv(ROOT / "benchmarks/peers/arena.csv", index_col=["contender", "table"])
    table = table.drop(columns="source")
    return table.loc[ours], table.loc[theirs]


def test_the_models_beside_other_tools():
    pairs = [("quintet", "autogluon"), ("quintet", "lightgbm")]
    pairs += [("quintet_fast", "autogluon"), ("quintet_fast", "quintet")]
    for row, pair in zip(rows_of("performance.md", "Beside other tools"), pairs, strict=True):
        ours, theirs = beside(*pair)
        logs = np.log(ours / theirs)
        assert rounds_to(row[2], *100 * with_interval(ours["accuracy"] - theirs["accuracy"]))
        assert rounds_to(row[3], *100 * np.expm1(with_interval(logs["log_loss"])))
        assert rounds_to(row[4], (logs["log_loss"] < 0).sum())
        assert rounds_to(row[5], *np.exp(with_interval(logs["cpu_seconds"])))


def test_the_speed_of_serving():
    pairs = product(["quintet", "quintet_fast"], ["autogluon", "lightgbm"])
    for row, pair in zip(rows_of("performance.md", "Serving"), pairs, strict=True):
        ours, theirs = (own[["dict_row_ms", "per_row_us"]] for own in beside(*pair))
        assert not row[0] or rounds_to(row[0], *stats.gmean(ours))
        for cell, ratios in zip(row[2:], (theirs / ours).to_numpy().T, strict=True):
            assert rounds_to(cell, *np.exp(with_interval(np.log(ratios))))


def test_the_drift_study():
    summary, kind = 100 * stored("drift_summary", [0, 1, 2]).sort_index(), None
    for streams, names, *cells in rows_of("drift.md", "Results"):
        kind = streams.split()[-1] if streams else kind
        for name in re.findall(r"\w+", names):
            own = summary.loc[kind, name]
            start, fall, shuffled = own.loc["frozen", ["start", "fall", "shuffled_fall"]]
            assert rounds_to(" ".join(cells), start, *own["level"], fall, shuffled)
    real, text = stored("drift_warnings").loc["real"], " ".join(section("drift.md").split())
    assert re.search(f"Of the {real.fell} real windows [^.]* in {real.fell_and_warned}[.]", text)
    assert f"in {real.held_and_warned} of the {real.held} other windows" in text


def test_the_held_out_selectors():
    table = stored("holdout_comparison", [0, 1, 2])
    rows = [row for row in rows_of("results.md", "`peak` and `frugal`") if row[0] == "`sklearn`"]
    assert len(rows) == 6
    for _, names, accuracy, *gains, speed_up, members in rows:
        method = re.findall(r"\w+", names)
        sides = [table.loc[(*method, against)] for against in ("accuracy/vote", "greedy/soft_vote")]
        assert rounds_to(
            f"{accuracy} {members}", 100 * sides[0].accuracy, sides[0].distinct_members
        )
        assert not speed_up or rounds_to(speed_up, *sides[0].filter(like="speed_up"))
        for cell, own in zip(gains, sides, strict=True):
            assert not cell or rounds_to(cell, *100 * own.filter(like="gain"))
