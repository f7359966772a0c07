"""The figures of the manual's benchmarks are those of the tables in `benchmarks/tables`."""

from functools import partial
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import published
from helpers import SHARED, needs_shared
from published import rounds_to, stored, with_interval

PAGE, README = "performance.md", "../README.md"
rows_of, shown, says = (
    partial(read, PAGE) for read in (published.rows_of, published.shown, published.says)
)
AUTOGLUON = "AutoGluon 1.4 (best, 4h)"


def standing(method, budget=300, without=None):
    """The error, its median, the rank and the seconds, as means over our seeds."""
    theirs, by_seed = pd.read_csv(SHARED / "arena/published.csv"), []
    fits = stored("arena", None).query("time_budget == @budget")
    reference = theirs.query("method == 'CAT (default)'").set_index("dataset")["error"]
    for _, ours in fits.assign(method="ours", train_seconds=fits["cpu_seconds"]).groupby("seed"):
        every = pd.concat([theirs, ours], ignore_index=True)
        every["rank"] = every.groupby("dataset")["error"].rank()
        own = every[(every["method"] == method) & (every["dataset"] != without)]
        ratios = own["error"] / own["dataset"].map(reference)
        seconds = stats.gmean(own["train_seconds"])
        by_seed.append([stats.gmean(ratios), ratios.median(), own["rank"].mean(), seconds])
    return np.mean(by_seed, axis=0)


@needs_shared
@pytest.mark.parametrize(
    ("row", "method", "budget"),
    [
        ("TabPFN-3, pretrained, on a GPU", "TA-TABPFN-3 (default)", 300),
        ("AutoGluon 1.4, best preset, 4 hours", AUTOGLUON, 300),
        ("RealMLP, tuned and ensembled, on a GPU", "REALMLP_GPU (tuned + ensemble)", 300),
        ("CatBoost, defaults", "CAT (default)", 300),
        ("LightGBM, tuned and ensembled", "GBM (tuned + ensemble)", 300),
        ("Quintet, default budget of 300 s", "ours", 300),
        ("Quintet, budget of 20 minutes; one seed, on a slower Xeon", "ours", 1200),
        ("Quintet, budget of 15 s", "ours", 15),
        ("Quintet, budget of 5 s", "ours", 5),
    ],
)
def test_the_standings_on_tabarena(row, method, budget):
    assert rounds_to(" ".join(shown(row)), *standing(method, budget))


@needs_shared
def test_the_standings_without_the_table_that_leads():
    ours, theirs = (
        standing(method, without="polish_companies_bankruptcy")[::2]
        for method in ("ours", AUTOGLUON)
    )
    assert says("an error of {} and a rank of {}, and AutoGluon {} and {}.", *ours, *theirs)


@needs_shared
def test_the_table_that_leads():
    name, theirs = "polish_companies_bankruptcy", pd.read_csv(SHARED / "arena/published.csv")
    ours = stored("arena").loc[name].query("time_budget == 300")["error"].mean()
    rival = theirs.set_index(["dataset", "method"]).loc[(name, AUTOGLUON), "error"]
    assert says("searched columns give {}% of AutoGluon's error", 100 * ours / rival)


def test_the_longest_race():
    assert says("here after {} minutes at most", stored("arena")["cpu_seconds"].max() / 60)


def test_the_seeds_and_cards_on_tabarena():
    fits = stored("arena", None).query("time_budget == 300")
    errors = np.log(fits.pivot(index="seed", columns="dataset", values="error").to_numpy())
    gaps = np.mean([abs(one - other) for one, other in combinations(errors, 2)], axis=0)
    by = 100 * np.expm1([gaps.mean(), np.median(gaps)])
    assert says("two seeds differ by {}% on average, and by {}% on the median table", *by)
    below = 100 * (fits["accuracy"] - fits["card_value"]).mean()
    covered = fits["accuracy"].between(fits["card_low"], fits["card_high"]).sum()
    assert says("on average {} points below the tested one", below)
    too_low = (fits["card_high"] < fits["accuracy"]).sum()
    assert says("in {} of the {} fits. In the other {} it is too low", covered, len(fits), too_low)


