"""The manual's results of studies are those of the tables in `benchmarks/studies`."""

import re
from functools import partial

import pandas as pd
import pytest

import published
from published import rounds_to, stored, with_interval

PAGE, README = "results.md", "../README.md"
rows_of, shown, says = (
    partial(read, PAGE) for read in (published.rows_of, published.shown, published.says)
)
BENCH, BLEND = "Every method, with strong learners", "blend/weighted_vote"
SIM_BEST = "sim_best follows accuracy at most sizes from 13 to 201"
CORPUS = pytest.mark.parametrize(("column", "study"), list(enumerate(["corpus", "corpus-weka"])))


def test_the_methods_of_the_bench():
    methods, scores = stored("bench_methods"), 100 * stored("bench_scores")
    for name, accuracy, gain, size, cost, front in rows_of(BENCH):
        own, row = scores[name.strip("`")], methods.loc[name.strip("`")]
        assert rounds_to(f"{accuracy} {size} {cost}", own.mean(), row["size"], row["cost"])
        assert own.name == BLEND or rounds_to(gain, *with_interval(own - scores[BLEND]))
        beaten = (methods["score"] > row["score"]) & (methods["cost"] <= row["cost"])
        assert bool(front) != beaten.any()


def test_the_findings_of_the_bench():
    methods = stored("bench_methods")
    scores, single = 100 * methods["score"], methods.loc["best_on_validation"]
    assert says("the first eleven span only {} points", scores.iloc[0] - scores.iloc[10])
    assert says("{} of those are weighted votes", sum(methods["combiner"][:11] == "weighted_vote"))
    assert says("a chance of {}% to be worse", 100 * single["p_worse"])
    assert says("tells only {} methods from", sum(methods["p_holm"] < 0.05))
    selecting = methods["select_seconds"]
    assert says("takes {} times as long", selecting["cma_es/weighted_vote"] / selecting[BLEND])
    headline = len(methods), single["datasets"], scores.max() - scores[single.name]
    assert published.says(README, "Of {} methods on {} data sets, the best gain {}", *headline)


def test_blending_by_accuracy():
    loss = 100 * (stored("bench_blend_by_accuracy")[BLEND] - stored("bench_scores")[BLEND])
    assert says("on validation gives {} ({} to {}) points", *with_interval(loss))
    assert says("alone, the figure is {} ({} to {})", *with_interval(loss[-12:]))


def test_what_diversity_adds():
    scores = 100 * stored("bench_scores")
    for name, *cells in rows_of("Does diversity help?"):
        for combiner, cell in zip(["soft_vote", "weighted_vote"], cells, strict=True):
            gain = scores[f"{name.strip('`')}/{combiner}"] - scores[f"accuracy/{combiner}"]
            assert rounds_to(cell, *with_interval(gain))


def accuracy_and_seconds(study):
    accuracy = 100 * stored(f"{study}_table3_accuracy", [0, 1]).loc["vote", "mean"]
    return accuracy, stored(f"{study}_table4_time")["mean"]


@CORPUS
def test_the_selection_papers_tables(column, study):
    accuracy, seconds = accuracy_and_seconds(study)
    for name, value in accuracy.items():
        cells = shown(f"`{name}`", "The selection paper")[1 + column :: 3]
        assert rounds_to(" ".join(cells), value, *seconds.filter([name]))
    assert stored(f"{study}_ensembles")["exact"].min() == 1
    assert stored(f"{study}_ranks")["p"].max() < 0.001


def test_the_headlines_of_the_corpus():
    (accuracy, seconds), (weka, _) = map(accuracy_and_seconds, ["corpus", "corpus-weka"])
    trade = seconds["accuracy"] / seconds["cod"], accuracy["accuracy"] - accuracy["cod"]
    words = "are {} times cheaper than those of the most accurate learners, and {} points less"
    assert published.says(README, words, *trade)
    leads = (own.drop("sbc").max() - own["best_on_validation"] for own in (accuracy, weka))
    assert all(says("only {} points above the one learner that was best", lead) for lead in leads)
    loss = -100 * stored("corpus_sweep_first_combinations")["change"].min()
    assert published.says(README, "which costs up to {} points", loss)


@CORPUS
def test_the_learners_that_are_left(column, study):
    sets, learners = stored(f"{study}_ensembles").index.unique(), [39, 48][column]
    left = learners - stored(f"{study}_left_out").index.value_counts().reindex(sets, fill_value=0)
    assert rounds_to(shown(f"`{study}`")[2], left.min(), left.max(), left.mean())


