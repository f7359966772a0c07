from itertools import combinations

import numpy as np
import pytest
from deslib.util import diversity as deslib

import quintet
from helpers import ROOT, SHARED, needs_shared
from quintet.ensemble.evidence import Evidence
from quintet.ensemble.measures.registry import MEASURES, reference_table
from samples import case

ROWS = ["full", "mr", "mrp"]


def by_definition(labels, truth, measure, rows):
    """The reference page's formulas, on a matrix whose rows really are removed."""
    size, votes = len(labels), (labels == truth).sum(axis=0)
    keep = {"full": votes >= 0, "mr": (votes > 0) & (votes < size), "mrp": votes > 0}[rows]
    labels, right, good = labels[:, keep], (labels == truth)[:, keep], votes[keep]
    bad, p, majority = size - good, right.mean(), good > size / 2

    def pairs(formula):
        cells = [
            [(x & y).mean(), (x & ~y).mean(), (~x & y).mean(), (~x & ~y).mean()]
            for x, y in combinations(right, 2)
        ]
        with np.errstate(invalid="ignore"):
            return np.nan_to_num(formula(*np.array(cells).T), nan=1).mean()

    kw = (good * bad).mean() / size**2
    return {
        "df": pairs(lambda a, b, c, d: d),
        "dm": pairs(lambda a, b, c, d: b + c),
        "h": pairs(lambda a, b, c, d: a + d - b - c),
        "cod": np.mean([(x != y).mean() for x, y in combinations(labels, 2)]),
        "q": pairs(lambda a, b, c, d: (a * d - b * c) / (a * d + b * c)),
        "rho": pairs(
            lambda a, b, c, d: (a * d - b * c) / ((a + b) * (c + d) * (a + c) * (b + d)) ** 0.5
        ),
        "r": pairs(lambda a, b, c, d: (b + c + 1 - d) / 2),
        "entropy": np.minimum(good, bad).mean() / (size - np.ceil(size / 2)),
        "kw": kw,
        "kappa": 1 - size * kw / ((size - 1) * p * (1 - p)),
        "difficulty": np.var(good / size),
        "gd": 1 - (bad * (bad - 1) / (size * (size - 1))).mean() / (bad / size).mean(),
        "cfd": (good / (size - 1))[bad > 0].mean(),
        "cop": np.mean([(~x & majority).sum() / max(1, (~x).sum()) for x in right]),
        "sim_best": 1 - (right != right[right.sum(axis=1).argmax()]).mean(),
        "sim_prom": 1 - (right != majority).mean(),
        "good": bad[majority].sum() / right.size,
        "bad": good[~majority].sum() / right.size,
    }[measure]


@pytest.mark.parametrize("rows", ROWS)
@pytest.mark.parametrize("measure", MEASURES)
def test_measure_equals_its_definition_and_stays_in_range(measure, rows):
    for seed in range(6):
        labels, truth = case(seed)
        value = quintet.diversity(labels, truth, measure, rows)
        assert value == pytest.approx(by_definition(labels, truth, measure, rows))
        assert MEASURES[measure].range[0] - 1e-12 <= value <= MEASURES[measure].range[1] + 1e-12


@pytest.mark.parametrize("rows", ROWS)
@pytest.mark.parametrize("measure", [*MEASURES, "wad"])
def test_selector_equals_brute_force(measure, rows):
    labels, truth = case(len(measure), 7)

    def merit(members):
        chosen = labels[list(members)]
        if measure != "wad":
            return MEASURES[measure].prefer * quintet.diversity(chosen, truth, measure, rows)
        accuracy = np.mean([np.bincount(votes).argmax() for votes in chosen.T] == truth)
        return 2 / (1 / accuracy + 1 / quintet.diversity(chosen, truth, "dm", rows))

    def order(members):
        return -round(merit(members), 11), -(labels[list(members)] == truth).sum()

    found = quintet.select(labels, truth, measure if rows == "full" else f"{measure}_{rows}", 4)
    assert (found.members, found.exact) == (min(combinations(range(7), 4), key=order), True)


