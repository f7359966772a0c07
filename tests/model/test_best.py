"""`predict --best` gives the rows that sorting the whole output would."""

from decimal import ROUND_HALF_UP, Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import table
from models import quick_fit
from quintet.cli import main
from quintet.data.formats import blocks
from quintet.model.best import Quota, choose_best
from quintet.model.model import Model
from samples import customers

ROWS = pd.concat([customers(100, 1).drop(columns="label")] * 3, ignore_index=True)  # with ties
ROWS.loc[[0, 150]] = None
ROWS["id"] = [f"c{i}" for i in ROWS.index]
READERS = {
    "csv": pd.read_csv,
    "tsv.gz": pd.read_table,
    "parquet": pd.read_parquet,
    "xlsx": pd.read_excel,
}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    quick_fit(customers(400), "logistic").save(folder := tmp_path_factory.mktemp("best"))
    return folder


@pytest.fixture
def predict(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ROWS.to_csv("new.csv", index=False)

    def run(*flags, file="new.csv", ending="csv", model=model):
        assert main(["predict", str(model), file, "-o", f"out.{ending}", *flags]) == 0
        return READERS[ending](f"out.{ending}")

    return run


def by_pandas(whole, count, positive="yes"):
    answered = whole.dropna(subset="prediction")
    return answered.sort_values(f"p:{positive}", ascending=False, kind="stable")[:count]


@given(
    st.lists(st.sampled_from([0, 0.25, 0.5, 1]), min_size=1, max_size=40),
    st.lists(st.integers(0, 40)),
    st.integers(1, 45).map(str) | st.integers(1, 1000).map(lambda n: f"{n / 10}%"),
)
def test_any_blocks_give_what_pythons_sort_does(values, cuts, text):
    series, edges, notes = pd.Series(values, dtype=float), [0, *sorted(cuts), None], []
    parts = (series.iloc[part] for part in map(slice, edges, edges[1:]))
    wanted = Decimal(text[:-1]) * len(values) / 100 if "%" in text else Decimal(text)
    count = max(1, int(wanted.quantize(1, ROUND_HALF_UP)))
    order = sorted(range(len(values)), key=lambda i: -values[i])
    assert list(choose_best(parts, Quota.parse(text), notes).index) == order[:count]
    tie = count < len(values) and values[order[count - 1]] == values[order[count]]
    assert ("tie" in str(notes), "only" in str(notes)) == (tie, count > len(values))


@pytest.mark.parametrize("ending", READERS)
def test_the_rows_are_the_top_of_the_whole_output(predict, ending):
    flags = "--keep", "id", "--probabilities"
    expected, found = (
        by_pandas(predict(*flags), 30),
        predict("--best", "10%", *flags, ending=ending),
    )
    expected.insert(0, "line", expected.index + 2)
    expected.insert(0, "rank", range(1, 31))
    pd.testing.assert_frame_equal(found, expected.reset_index(drop=True))


@pytest.mark.parametrize("size", [700, 1501, 4000])
@pytest.mark.parametrize("file", ["new.csv", "new.parquet"])
def test_any_size_of_block_gives_the_same_rows(predict, monkeypatch, capsys, file, size):
    ROWS.astype({"plan": "category"}).to_parquet("new.parquet")
    flags = "--best", "40", "--keep", "id", "--keep", "plan", "--reasons", "1"
    whole, notes = predict(*flags, file=file), capsys.readouterr().err
    monkeypatch.setattr(blocks, "BLOCK_BYTES", size)
    monkeypatch.setattr("quintet.data.formats.parquet._BLOCK_CELLS", size // 10)
    pd.testing.assert_frame_equal(predict(*flags, file=file), whole, atol=1e-5)
    assert capsys.readouterr().err == notes and "from rank 40 on" in notes


def test_a_row_is_known_by_its_line_and_probability(predict):
    ROWS.assign(id="two\nlines").to_csv("long.csv", index=False)
    ROWS.to_parquet("new.parquet")
    ROWS.to_excel("new.xlsx", index=False)
    rows = by_pandas(predict("--probabilities"), 5).index
    lines = {"long.csv": 2 * rows + 2, "new.parquet": rows + 1, "new.xlsx": rows + 2}
    for file, expected in lines.items():
        found = predict("--best", "5", file=file)
        assert list(found) == ["rank", "line", "prediction", "p:yes"]
        assert list(found["line"]) == list(expected)


def test_more_than_the_file_has_gives_all_but_the_empty_rows(predict, capsys):
    assert set(predict("--best", "999")["line"] - 2) == set(ROWS.index) - {0, 150}
    assert "asks for 999 rows, but only 298" in capsys.readouterr().err


def test_only_the_chosen_rows_are_explained(predict, monkeypatch):
    expected, sizes = by_pandas(predict("--reasons", "2", "--probabilities"), 7), []
    explain = Model.explain_rows
    monkeypatch.setattr(
        Model, "explain_rows", lambda m, rows: sizes.append(len(rows.index)) or explain(m, rows)
    )
    found = predict("--best", "7", "--reasons", "2")
    assert sizes == [7] and list(found["reason_2"]) == list(expected["reason_2"])
    assert list(found["contribution_1"]) == pytest.approx(expected["contribution_1"], abs=1e-5)


@pytest.mark.parametrize("rule", [("--threshold", "0.8"), ("--top", "2%")])
def test_a_rule_changes_the_predictions_and_not_the_rows(predict, capsys, rule):
    found = predict("--best", "60", *rule)
    assert f"{(found['prediction'] == 'no').sum()} of the 60 rows" in capsys.readouterr().err
    assert list(found["line"]) == list(predict("--best", "60")["line"])
    assert list(found["prediction"]) == list(predict(*rule)["prediction"][found["line"] - 2])


def test_a_files_own_rank_and_line_are_kept_apart(predict):
    own = {"rank": "major", "earlier rank": "captain", "line": "=north"}
    ROWS.assign(**own).to_csv("new.csv", index=False)
    found = predict("--best", "1", *(f"--keep={name}" for name in own)).iloc[0]
    assert (found["rank"], found["earlier line"]) == (1, "'=north")
    assert (found["earlier earlier rank"], found["earlier rank"]) == ("major", "captain")


@pytest.mark.parametrize("labels", [(False, True), (0, 1)])
def test_labels_that_are_not_words(predict, tmp_path, capsys, labels):
    rows = customers(200)
    quick_fit(rows.assign(label=np.where(rows["label"] == "no", *labels))).save(tmp_path / "m")
    found = predict("--best", "3", model=tmp_path / "m")
    assert found["prediction"].all() and "not predicted" not in capsys.readouterr().err


@pytest.mark.parametrize("value", ["0", "-3", "1.5", "150%", "0%", "abc", "", "nan%", "²"])
def test_a_bad_value_is_refused_with_the_fix(model, capsys, value):
    assert main(["predict", str(model), "new.csv", "--best", value]) == 1
    assert "such as 30" in capsys.readouterr().err


def test_a_file_of_empty_rows_is_refused(predict, model, capsys):
    ROWS.loc[[0, 150]].to_csv("new.csv", index=False)
    assert main(["predict", str(model), "new.csv", "--best", "1"]) == 1
    assert "empty" in capsys.readouterr().err


def test_three_classes_need_a_positive_one(predict, tmp_path, capsys):
    table(1).to_csv("new.csv", index=False)
    quick_fit(table()).save(tmp_path / "none")
    assert main(["predict", "none", "new.csv", "--best", "3"]) == 1
    assert "Fit it again with --positive" in capsys.readouterr().err
    quick_fit(table(), positive="ant").save(folder := tmp_path / "ant")
    expected = by_pandas(predict("--probabilities", model=folder), 9, "ant")
    assert list(predict("--best", "9", model=folder)["line"] - 2) == list(expected.index)
