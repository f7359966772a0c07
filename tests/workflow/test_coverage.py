import numpy as np
import pandas as pd
import pytest

import quintet
from helpers import Project
from quintet.cli import main
from quintet.ensemble.evidence import Evidence
from quintet.learners.pools import read_pool
from quintet.study.coverage.checkerboard import random_ensembles, score_ensembles
from quintet.study.coverage.growth import CRITERIA, grow
from quintet.study.coverage.population import draw_board, partition
from samples import case


def test_an_unrotated_board_has_squares_and_the_noise_asked_for():
    points = draw_board(5000, 0.5, 0, 0.1, 1)
    assert (points["clean"] == ((points["x"] < 0.5) == (points["y"] < 0.5))).all()
    assert (points["clean"] != points["label"]).mean() == pytest.approx(0.1, abs=0.015)


def test_the_split_is_disjoint_and_stratified():
    labels = np.repeat([0, 1], [80, 20])
    parts = partition(labels, [0.66, 0.17, 0.17], np.random.default_rng(0))
    assert sorted(np.concatenate(parts)) == list(range(100))
    assert [len(part) for part in parts] == [66, 17, 17]
    assert [labels[part].sum() for part in parts] == pytest.approx([13.2, 3.4, 3.4], abs=1)


@pytest.mark.parametrize("classes", [2, 3])
def test_bulk_scores_equal_scoring_one_ensemble(classes):
    labels, truth = (array % classes for array in case(0, 80))
    groups = random_ensembles(80, 6, [3, 4, 71], 1)
    scores = score_ensembles(labels, truth, groups)
    for members, row in zip(
        [m for group in groups for m in group], scores.itertuples(), strict=True
    ):
        assert row.rho_mr == pytest.approx(quintet.diversity(labels[members], truth, "rho", "mr"))
        assert row.accuracy == np.mean(
            [np.bincount(v).argmax() for v in labels[members].T] == truth
        )
        assert row.share_a == pytest.approx((labels[members] != truth).all(axis=0).mean())


@pytest.mark.parametrize("criterion", CRITERIA)
def test_growth_starts_from_the_best_and_always_adds_the_best(criterion):
    labels, truth = case(1, 10)
    members, sign = grow(criterion, Evidence(labels, truth, 3), 5), -1 if criterion == "df" else 1
    assert members[0] == (labels == truth).sum(axis=1).argmax()
    for n in range(1, 5):
        others = set(range(10)) - set(members[:n])
        values = {
            j: sign * quintet.diversity(labels[[*members[:n], j]], truth, criterion) for j in others
        }
        assert values[members[n]] == pytest.approx(max(values.values()))


def test_both_pools_have_the_papers_18_learners():
    assert [len(read_pool(f"coverage_{name}").learners) for name in ("sklearn", "weka")] == [18, 18]


def test_small_versions_of_both_studies_run_and_verify(tmp_path):
    design = {"points": 200, "classifiers": 110, "ensembles": 120, "sizes": [3, 13, 19, 103]}
    project = Project(tmp_path, studies=["checkerboard", "growth"], checkerboard=design)
    project.set(growth={"classifiers": 12, "repeats": 2})
    project.run()
    results = tmp_path / "results"
    assert len(pd.read_parquet(results / "checkerboard" / "ensembles.parquet")) == 120
    assert len(list(results.glob("figures/*/fig*.pdf"))) == 16
    assert set(project.table("claims")["topic"]) == {"checkerboard", "growth"}
    assert main(["verify", str(results)]) == 0
    project.set(studies=["checkerboard"], checkerboard=design | {"dataset": "one"})
    project.run()
    assert len(pd.read_parquet(results / "checkerboard" / "classifiers-0-109.parquet")) == 31