def test_why_learners_are_left_out():
    counts = stored("corpus_left_out")["learner"].value_counts()
    assert says("limits on {} sets, and `qda` failed on {},", *counts[["gaussian_process", "qda"]])
    out = stored("corpus-weka_left_out", None)
    kinds = out["status"].value_counts()
    assert says("does not support {} of the {} pairs", kinds["unsupported"], 164 * 48)
    assert says("Another {} fail, and {} exceed", *kinds[["failed", "timeout"]])
    late = out.query("status == 'timeout'")
    commonest = late["learner"].str.rpartition(".")[2].value_counts()[:3]
    words = "time-outs are on {{}} sets, and most often of `{}` ({{}}), `{}` ({{}}) and `{}` ({{}})"
    assert says(words.format(*commonest.index), late["dataset"].nunique(), *commonest)
    assert says("the {} learners that ran everywhere", 48 - out["learner"].nunique())


def test_the_sets_without_a_time_out():
    late = stored("corpus-weka_left_out").query("status == 'timeout'").index
    rest = stored("corpus-weka_ensembles").drop(late)
    best, diverse = rest.groupby("selector").mean().loc[["accuracy", "cod"]].itertuples()
    assert says("On the {} sets where no learner ran out of time", rest.index.nunique())
    trade = best.seconds / diverse.seconds, 100 * (best.accuracy - diverse.accuracy)
    assert says("`cod` is {} times cheaper than `accuracy` and {} points less", *trade)


@CORPUS
def test_the_selection_papers_claims(column, study):
    claims = stored(f"{study}_claims", None)
    rows = {
        row[0].rsplit(" (", 1)[0]: row for row in rows_of("The selection paper") if len(row) == 4
    }
    for claim in claims.itertuples():
        what, _, combiner = claim.topic.partition(", ")
        title = re.sub("The measures come .*", f"The published order of {what}", claim.claim)
        if row := rows.pop(title + (combiner and f" under {combiner}"), None):
            assert rounds_to(row[2 + column], claim.ours, claim.low, claim.high)
            assert row[2 + column].replace("*", "").endswith(f") {claim.verdict}")
        assert row or claim.verdict != "does not hold"
    assert not rows
    counts = claims["verdict"].value_counts()[["holds", "does not hold", "undecided"]]
    assert says(f"in `{study}` " + "{} hold, {} do not and {} are", *counts)
    irregular = claims.query("topic == 'regularity'")["units"].iloc[0]
    assert says("below 70% for {} of the data sets in each study", irregular)


@pytest.mark.parametrize(
    ("heading", "column", "table", "value"),
    [
        ("What the first-2,000 shortcut costs", 0, "corpus_sweep_first_combinations", "2000"),
        ("What the first-2,000 shortcut costs", 1, "corpus-weka_sweep_first_combinations", "2000"),
        ("What `pooled` validation changes", 0, "corpus_sweep_validation", "pooled"),
    ],
)
def test_the_sweeps_of_the_corpus(heading, column, table, value):
    sweep = 100 * stored(table, [0, 1]).loc[value, ["change", "low", "high"]]
    for name, *cells in rows_of(heading):
        assert rounds_to(cells[column], *sweep.loc[name.strip("`")])


def test_what_else_the_sweeps_change():
    pooled = 100 * stored("corpus_sweep_validation", [0, 1])["accuracy"]["pooled"]
    assert says("`accuracy` and `cod` to {} points", pooled["accuracy"] - pooled["cod"])
    exact = accuracy_and_seconds("corpus-weka")[1]
    short = stored("corpus-weka_sweep_first_combinations", [0, 1])["seconds"]["2000"]
    means = (own[["comp_df", "comp_cod"]].mean() for own in (exact, short))
    assert says("composites' mean time from {} s to {} s", *means)


@pytest.mark.parametrize("study", ["checkerboard", "growth"])
def test_the_coverage_papers_claims(study):
    for claim in stored(f"{study}_claims").itertuples():
        *_, ours, rule, verdict = shown(claim.claim)
        assert rounds_to(ours, claim.ours, claim.low, claim.high)
        assert (rule, verdict) == (claim.rule, claim.verdict)


