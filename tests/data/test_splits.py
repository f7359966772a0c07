"""Splits by group and time, and the warnings that suggest them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import TimeSeriesSplit

from helpers import SHARED, needs_shared, table
from quintet.data.dataset import Dataset
from quintet.data.prepare import prepare
from quintet.data.spec import ReadOptions
from quintet.data.splits.folds import stratified_folds
from quintet.data.splits.roles import Splits, load_inner, save_inner
from quintet.data.splits.splitting import all_inner_splits, make_splits
from quintet.errors import DatasetError, QuintetError
from quintet.pipeline.config import resolve
from quintet.settings import Settings
from quintet.study.selection.imported import read_predictions
from quintet.study.selection.recommendation import recommend
from samples import patients
from stored_predictions import POOL, trained

MEMORISERS = [learner for learner in POOL if learner.name in ("tree", "knn", "nb")]


def read(folder, frame, **reading):
    frame.to_csv(folder / "data.csv", index=False)
    return prepare(folder / "data.csv", ReadOptions("label", **reading))


def splits_of(dataset, folds=3, repeats=1):
    return make_splits(
        "data", dataset.codes, dataset.classes, folds, 1, repeats, **dataset.row_metadata
    )


def series(rows=400):
    """The label holds for a while, and the measurements drift. Rows come in no order."""
    draw = np.random.default_rng(0)
    days = pd.date_range("2020-01-01", periods=rows).strftime("%d/%m/%Y")
    frame = pd.DataFrame(draw.normal(size=(rows, 3)).cumsum(axis=0).round(3), columns=list("abc"))
    labels = draw.choice(["down", "up"], rows // 10).repeat(10)
    return frame.assign(day=days, label=labels).sample(frac=1, random_state=0)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("ties", [["group"], ["time"], ["group", "time"]], ids="-".join)
def test_no_split_or_inner_split_divides_a_group_or_looks_ahead(seed, ties):
    draw = np.random.default_rng(seed)
    labels, given = (
        draw.choice(3, 300, p=[0.7, 0.29, 0.01]),
        {t: draw.integers(40, size=300) for t in ties},
    )
    outer = make_splits("d", labels, list("abc"), 4, seed, **given)
    inner = all_inner_splits("d", outer, 3, seed)
    assert outer.count == 4
    for fold, own in enumerate(inner):
        assert np.isin(np.flatnonzero(own.roles.any(axis=0)), outer.train(fold)).all()
    for splits in (outer, *inner):
        for train, test in ((splits.train(k), splits.test(k)) for k in range(splits.count)):
            assert len(train) and len(test)
            if "group" in given:
                assert not set(given["group"][train]) & set(given["group"][test])
            if "time" in given:
                assert given["time"][train].max() < given["time"][test].min()
    assert "time" in ties or ((outer.roles == 2).sum(axis=0) == 1).all()


def test_splits_in_time_are_scikit_learns_in_any_row_order(tmp_path):
    frame = series()
    splits = splits_of(read(tmp_path, frame, time="Day")[0], 5)
    for fold, (train, test) in enumerate(TimeSeriesSplit(5).split(frame)):
        assert list(frame.index[splits.train(fold)]) == list(train)
        assert sorted(frame.index[splits.test(fold)]) == list(test)


def test_repeats_test_every_row_again_and_begin_with_the_plain_folds(tmp_path):
    labels = np.arange(30) % 3
    splits = make_splits("d", labels, list("abc"), 3, 1, repeats=2)
    assert (splits.fold == stratified_folds(labels, 3, 1)).all()
    assert ((splits.roles == 2).sum(axis=0) == 2).all()
    assert (splits.roles[:3] != splits.roles[3:]).any()
    splits.save(tmp_path / "folds.parquet")
    loaded = Splits.load(tmp_path / "folds.parquet")
    assert (loaded.roles == splits.roles).all() and loaded.repeats == 2
    assert (pd.read_parquet(tmp_path / "folds.parquet")["fold"] == splits.fold).all()
    inner = all_inner_splits("d", splits, 2, 1)
    save_inner(tmp_path / "inner.parquet", inner)
    assert (load_inner(tmp_path / "inner.parquet", 4) == inner[4].roles).all()


@pytest.mark.parametrize("validation", ["nested", "pooled"])
@pytest.mark.parametrize(
    ("frame", "key", "column"),
    [(patients(), "group", "patient"), (series(), "time", "day")],
    ids=["group", "time"],
)
def test_recalling_neighbours_scores_only_until_the_setting_is_given(
    tmp_path, frame, key, column, validation
):
    def advice(**reading):
        dataset, about = read(tmp_path, frame, **reading)
        dataset.save(tmp_path / "data.parquet")
        dataset = Dataset.load(tmp_path / "data.parquet")
        stored = trained(tmp_path, dataset, splits_of(dataset, 4), MEMORISERS, validation)
        return (
            recommend(stored, Settings(size=2, model_selector="peak")).iloc[0],
            about.warnings,
            dataset,
        )

    flattered, (warning,), _ = advice()
    assert flattered["accuracy"] > 0.75
    assert f"set `{key}` to '{column}'" in warning
    honest, warnings, dataset = advice(**{key: column})
    assert honest["low"] < 0.5 < honest["high"]
    assert honest["accuracy"] < 0.65
    assert (warnings, list(dataset.features)) == ([], list("abc"))


def test_pooled_validation_keeps_to_the_past_and_to_its_repeat(tmp_path):
    dataset = read(tmp_path, series(), time="day")[0]
    stored = trained(tmp_path, dataset, splits_of(dataset), MEMORISERS)
    assert stored.evaluated == [1, 2]
    assert (stored.validation(1).labels == stored.test(0).labels).all()
    dataset = read(tmp_path, table())[0]
    stored = trained(tmp_path, dataset, splits_of(dataset, 2, repeats=2), MEMORISERS)
    assert (stored.validation(2).labels == stored.test(3).labels).all()
    assert (np.bincount(stored.out_of_fold.groups) == 2).all()


def test_a_stretch_of_one_class_costs_no_learner(tmp_path):
    frame = table().sort_values("label").assign(step=range(90))
    dataset = read(tmp_path, frame, time="step")[0]
    assert trained(tmp_path, dataset, splits_of(dataset), POOL[-1:]).failures.empty


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-9", "2024-10", "2025-01"],
        ["2024Q4", "2025Q1", "2025Q2"],
        ["9.5", "10", "10.25"],
        ["9:00", "10:00", "1:00 pm"],
    ],
)
def test_times_are_ordered_by_value(tmp_path, cells):
    dataset = read(tmp_path, table().assign(t=cells[::-1] * 30), time="t")[0]
    assert list(dataset.time[:3]) == [2, 1, 0]


@pytest.mark.parametrize(
    ("cells", "reading", "message"),
    [
        (["a", None, "b"], {"group": "t"}, r"'t' \(`group`\) is empty on line 3"),
        (["early", "mid", "late"], {"time": "t"}, "order is unknown"),
        ([1, 2, 3], {"group": "label"}, "a column each"),
        ([1, 2, 3], {"group": "who"}, r"no column 'who' \(`group`\)"),
        (["a", "A", "b"], {"group": "t"}, r"has 2 group\(s\), too few for 3 folds"),
        ([1, 2, 3], {"time": "t"}, r"has 3 distinct time\(s\), too few for 3 folds"),
    ],
)
def test_what_cannot_be_split_is_named(tmp_path, cells, reading, message):
    with pytest.raises(DatasetError, match=message):
        splits_of(read(tmp_path, table().assign(t=cells * 30), **reading)[0])


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"time": "t", "repeats": 2}, "repeat exactly"),
        ({"group": "g", "studies": ["growth"]}, "at random"),
    ],
)
def test_settings_that_would_ignore_the_ties_are_refused(config, message):
    with pytest.raises(QuintetError, match=message):
        resolve({"data": "a.csv"} | config)


def test_given_predictions_follow_their_groups(tmp_path):
    frame = patients()[["patient", "label"]].assign(first="ill", second="well")
    frame.to_csv(tmp_path / "p.csv", index=False)
    given = read_predictions(tmp_path / "p.csv", ReadOptions("label", group="patient"), 3, 1)
    assert list(given.models) == ["first", "second"]
    assert frame.assign(fold=given.folds.fold).groupby("patient")["fold"].nunique().max() == 1
    frame.assign(fold=frame.index % 2).to_csv(tmp_path / "p.csv", index=False)
    with pytest.raises(DatasetError, match="more than one fold"):
        read_predictions(tmp_path / "p.csv", ReadOptions("label", group="patient"), 3, 1)


def test_an_ignored_or_numeric_id_and_copied_rows_draw_a_warning(tmp_path):
    def warned(frame, **reading):
        return " ".join(read(tmp_path, frame, **reading)[1].warnings)

    assert "`group` to 'patient'" in warned(patients(), ignore=("patient",))
    numbered = patients().assign(no=lambda f: f["patient"].str[1:]).drop(columns="patient")
    assert "`group` to 'no'" in warned(numbered)
    assert "75% of the rows repeat" in warned(pd.concat([table()] * 4))


def test_ordinary_tables_draw_none(tmp_path):
    draw = np.random.default_rng(0)
    age = draw.integers(20, 60, 500)
    coarse = pd.DataFrame(draw.integers(2, size=(500, 4)), columns=list("abcd"))
    decisive = coarse.assign(age=age, label=age > 40)
    for frame in (table(), coarse.assign(label=age % 2)):
        assert read(tmp_path, frame)[1].warnings == []
    assert read(tmp_path, decisive)[1].leaks == {}


@needs_shared
def test_the_shared_case_of_repeated_rows_draws_a_warning():
    about = prepare(SHARED.parent / "cases" / "repeated-rows.csv", ReadOptions("label"))[1]
    assert "75% of the rows repeat" in about.warnings[0]
