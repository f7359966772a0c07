"""Kinds of column and of label that people have are read as they mean them."""

import numpy as np
import pandas as pd
import pytest

import quintet
from helpers import SHARED, needs_shared, table
from models import learnt_columns, predict_file, quick_fit
from quintet.data.spec import ReadOptions
from quintet.errors import QuintetError, ShiftError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("labels", [(0, 1), (False, True), ("No", "Yes"), ("FALSE", "TRUE")])
def test_one_true_or_yes_is_positive_even_if_commoner(labels):
    frame = table().assign(label=[labels[i % 3 > 0] for i in range(90)])
    assert quick_fit(frame).card_["positive"] == str(labels[1])


def case(name, folder):
    path = SHARED.parent / "cases" / name
    quick_fit(pd.read_csv(f"{path}.csv"), "logistic", "lightgbm").save(folder)
    return quintet.load(folder), path.with_name(f"{name}-new.csv")


@needs_shared
@pytest.mark.parametrize("name", ["stray-date", "named-offset", "tags", "next-period"])
def test_the_shared_cases_are_answered_rightly(tmp_path, name):
    model, path = case(name, tmp_path)
    answers = predict_file(model, path, ReadOptions())[0]["prediction"]
    assert (
        model.compiled
        and (answers.to_numpy(na_value=None) == pd.read_csv(path)["label"]).mean() > 0.93
    )


@needs_shared
def test_the_shared_case_of_a_recoded_column_stops(tmp_path):
    with pytest.raises(ShiftError, match="column 'student'"):
        predict_file(*case("recoded", tmp_path), ReadOptions())


def test_a_model_takes_its_own_durations_and_no_birth_lies_in_the_future():
    minutes = np.arange(120)
    frame = pd.DataFrame({"wait": pd.to_timedelta(minutes, "min"), "label": minutes > 60})
    frame["born"] = [f"13/05/{38 + minute % 62}" for minute in minutes]
    model = quick_fit(frame).as_model()
    assert model.score(frame, frame["label"]) > 0.95
    years = pd.to_datetime(model.reader.read(frame).features["born"], unit="D").dt.year
    assert list(years) == list(1938 + minutes % 62)


def test_a_worksheets_numbers_keep_their_value_beside_text(tmp_path):
    amounts = np.random.default_rng(0).uniform(0, 3000, 200)
    frame = pd.DataFrame(
        {"x": [f"{v:.2f}".replace(".", ",") for v in amounts], "label": amounts > 1500}
    )
    model = quick_fit(frame).as_model()
    for stray in (5, "n/a", "TBC"):
        pd.DataFrame({"x": [2.125, 2900.5, "2900,5", stray]}).to_excel(
            tmp_path / "a.xlsx", index=False
        )
        answers = predict_file(model, tmp_path / "a.xlsx", ReadOptions())[0]["prediction"]
        assert list(answers[:3]) == ["False", "True", "True"]


def test_what_has_two_meanings_stops():
    minutes = pd.DataFrame({"x": [f"{i} min" for i in range(200)]})
    with pytest.raises(ShiftError, match="'x' holds times, but line 1 has '190'"):
        learnt_columns(minutes)[0].transform({"x": 190})
    days = pd.date_range("2023-01-01", periods=500)
    with pytest.raises(QuintetError, match="may start with the year"):
        learnt_columns(pd.DataFrame({"x": days.strftime("%y-%m-%d")}))
    assert learnt_columns(pd.DataFrame({"x": days.strftime("%d-%m-%y")}))[1]["x"][0] == 19_358


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ([11, 12], [1]),
        (range(1, 15), range(15, 31)),
        (["Winter", "Spring", "Summer"], ["Autumn"]),
        (["Januar", "Februar"], ["März"]),
    ],
)
@pytest.mark.parametrize("kind", [object, "category"])
def test_the_next_period_is_answered_however_it_is_named(earlier, later, kind):
    training, new = (pd.DataFrame({"x": [*values] * 40}, dtype=kind) for values in (earlier, later))
    assert len(learnt_columns(training)[0].transform(new)) == len(new)


def test_a_column_that_never_varied_has_not_moved():
    frame = table().assign(constant=1.0)
    assert not quintet.check(quick_fit(frame), frame).columns["moved"].any()