def test_the_checkerboard_with_wekas_learners():
    ours, weka = (
        pd.concat(stored(f"{study}{pool}_claims", "claim") for study in ("checkerboard", "growth"))
        for pool in ("", "-weka")
    )
    differing = weka[weka["verdict"] != ours["verdict"]]
    assert all(differing.index.str.startswith("cop's correlation"))
    assert says("its correlation runs from {} to {},", *differing["ours"])
    cell = shown("`sim_best`, median r from 13 to 201 members")[2]
    assert rounds_to(cell, *weka.loc[SIM_BEST, ["ours", "low", "high"]])
    by_size = stored("checkerboard-weka_correlations").loc["sim_best", ["13", "201"]]
    assert says("from {} at 13 members to {} at 201", *by_size)
    members = (stored(f"checkerboard{pool}_by_size")["member_accuracy"] for pool in ("", "-weka"))
    cells = " ".join(shown("Checkerboard: members' mean accuracy")[1:])
    assert rounds_to(cells, *(100 * own.mean() for own in members))


def test_the_spread_between_boards():
    boards = pd.concat(stored(f"checkerboard-weka-{seed}_claims", "claim") for seed in range(1, 6))
    follows, leads = boards["ours"][SIM_BEST], boards["ours"].filter(like="difficulty is one")
    words = "`sim_best` ran from {} to {} and `difficulty`'s lead from {} to {}."
    assert says(words, follows.min(), follows.max(), leads.min(), leads.max())


@pytest.mark.parametrize(("column", "study"), [(1, "growth"), (2, "growth-weka")])
def test_the_gains_of_growth(column, study):
    for name, own in stored(f"{study}_gains").groupby("criterion"):
        cell = shown(f"Growth by `{name}`, points over random choice")[column]
        assert rounds_to(cell, *with_interval(100 * own["accuracy_gain"]))


def test_the_drift_study():
    summary, kind = 100 * stored("drift_summary", [0, 1, 2]).sort_index(), None
    drawn = 100 * stored("drift_windows", [1, 0, 2, 3]).sort_index().loc["in time"]
    for streams, names, *cells in published.rows_of("drift.md", "Results"):
        kind = streams.split()[-1] if streams else kind
        for name in re.findall(r"\w+", names):
            own = summary.loc[kind, name]
            start, fall, shuffled = own.loc["frozen", ["start", "fall", "shuffled_fall"]]
            assert rounds_to(" ".join(cells), start, *own["level"], fall, shuffled)
            assert rounds_to(" ".join(cells[1:4]), *drawn.loc[kind, name].iloc[:, 1:].mean(axis=1))


def test_the_findings_on_drift():
    says, claims = partial(published.says, "drift.md"), stored("drift_claims", "claim")
    below = -claims.loc["dm stays above accuracy on real streams", ["ours", "high", "low"]]
    assert says("below it, by {} points (95% interval {} to {})", *below)
    less = claims.loc["cod falls less than accuracy on generated streams", ["ours", "low", "high"]]
    start = 100 * stored("drift_summary").loc["generated"].groupby("selector")["start"].mean()
    words = (
        "{} points less than `accuracy` after allowing for the control ({} to {}), but it starts {}"
    )
    assert says(words, *less, start["accuracy"] - start["cod"])
    rises = claims.loc["Members' disagreement rises as accuracy falls on real streams", "ours"]
    assert says("between the fall and the rise is {},", rises)
    real, generated = stored("drift_warnings").itertuples()
    assert says("Of the {} real windows", real.fell)
    words = "rose by five points in {}. It also did so in {} of the {} other windows"
    assert says(words, real.fell_and_warned, real.held_and_warned, real.held)
    assert says("in none of {} such falls", generated.fell) and not generated.fell_and_warned


@pytest.mark.parametrize(("pool", "study"), [("sklearn", "holdout"), ("weka", "holdout-weka")])
def test_the_held_out_selectors(pool, study):
    table = stored(f"{study}_comparison", [0, 1, 2])
    rows = [row for row in rows_of("`peak` and `frugal`") if row[0] == f"`{pool}`"]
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
    single = 100 * stored(f"{study}_methods").loc["best_on_validation", "score"]
    assert says("{}" + f"% with `{pool}`", single)


def test_the_headline_of_frugal():
    frugal = stored("holdout_comparison", [0, 1, 2]).loc["frugal", "vote", "accuracy/vote"]
    words = "`frugal` was {} times cheaper and lost {} points"
    assert published.says(README, words, frugal.speed_up, -100 * frugal.gain)
