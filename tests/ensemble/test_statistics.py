import numpy as np
import pandas as pd
import pytest
from scipy import stats

from helpers import SHARED, needs_shared
from quintet.ensemble.intervals import claims_table, mean_interval
from quintet.study.coverage.statistics import bartlett_sphericity, varimax_loadings
from quintet.study.selection.claims import PUBLISHED, selection_claims
from quintet.study.selection.ranks import aligned_friedman, aligned_pairs, friedman_nemenyi


@needs_shared
def test_rank_tests_give_the_published_answers():
    table = pd.read_csv(SHARED / "oracles" / "five-classifiers.csv")
    long = (
        table.rename_axis("dataset")
        .reset_index()
        .melt("dataset", var_name="selector", value_name="accuracy")
    )
    ranks, _ = friedman_nemenyi(long.assign(fold=0, combiner="vote"), "accuracy")
    assert ranks["friedman"][0] == pytest.approx(39.647, rel=0.01)  # SciPy also corrects for ties
    assert aligned_friedman(table)[0] == pytest.approx(41.73, abs=0.01)
    known = [
        0.007049,
        0.6683,
        2.843e-9,
        0.05536,
        0.06797,
        0.008790,
        0.6683,
        5.536e-7,
        0.1643,
        3.117e-4,
    ]
    assert list(aligned_pairs(table)["p_adjusted"]) == pytest.approx(known, rel=0.025)


def test_many_methods_fall_back_to_holm_and_say_so():
    table = pd.DataFrame(np.random.default_rng(0).random((20, 12)))
    assert set(aligned_pairs(table)["adjustment"]) == {"Holm"}


def test_the_interval_is_students():
    values = np.random.default_rng(0).normal(size=9)
    found = mean_interval(values)
    assert (found.low, found.high) == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval()
    )


def simulated_claims(sign, datasets, folds):
    """Results that follow the published accuracies (+1) or reverse them (-1)."""
    draw, published = np.random.default_rng(0), pd.read_csv(PUBLISHED / "table3.csv")
    cases = pd.MultiIndex.from_product(
        [range(datasets), range(folds)], names=["dataset", "fold"]
    ).to_frame(index=False)
    rows = cases.merge(published.melt("method", var_name="combiner", value_name="mean"), "cross")
    accuracy = 0.5 + sign * rows["mean"] / 400 + draw.normal(0, 1e-5, len(rows))
    ensembles = rows.rename(columns={"method": "selector"}).assign(
        accuracy=accuracy, seconds=1.0, members="a;b"
    )
    claims = claims_table(
        selection_claims(ensembles, cases.assign(baseline="sbc", score=0.9), "accuracy")
    )
    return claims[claims["topic"] == "accuracy, vote"]


@pytest.mark.parametrize(
    ("sign", "datasets", "folds", "verdict"),
    [(1, 8, 2, "holds"), (-1, 8, 2, "does not hold"), (1, 2, 50, "undecided")],
)
def test_verdicts_follow_the_data_and_count_data_sets_not_folds(sign, datasets, folds, verdict):
    claims = simulated_claims(sign, datasets, folds)
    assert set(claims["verdict"]) == {verdict}
    assert set(claims["units"]) == {datasets}


def test_varimax_finds_two_planted_factors_and_bartlett_tells_them_from_noise():
    draw = np.random.default_rng(0)
    factors, noise = draw.normal(size=(2000, 2)), draw.normal(size=(2000, 5))
    correlation = np.corrcoef((factors[:, [0, 0, 0, 1, 1]] + 0.2 * noise).T)
    assert (varimax_loadings(correlation).round() == [[1, 0]] * 3 + [[0, 1]] * 2).all()
    assert bartlett_sphericity(correlation, 2000)[1] < 1e-9
    assert bartlett_sphericity(np.corrcoef(noise.T), 2000)[1] > 0.05
    assert bartlett_sphericity(np.array([[1, 0.5], [0.5, 1]]), 30)[0] == pytest.approx(
        -27.5 * np.log(0.75)
    )