def beside(ours, theirs):
    table = stored("peers", ["contender", "table"]).drop(columns="source")
    return table.loc[ours], table.loc[theirs]


def test_the_models_beside_other_tools():
    pairs = [("quintet", "autogluon"), ("quintet", "lightgbm")]
    pairs += [("quintet_fast", "autogluon"), ("quintet_fast", "quintet")]
    for row, pair in zip(rows_of("Beside other tools"), pairs, strict=True):
        ours, theirs = beside(*pair)
        logs = np.log(ours / theirs)
        assert rounds_to(row[2], *100 * with_interval(ours["accuracy"] - theirs["accuracy"]))
        assert rounds_to(row[3], *100 * np.expm1(with_interval(logs["log_loss"])))
        assert rounds_to(row[4], (logs["log_loss"] < 0).sum())
        assert rounds_to(row[5], *np.exp(with_interval(logs["cpu_seconds"])))


def test_the_speed_of_serving():
    pairs = product(["quintet", "quintet_fast"], ["autogluon", "lightgbm"])
    for row, pair in zip(rows_of("Serving"), pairs, strict=True):
        ours, theirs = (own[["dict_row_ms", "per_row_us"]] for own in beside(*pair))
        assert not row[0] or rounds_to(row[0], *stats.gmean(ours))
        for cell, ratios in zip(row[2:], (theirs / ours).to_numpy().T, strict=True):
            assert rounds_to(cell, *np.exp(with_interval(np.log(ratios))))


def test_the_headline_of_serving():
    ours, theirs = (stats.gmean(own["dict_row_ms"]) for own in beside("quintet", "autogluon"))
    assert published.says(
        README, "a fifth of a millisecond, some {} times", round(theirs / ours, -2)
    )
    assert round(1 / ours) == 5


def test_the_cards_time_for_one_row():
    tables = beside("quintet", "quintet_fast")
    near = ((own["card_one_row_ms"] / own["one_row_ms"]).between(2 / 3, 1.5) for own in tables)
    assert says("on {} of the 12 tables, and on {} for the fast model", *map(sum, near))


@pytest.mark.parametrize("rows", [10, 50, 200, 1000])
def test_the_rates_of_alarms(rows):
    batches = stored("alarms", None).query("rows == @rows")
    rates = batches.groupby(batches["damage"] != "none")[["quintet", "evidently"]].mean()
    assert rounds_to(" ".join(shown(f"{rows:,}", "Watching the input")), *100 * np.ravel(rates))


def test_alarms_for_any_column():
    batches = stored("alarms", None)
    sound, damaged = (own for _, own in batches.groupby(batches["damage"] != "none"))
    rates = (100 * own["evidently, any column"].mean() for own in (damaged, sound))
    assert says("catches {}% of the damaged batches, and {}% of the sound ones", *rates)
    assert says("of {} sound or {} damaged", *(sum(own["rows"] == 50) for own in (sound, damaged)))


def test_a_million_rows():
    ours, theirs = stored("million").itertuples()
    words = "takes {} s and {} GB, for an accuracy of {}% and a log loss of {}."
    assert says(words, ours.wall_seconds, ours.gigabytes, 100 * ours.accuracy, ours.log_loss)
    assert says("LightGBM has {}% and {}.", 100 * theirs.accuracy, theirs.log_loss)


def test_reasons():
    table = stored("reasons")
    for name, own in table.iterrows():
        slower = own[["exact_ms", "permutation_ms", "kernel_ms"]] / own.one_row_ms
        cells = " ".join(shown(name, "Reasons"))
        assert rounds_to(cells, own.one_row_ms, 100 * own.error, 100 * own.same_top, *slower)
    errors, same = 100 * table.filter(like="training_rows").to_numpy().T
    words = "the error is {} to {} points, and the top reason is the same for {}%, {}% and {}%"
    assert says(words, errors.min(), errors.max(), *same)


def test_dynamic_selection():
    table = stored("dynamic_selection", None)
    assert (table["same_answers"] == 1).all()
    for row, (shape, own) in zip(
        rows_of("Dynamic selection"), table.groupby(["rows", "learners"]), strict=True
    ):
        assert rounds_to(" ".join(row), *shape, *own["deslib_seconds"] / own["seconds"])