@needs_shared
def test_known_answers():
    lines = (SHARED / "oracles" / "ten-classifiers.txt").read_text().split()
    right = np.array([list(line) for line in lines]).T
    known = {"q": 0.0231, "rho": 0.0156, "dm": 0.4889, "df": 0.3156, "kw": 0.22, "kappa": 0.0079}
    known |= {"entropy": 0.72, "difficulty": 0.0264, "gd": 0.4365, "cfd": 0.4889}
    found = {name: quintet.diversity(right, ["1"] * 15, name) for name in known}
    assert found == pytest.approx(known, abs=6e-5)


@pytest.mark.parametrize(
    ("measure", "theirs"),
    [
        ("df", deslib.double_fault),
        ("dm", deslib.disagreement_measure),
        ("q", deslib.Q_statistic),
        ("rho", deslib.correlation_coefficient),
    ],
)
def test_equals_deslib(measure, theirs):
    labels, truth = case(3)
    expected = np.mean([theirs(truth, a, b) for a, b in combinations(labels, 2)])
    assert quintet.diversity(labels, truth, measure) == pytest.approx(expected)


@pytest.mark.parametrize("classes", [2, 127, 128, 129, 256, 257, 500])
@pytest.mark.parametrize("step, first", [(1, 0), (1, 1), (3, 0), (1, -1), (10**12, 0)])
def test_whole_numbers_are_labels_whatever_their_range(classes, step, first):
    draw = np.random.default_rng(classes)
    truth = np.arange(1000) % classes
    labels = np.where(draw.random((2, 1000)) < 0.5, truth, draw.integers(classes, size=(2, 1000)))
    named = [first + step * codes for codes in (labels, truth)]
    assert quintet.diversity(*named, "cod") == pytest.approx((labels[0] != labels[1]).mean())
    assert quintet.diversity(*named, "df") == pytest.approx((labels != truth).all(axis=0).mean())


def test_pair_counts_equal_table_1():
    labels, truth = case(4)
    pairs, (a, b) = Evidence(labels, truth, 3).pairs, labels[[1, 3]]
    x, y = a == truth, b == truth
    found = [
        t[1, 3] for t in (pairs.n11, pairs.n10, pairs.n01, pairs.n00_same, pairs.n00_different)
    ]
    assert found == [m.sum() for m in (x & y, x & ~y, ~x & y, ~x & (a == b), ~x & ~y & (a != b))]


@pytest.mark.parametrize("seed", range(6))
def test_majority_error_is_mean_error_less_good_plus_bad(seed):
    labels, truth = case(seed)
    good, bad = (quintet.diversity(labels, truth, name) for name in ("good", "bad"))
    majority_error = ((labels == truth).mean(axis=0) <= 0.5).mean()
    assert majority_error == pytest.approx((labels != truth).mean() - good + bad)


@pytest.mark.parametrize("measure", MEASURES)
def test_edges(measure):
    truth, m = ["a", "b", "b"], MEASURES[measure]
    perfect, identical, hopeless = [truth] * 4, [["a", "a", "b"]] * 3, [["b", "a", "a"]] * 2
    assert quintet.diversity(perfect, truth, measure, "mr") == m.undefined
    assert quintet.diversity(identical, truth, measure, "mr") == m.undefined
    assert quintet.diversity(hopeless, truth, measure, "mrp") == m.undefined
    ones = {"h", "q", "rho", "kappa", "sim_best", "sim_prom"}
    assert quintet.diversity(perfect, truth, measure) == (
        0.5 if measure == "r" else measure in ones
    )


def test_an_empty_reduced_matrix_does_not_win():
    labels = [[0, 0, 1, 1]] * 3 + [[0, 1, 1, 0]]
    assert 3 in quintet.select(labels, [0, 0, 1, 1], "df_mr", 3).members


def test_reference_page_is_current():
    assert reference_table() in (ROOT / "docs" / "measures.md").read_text("utf-8")
