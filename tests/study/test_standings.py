"""The tests across all methods, against counting and against formulas from the papers."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from quintet.report.standings import finding
from quintet.settings import Settings
from quintet.study.selection import standings

DRAW = np.random.default_rng(0)
SCORES = pd.DataFrame(
    DRAW.normal([0.9, 0.899, 0.85], [0.002, 0.002, 0.02], (9, 3)), columns=[*"abc"]
)


def by_all_signs(gaps):
    ranks = stats.rankdata(np.abs(gaps))
    sums = np.array(list(product((-1, 1), repeat=len(gaps)))) @ ranks
    return np.mean(np.abs(sums) >= abs(np.sign(gaps) @ ranks))


def test_wilcoxon_and_holm():
    tests = standings.wilcoxon_holm(SCORES).sort_values("p")
    p = np.array([by_all_signs(SCORES[a] - SCORES[b]) for a, b in tests[["a", "b"]].to_numpy()])
    assert list(tests["p"]) == pytest.approx(p)
    assert list(tests["p_holm"]) == pytest.approx(np.maximum.accumulate(p * [3, 2, 1]).clip(max=1))
    assert standings.wilcoxon_holm(SCORES[:2]).empty


def test_the_table_of_methods():
    rows = SCORES.rename_axis("dataset").reset_index().melt("dataset", var_name="method")
    rows["cost"] = rows["method"].map({"a": 4, "b": 1, "c": 2}) * 10.0 ** (rows["dataset"] - 4)
    rows = rows.assign(fold=0, selector=rows["method"], combiner="vote", members="x;y;y")
    table = standings.methods_table(rows, SCORES, standings.wilcoxon_holm(SCORES), 0.01)
    table = table.set_index("method").loc[[*"abc"]]
    assert list(table["cost"]) == pytest.approx([4, 1, 2])
    assert list(table["on_front"]) == [True, True, False] and set(table["size"]) == {2}
    assert list(table["mean_rank"]) == pytest.approx(stats.rankdata(-SCORES, axis=1).mean(axis=0))
    assert table.loc["b", "p_equivalent"] > 0.99 and table.loc["c", "p_worse"] > 0.99


@pytest.mark.parametrize("repeats", [1, 3])
def test_the_corrected_t_test_is_nadeau_and_bengios(repeats):
    rows = SCORES.rename_axis("fold").reset_index().melt("fold", var_name="method")
    found = standings.corrected_t_tests(rows.assign(dataset="one"), "value", repeats)
    gaps, folds = SCORES["a"] - SCORES["c"], 9 // repeats
    t = gaps.mean() / np.sqrt(gaps.var() * (1 / 9 + 1 / (folds - 1)))
    row = found.set_index("method").loc["c"]
    assert (row["against"], abs(row["difference"])) == ("a", pytest.approx(gaps.mean()))
    assert row["p"] == pytest.approx(2 * stats.t.sf(t, 8))


@pytest.mark.parametrize(("datasets", "verdict"), [(9, "is real"), (6, "could show no gap")])
def test_the_finding_says_whether_the_gap_is_real(datasets, verdict):
    scores = SCORES[:datasets].set_axis(["df/vote", "cod/vote", standings.SINGLE], axis=1)
    rows = scores.rename_axis("dataset").reset_index().melt("dataset", var_name="method")
    rows = rows.assign(fold=0, members="x", cost=np.where(rows["method"] == "df/vote", 2, 1))
    tests = standings.wilcoxon_holm(scores)
    tables = {"methods": standings.methods_table(rows, scores, tests, 0.01), "wilcoxon": tests}
    said, cheapest = finding(tables, Settings())
    assert (
        verdict in said
        and f"lead of {100 * (scores['df/vote'] - scores[standings.SINGLE]).mean():.1f}" in said
    )
    assert cheapest.startswith("The cheapest that is as good is COD")