def test_what_each_learner_adds():
    table = stored("ablation", [0, 1]).sort_index()
    for name, *cells in rows_of("What each learner adds"):
        own, whole = table.loc[name], table.loc["nothing"]
        ratios, gain = own["log_loss"] / whole["log_loss"], own["accuracy"] - whole["accuracy"]
        changes = 100 * np.array([stats.gmean(ratios) - 1, ratios.max() - 1, gain.mean()])
        assert rounds_to(" ".join(cells), own["seconds_saved"].mean(), *changes)


def test_free_text():
    means = 100 * stored("text").groupby("rows")[["quintet", "tf_idf"]].mean()
    for row, own in zip(rows_of("Free text"), means.itertuples(), strict=True):
        assert rounds_to(" ".join(row), *own)


def test_the_check_on_new_rows():
    for batch, own in stored("shift").iterrows():
        assert rounds_to(*shown(batch), own.stopped, own.tried)


@pytest.mark.parametrize("heading", ["Search", "Measures"])
def test_the_speed_ups(heading):
    table = stored(heading.lower())
    for work, *cells in rows_of(heading):
        theirs, ours = table.loc[work, ["baseline_seconds", "seconds"]]
        assert rounds_to(" ".join(cells[:2]), theirs, ours * (1000 if "ms" in cells[1] else 1))
        assert rounds_to(cells[2], table.loc[work, "ratio"])


def test_the_limits_of_search_and_measures():
    largest = stored("search").iloc[-1]
    assert says("after {} s. Peak memory is {} MB above", largest.seconds, largest.megabytes)
    assert stored("search")["seconds"][:-1].max() < 0.1
    assert published.says(README, "takes under a tenth of a second")
    assert says("Its peak memory is {} MB", *stored("measures")["megabytes"])


def test_reading():
    for table, own in stored("reading").iterrows():
        times = own.pandas_seconds, own.seconds, own.seconds / own.pandas_seconds
        assert rounds_to(" ".join(shown(table)), *times)


def test_stacking():
    for combiner, own in stored("stacking").groupby("combiner"):
        pairs = zip(
            1000 * own["seconds"], own["scikit_learn_seconds"] / own["seconds"], strict=True
        )
        assert rounds_to(" ".join(shown(f"`{combiner}`")), *np.ravel(list(pairs)))


def test_whole_studies():
    runs = {what: stored(f"workflow_{what}") for what in ("dry-run", "growth", "usual", "given")}
    pairs = [runs["dry-run"], runs["growth"][:2], runs["growth"][2:]]
    *growing, usual, given = (row[2] for row in rows_of("Whole studies"))
    for cell, pair in zip(growing, pairs, strict=True):
        small, large = pair["cpu_seconds"]
        assert rounds_to(cell, large / small, large, pair["megabytes"].iloc[1])
    ours, theirs = runs["usual"]["cpu_seconds"]
    assert rounds_to(usual, theirs / ours, ours, theirs)
    assert rounds_to(given, runs["given"].loc["compiled", "cpu_seconds"])
    forked, plain = stored("workflow_default").itertuples()
    busy = forked.cpu_seconds / forked.wall_seconds
    assert says(
        "takes {} s by the clock, and keeps {} of two cores busy", forked.wall_seconds, busy
    )
    assert says("Without that, the study takes {} s", plain.wall_seconds)


def test_where_the_time_of_a_study_goes():
    seconds = stored("workflow_share")["cpu_seconds"]
    parts = [["base learners"], ["train"], ["select", "evaluate"]]
    shares = [100 * seconds[rules].sum() / seconds.sum() for rules in parts]
    cells = " ".join(row[1] for row in rows_of("Where the time goes"))
    assert rounds_to(cells, *shares, 100 - sum(shares))


def test_the_estimates_before_studies():
    for study, own in stored("forecast").iterrows():
        minutes = own[["estimated_seconds", "seconds"]] / 60
        cells = " ".join(shown(f"`{study}`", "The estimate before a study"))
        assert rounds_to(cells, *minutes, own.estimated_megabytes, own.megabytes)
