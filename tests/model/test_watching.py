"""`check`, `compare` and `evaluate --by`."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import log_loss
from statsmodels.stats.multitest import multipletests

import quintet
from models import quick_fit
from quintet.cli import main
from quintet.model.movement import clearest_shift, sets_of_bins
from samples import customers

ROWS = customers(3000)


def saved(folder, rows, **settings):
    quick_fit(rows, **settings).save(folder)
    (folder / "model.pkl").unlink()
    return quintet.load(folder)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("new"), ROWS)


@pytest.fixture(scope="module")
def weaker(tmp_path_factory):
    return saved(
        tmp_path_factory.mktemp("old"), ROWS[:1000].drop(columns=["price", "plan", "spent"])
    )


def test_one_set_of_bins_gets_fishers_exact_test():
    found = clearest_shift(
        np.array([30, 170]), np.array([12, 18]), np.array([[True, False]]), (200, 30)
    )
    one_sided = stats.fisher_exact([[12, 18], [30, 170]], alternative="greater").pvalue
    assert (found.before, found.now, found.p) == pytest.approx((0.15, 0.4, 2 * one_sided))


@pytest.mark.parametrize("size", [1, 10, 300, 50_000])
def test_counts_of_one_distribution_seldom_seem_to_move(size):
    draw, sets = np.random.default_rng(size), sets_of_bins(20, 2, True)
    shares = draw.dirichlet(np.ones(22))
    counts = ((draw.multinomial(800, shares), draw.multinomial(size, shares)) for _ in range(150))
    assert np.mean([clearest_shift(*own, sets, (800, size)).p < 0.1 for own in counts]) <= 0.12


@pytest.mark.parametrize("size", [3, 100, 20_000])
def test_new_rows_of_the_same_kind_raise_no_alarm(model, size):
    assert sum(quintet.check(model, customers(size, seed)).moved for seed in range(1, 11)) <= 1


SHIFTS = {
    "tenure": lambda rows: rows.assign(tenure=rows["tenure"] // 2),
    "price": lambda rows: rows.assign(price=rows["price"] + 10),
    "plan": lambda rows: rows.assign(plan=rows["plan"].replace({"year": "month"})),
}


@pytest.mark.parametrize("name", SHIFTS)
def test_a_column_that_matters_comes_first_and_an_idle_one_raises_no_alarm(model, name):
    idle = customers(500, 1).assign(noise=lambda rows: rows["noise"] + 0.5)
    quiet, found = quintet.check(model, idle), quintet.check(model, SHIFTS[name](idle))
    assert not quiet.moved and list(quiet.columns.query("moved")["column"]) == ["noise"]
    assert found.moved and list(found.columns.query("moved")["column"]) == [name, "noise"]


def test_a_column_that_has_lost_its_rows_is_found_by_its_partner(model):
    rows = customers(500, 1)
    found = quintet.check(model, rows.assign(tenure=rows["tenure"].to_numpy()[::-1]))
    assert found.moved and list(found.columns.loc[0, ["column", "part"]]) == [
        "tenure",
        "in step with 'spent'",
    ]


def test_the_command_counts_the_shares_and_has_its_own_exit_status(
    model, tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr("quintet.data.formats.blocks.BLOCK_BYTES", 4000)
    rows, file, out = SHIFTS["plan"](customers(500, 1)), tmp_path / "new.csv", tmp_path / "out.csv"
    rows.drop(columns="label").rename(columns=str.upper).to_csv(file, sep=";", index=False)
    assert main(["check", str(model.folder), str(file), "-o", str(out)]) == 3
    first, said = pd.read_csv(out).iloc[0], capsys.readouterr().out
    value = first["part"].strip("'")
    assert [first["before"], first["now"]] == pytest.approx(
        [(own["plan"] == value).mean() for own in (ROWS, rows)]
    )
    assert f"{(model.predict(rows) == 'yes').mean():.1%}" in said and "cannot see" in said
    customers(500, 1).to_csv(file, index=False)
    assert main(["check", str(model.folder), str(file)]) == 0
    customers(500, 1).assign(noise=1e9).to_csv(file, index=False)
    assert (
        main(["check", str(model.folder), str(file)]) == 3
        and "would refuse" in capsys.readouterr().out
    )
    assert main(["check", str(model.folder), str(tmp_path / "absent.csv")]) == 1


def test_the_rows_of_a_group_count_as_one_case(tmp_path):
    def visits(count, seed):
        rows = (
            customers(count, seed).rename_axis("who").reset_index().loc[np.arange(count).repeat(25)]
        )
        return rows.assign(noise=np.random.default_rng(seed).normal(size=len(rows)))

    model = saved(tmp_path, visits(150, 0), group="who")
    assert sum(quintet.check(model, visits(20, seed)).moved for seed in range(1, 11)) <= 1


def test_compare_gives_the_paired_interval_and_a_verdict(model, weaker):
    new = customers(2000, 1)
    found = quintet.compare(weaker, model, new.drop(columns="label"), new["label"])
    row, given = (
        found.scores.set_index("metric").loc["log_loss"],
        [one.predict_proba(new) for one in (weaker, model)],
    )
    assert [row["old"], row["new"]] == pytest.approx([log_loss(new["label"], own) for own in given])
    each = [-np.log(own[np.arange(2000), (new["label"] == "yes") * 1]) for own in given]
    assert (row["low"], row["high"]) == pytest.approx(
        stats.ttest_rel(*each).confidence_interval(), abs=0.008
    )
    assert found.verdict == "new" and not len(found.left_out)
    assert quintet.compare(model, weaker, new).verdict == "old"
    assert quintet.compare(model, model, new).verdict == "undecided"


def test_compare_leaves_out_the_rows_of_training_or_gives_no_verdict(
    model, weaker, tmp_path, capsys
):
    both = pd.concat([customers(600, 2), ROWS, customers(900, 1)], ignore_index=True)
    found = quintet.compare(weaker, model, both)
    assert set(range(601, 3601)) <= set(found.left_out) and len(found.left_out) < 3300
    assert found.verdict == "new"
    both.sample(frac=1, random_state=0).to_csv(tmp_path / "mixed.csv", index=False)
    assert (
        main(["compare", str(weaker.folder), str(model.folder), str(tmp_path / "mixed.csv")]) == 0
    )
    assert "some were in training" in capsys.readouterr().out
    assert quintet.compare(weaker, model, tmp_path / "mixed.csv").seen[
        "new"
    ].share == pytest.approx(2 / 3, abs=0.08)


def test_subgroups_have_wilsons_intervals_and_holms_correction(model):
    rows = customers(900, 1)
    rows["shop"] = np.array(["North", "south", "east", "NORTH", None])[np.arange(900) % 5]
    rows.loc[rows["shop"] == "east", "label"] = "no"
    table = quintet.evaluate(model, rows, by="Shop").subgroups
    assert set(table["subgroup"]) == {"North", "south", "east", "(empty)"}
    shop, said, raw = (
        rows["shop"].replace("NORTH", "North").fillna("(empty)"),
        model.predict(rows),
        [],
    )
    among = {
        "errors": rows["label"].notna(),
        "missed": rows["label"] == "yes",
        "false alarms": rows["label"] == "no",
    }
    for row in table.itertuples():
        counts = pd.crosstab(
            shop[among[row.measure]] == row.subgroup, (said != rows["label"])[among[row.measure]]
        )
        test = stats.binomtest(counts.loc[True, True], counts.loc[True].sum())
        assert (row.rate, row.low, row.high) == pytest.approx(
            (test.statistic, *test.proportion_ci(method="wilson"))
        )
        raw.append(stats.fisher_exact(counts).pvalue)
    assert list(table["p"]) == pytest.approx(multipletests(raw, method="holm")[1])
    assert list(table.query("differs").iloc[0, :2]) == ["east", "false alarms"]
    by_price = quintet.evaluate(model, rows, by="price").subgroups.query("measure == 'errors'")
    assert list(by_price["rows"]) == pytest.approx([225] * 4, abs=2)
    assert by_price["subgroup"].iloc[0].startswith(f"{rows['price'].min()} to ")
