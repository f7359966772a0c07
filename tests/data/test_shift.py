"""Rows that a model was not made for are converted or refused, and ordinary ones never are."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

import quintet
from helpers import SHARED, needs_shared
from models import ask_the_graph, learnt_columns, quick_fit
from quintet.cli import main
from quintet.data.formats import blocks
from quintet.errors import ShiftError


def rows(seed, count):
    draw = np.random.default_rng(seed)
    moments = pd.Timestamp("2023-01-01") + pd.to_timedelta(draw.integers(10**4, size=(count)), "h")
    frame = pd.DataFrame(
        {
            "weight": draw.uniform(50, 100, count).round(1),
            "income": np.where(draw.random(count) < 0.3, np.nan, draw.uniform(20, 30, count)),
            "rate": [f"{value:.1f}%" for value in draw.uniform(5, 25, count)],
            "price": [f"${value}" for value in draw.integers(10, 99, count)],
            "zoned": moments.strftime("%Y-%m-%dT%H:%M+09:00"),
            "born": (moments - pd.Timedelta(days=9000)).strftime("%Y-%m-%d"),
            "plan": draw.choice(["monthly", "yearly", "trial", "staff"], count),
            "sex": draw.integers(1, 3, count),
            "spent": draw.lognormal(4, 1.5, count).round(2),
            "wait_time": draw.normal(50, 10, count),
            "height": [f"{value} cm" for value in draw.integers(150, 200, count)],
        }
    )
    return frame.assign(label=frame["income"].isna() ^ (draw.random(count) < 0.1))


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    with warnings.catch_warnings(action="ignore"):
        model, folder = quick_fit(rows(0, 400)), tmp_path_factory.mktemp("shift")
    model.save(folder)
    return model, folder


NEW = rows(1, 200).drop(columns="label")
CHANGES = {
    "a larger unit": (
        "weight",
        NEW["weight"] * 1000,
        r"from 5\d to \d+ in training.* such as \d{5}",
    ),
    "a smaller unit": ("weight", NEW["weight"] / 1000, "such as 0.0"),
    "pounds": ("weight", NEW["weight"] * 2.2, "such as 2"),
    "a code for gaps": (
        "weight",
        NEW["weight"].mask(NEW.index % 10 == 0, -9999),
        "20 such as -9999",
    ),
    "zero for gaps": ("income", NEW["income"].fillna(0), "such as 0"),
    "-1 for gaps": ("weight", NEW["weight"].mask(NEW.index % 4 == 0, -1), "50 such as -1"),
    "counted from zero": ("sex", NEW["sex"] - 1, "from 1 to 2 in training.* such as 0"),
    "all zero": ("spent", 0, "200 such as 0"),
    "seconds for minutes": ("wait_time", NEW["wait_time"] * 12, "200 such as"),
    "inches": ("height", NEW["height"].str.replace("cm", "in"), "had 'cm'.* in'. 200"),
    "a stand-in date": ("born", "1970-01-01", "200 such as 1970-01-01"),
    "words for numbers": ("weight", "heavy", "holds numbers, but line . has 'heavy'"),
    "nearly emptied": ("weight", NEW["weight"].mask(NEW.index < 170), "empty in 170 of 200"),
    "emptied": ("weight", np.nan, "empty in 200 of 200 rows"),
    "a percent sign": ("weight", NEW["weight"].astype(str) + "%", "had no unit.*%'. 200"),
    "no percent sign": ("rate", NEW["rate"].str[:-1].astype(float), "percentages from 0.0"),
    "another currency": ("price", NEW["price"].str.replace("$", "¥"), r"had '\$'.*¥.* 200"),
    "no zone": ("zoned", NEW["zoned"].str[:-6], "had a time zone.* 200"),
    "no zone in its type": ("zoned", pd.to_datetime(NEW["zoned"].str[:-6]), "had a time zone"),
    "a zone": ("born", NEW["born"] + "T00:00-05:00", "had no time zone"),
    "Excel's days": (
        "born",
        (pd.to_datetime(NEW["born"]) - pd.Timestamp("1899-12-30")).dt.days,
        "dates",
    ),
    "renamed": (
        "plan",
        NEW["plan"].replace("trial", "test"),
        "such as 'test', where it had 'trial'",
    ),
    "recoded": ("plan", NEW["plan"].str[0], "200 value"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_column_stops_every_route_until_that_is_accepted(
    fitted, tmp_path, capsys, change
):
    (model, folder), (column, values, said) = fitted, CHANGES[change]
    new, loaded = NEW.assign(**{column: values}), quintet.load(folder)
    for one in (model, loaded, loaded.pipeline):
        with pytest.raises(ShiftError, match=f"column '{column}'.*{said}.*accept_shift=True"):
            one.predict(new)
    with pytest.warns(UserWarning, match=f"Column '{column}'"):
        assert len(quintet.load(folder, accept_shift=True).predict(new)) == 200
    new.assign(label=True).to_csv(path := tmp_path / "new.csv", index=False)
    for command in ("predict", "evaluate"):
        assert main([command, str(folder), str(path)]) == 1
        out, err = capsys.readouterr()
        assert out == "" and f"column '{column}'" in err
        if change != "Excel's days":  # in a file, those are no dates at all
            status = main([command, str(folder), str(path), "--accept-shift"])
            assert status == 3 * ("is clearly worse" in capsys.readouterr().out)


@pytest.mark.parametrize("change", ["no percent sign", "no zone", "a zone", "Excel's days"])
def test_one_row_in_another_form_stops_too(fitted, change):
    column, values, _ = CHANGES[change]
    with pytest.raises(ShiftError, match=f"column '{column}'"):
        fitted[0].predict(NEW.assign(**{column: values}).iloc[0].to_dict())


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("weight", 75_000),
        ("weight", -9999),
        ("weight", "unknown"),
        ("plan", "new"),
        ("zoned", "2023-05-01 10:00"),
        ("weight", "70%"),
    ],
)
@pytest.mark.parametrize("size", [2, 3, 200])
def test_a_single_odd_value_draws_a_warning_and_no_stop(fitted, column, cell, size):
    new = NEW[:size].astype({column: object})
    new.loc[0, column] = cell
    with pytest.warns(UserWarning, match=f"Column '{column}'"):
        fitted[0].predict(new)


@pytest.mark.parametrize("cell", [{"weight": 75_000}, {"plan": "new"}])
def test_so_does_one_odd_row(fitted, cell):
    with pytest.warns(UserWarning, match=f"Column '{next(iter(cell))}'"):
        fitted[0].predict(NEW.iloc[0].to_dict() | cell)


@pytest.mark.filterwarnings("error")
def test_the_same_meaning_in_another_spelling_passes_in_silence(fitted):
    same = NEW.assign(
        rate=NEW["rate"].str[:-1].astype(float) / 100,
        price=NEW["price"].str[1:].astype(int),
        zoned=pd.to_datetime(NEW["zoned"], utc=True),
        born=(pd.to_datetime(NEW["born"]) - pd.Timestamp(0)).dt.days,
        plan=NEW["plan"].str.upper(),
    )
    expected = fitted[0].predict_proba(NEW)
    assert fitted[0].predict_proba(same) == pytest.approx(expected, abs=1e-5)
    assert fitted[0].predict_proba(same.iloc[0].to_dict()) == pytest.approx(expected[:1], abs=1e-5)


def test_the_smallest_rows_of_a_skewed_amount_are_usual(fitted):
    assert len(fitted[0].predict(rows(0, 400).nsmallest(10, "spent"))) == 10


def test_a_table_sorted_by_class_still_knows_another_unit():
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(50, 10, 600)})
    frame = frame.assign(label=frame["x"] > 50).sort_values("label")
    with pytest.raises(ShiftError, match="column 'x'"):
        learnt_columns(frame[["x"]])[0].transform(frame[["x"]] * 30)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_numbers_in_place_of_free_text_are_refused(tmp_path):
    notes = [f"called about order {i} and was {'glad' if i % 2 else 'cross'}" for i in range(100)]
    frame = pd.DataFrame({"note": notes, "label": np.arange(100) % 2})
    (model := quick_fit(frame)).save(tmp_path)
    for one in (model, quintet.load(tmp_path)):
        assert len(one.predict(frame.assign(note=["7", *notes[1:]]))) == 100
        with pytest.raises(ShiftError, match="'note' held words in training"):
            one.predict(frame.assign(note=np.arange(100) / 7))


def test_the_bare_graph_knows_categories_that_look_like_numbers(tmp_path):
    frame = pd.DataFrame({"version": ["1.0", "2.0", "beta"] * 40, "label": list("abc") * 40})
    with warnings.catch_warnings(action="ignore"):
        quick_fit(frame).save(tmp_path)
    labels = ask_the_graph((tmp_path / "model.onnx").read_bytes(), frame[["version"]])[0]
    assert list(labels) == list(frame["label"])


def test_a_code_that_can_only_be_a_gap_is_one_in_the_bare_graph_too(fitted):
    loaded, coded = quintet.load(fitted[1]), NEW.fillna({"income": -9999})
    expected = loaded.predict_proba(NEW)
    for one in (loaded, loaded.pipeline):
        with pytest.warns(UserWarning, match=f"{NEW['income'].isna().sum()} value.*read as gaps"):
            assert one.predict_proba(coded) == pytest.approx(expected, abs=1e-5)
    typed = loaded.reader.read(NEW).features.astype({"plan": str}).fillna({"income": -9999})
    graph = (fitted[1] / "model.onnx").read_bytes()
    assert ask_the_graph(graph, typed)[1] == pytest.approx(expected, abs=1e-5)


def test_a_long_file_is_judged_whole(fitted, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 1000)
    command = ["predict", str(fitted[1]), str(tmp_path / "new.csv"), "-o", str(tmp_path / "p.csv")]
    NEW.assign(weight=NEW["weight"] * np.where(NEW.index < 100, 1, 1000)).to_csv(command[2])
    assert main(command) == 1 and not (tmp_path / "p.csv").exists()
    NEW.assign(weight=NEW["weight"].mask(NEW.index < 40)).to_csv(command[2])
    assert main(command) == 0


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_table_sorted_by_its_label_keeps_its_check_on_units():
    frame = load_iris(as_frame=True).frame.rename(columns={"target": "label"})
    with pytest.raises(ShiftError, match="column 'sepal length"):
        quick_fit(frame).predict(frame * 10)


@needs_shared
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("path", sorted(SHARED.glob("[to]*/*.csv.gz")), ids=lambda path: path.name)
def test_held_out_and_later_rows_of_real_tables_are_never_refused(path):
    frame = pd.read_csv(path).drop(columns="label")
    ordered = path.parent.name == "ordered" or path.name.startswith("bank")
    for whole in [frame.sample(frac=1, random_state=0), frame][: 1 + ordered]:
        for cut in (len(frame) // 4, len(frame) * 3 // 4):
            columns = learnt_columns(whole[:cut])[0]
            for batch in (whole[cut:], whole[-1000:], whole[-20:], whole[-5:]):
                assert len(columns.transform(batch)) == len(batch)


@needs_shared
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["time-zone", "percent-sign", "dates-as-numbers", "other-unit"])
def test_the_shared_cases_are_refused(name):
    old, new = (pd.read_csv(SHARED.parent / f"cases/{name}{end}.csv") for end in ("", "-new"))
    with pytest.raises(ShiftError, match="column 'x'"):
        learnt_columns(old.drop(columns="label"))[0].transform(new)
