"""Predictions are written as carefully as rows are read."""

import json
import os
import shutil
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import numpy as np
import onnx
import onnxruntime
import openpyxl
import pandas as pd
import pytest

import quintet
from helpers import ROOT, table
from models import quick_fit
from quintet import csv_io
from quintet.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TEXTS = ["+A1", "-2+3", "=1+1", "@home", "-5", "+1.5e3", "-", "plain"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    quick_fit(table().assign(tags=["a,b", "b", "c,a", "b,c", "a", "c"] * 15)).save(
        folder := tmp_path_factory.mktemp("output")
    )
    return folder


@pytest.fixture
def predict(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table(1)[:8].assign(tags="a", note=TEXTS).to_csv("new.csv", index=False)
    command = ["predict", str(model), "new.csv", "--probabilities", "--keep", "note", "-o"]
    return lambda output, *flags: main([*command, str(output), *flags])


READERS = {
    "p.tsv": pd.read_table,
    "p.CSV.gz": pd.read_csv,
    "p.parquet": pd.read_parquet,
    "p.xlsx": pd.read_excel,
}


@pytest.mark.parametrize("name", READERS)
def test_the_ending_names_the_format(predict, model, name):
    assert predict(name, "--exact") == 0
    found, new = READERS[name](name), pd.read_csv("new.csv")
    assert list(found["note"]) == TEXTS
    assert list(found["prediction"]) == list(quintet.load(model).predict(new))
    assert found.iloc[:, 2:].to_numpy() == pytest.approx(quintet.load(model).predict_proba(new))


def test_an_unknown_ending_is_refused(predict, tmp_path, capsys):
    assert predict("p.json") == 1 and not (tmp_path / "p.json").exists()
    assert "end it in .csv" in capsys.readouterr().err


def test_text_stays_text_in_a_spreadsheet_and_numbers_stay_numbers(predict):
    assert predict("p.csv") == predict("p.xlsx") == 0
    assert list(pd.read_csv("p.csv")["note"]) == [*(f"'{text}" for text in TEXTS[:4]), *TEXTS[4:]]
    assert list(csv_io.read_csv("p.csv")["note"]) == TEXTS
    cells = openpyxl.load_workbook("p.xlsx").active["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in TEXTS]


@pytest.mark.parametrize(
    "name", ["new.csv", "link.csv", "train.csv", "book.xlsx", "other/report.html"]
)
def test_no_input_training_table_or_file_of_a_model_is_replaced(predict, model, tmp_path, name):
    (tmp_path / "link.csv").symlink_to("new.csv")
    table().assign(tags="a").to_csv("train.csv", sep=";")
    with pd.ExcelWriter("book.xlsx") as book:
        table().to_excel(book, sheet_name="train")
        table().to_excel(book, sheet_name="new")
    shutil.copytree(model, "other")
    before = (tmp_path / name).read_bytes()
    assert predict(name) == 1 and (tmp_path / name).read_bytes() == before


def test_a_file_keeps_its_mode_and_links_and_pipes_are_written_through(predict, tmp_path):
    assert predict("expected.csv") == 0
    expected, file = (tmp_path / "expected.csv").read_bytes(), tmp_path / "private.csv"
    file.touch(0o600)
    (tmp_path / "soft.csv").symlink_to(file)
    for name in ("private.csv", "soft.csv", "hard.csv"):
        file.write_text("earlier")
        if name == "hard.csv":
            os.link(file, name)
        assert predict(name) == 0 and file.read_bytes() == expected
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
    os.mkfifo("pipe")
    with ThreadPoolExecutor() as pool:
        piped = pool.submit((tmp_path / "pipe").read_bytes)
        assert predict("pipe") == 0 and piped.result() == expected


def test_a_reader_that_stops_early_draws_no_error(model, tmp_path):
    pd.concat([table()] * 300).assign(tags="a").to_csv(tmp_path / "new.csv", index=False)
    command = [sys.executable, "-m", "quintet.cli", "predict", str(model), "new.csv"]
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*command, "--probabilities"], cwd=tmp_path, **pipes) as process:
        assert process.stdout.readline().startswith(b"prediction")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_the_graph_is_one_message_and_counts_each_rows_unusual_cells(model):
    content = (model / "model.onnx").read_bytes()
    assert onnx.load_from_string(content).SerializeToString() == content
    high = quintet.load(model).card.profile["width"].possible[1]
    rows = [
        ((1.0, 1.0, "red", "a,b"), 0),
        ((np.nan, 1.0, "", ""), 0),
        ((high, 1.0, "RED", "B; c"), 0),
        ((high + 0.01, 1.0, "red", "a"), 1),
        ((1.0, 1.0, "red ", "a"), 1),
        ((1.0, 1.0, "red", "a,x,y"), 1),
        ((np.inf, -1e9, "mauve", "x"), 4),
    ]
    frame = pd.DataFrame([row for row, _ in rows], columns=["width", "height", "colour", "tags"])
    feed = {name: frame[[name]].to_numpy() for name in frame}
    (unusual,) = onnxruntime.InferenceSession(content).run(["unusual"], feed)
    assert list(unusual) == [count for _, count in rows]


def test_a_card_follows_its_schema(model):
    schema = json.loads((ROOT / "workflow/schemas/card.schema.json").read_text())
    for folder in (model, ROOT / "tests/format6/models/study"):
        card = json.loads((folder / "card.json").read_text(), parse_constant=pytest.fail)
        jsonschema.validate(card, schema)
        assert card.keys() - schema["properties"].keys() == {"format"}


def test_the_flags_of_tags_count_as_their_column(model):
    loaded, new = quintet.load(model), table(1)[:5].assign(tags="a,c")
    reasons = loaded.reasons(new)
    assert list(reasons) == [*loaded.card.columns, "(base)"]
    assert reasons.sum(axis=1).to_numpy() == pytest.approx(loaded.predict_proba(new).max(axis=1))
    assert len(loaded.feature_importances_) == 4


def test_lists_and_bytes_of_a_parquet_file_are_read_and_kept(model, tmp_path, capsys):
    new = table().assign(tags=[["a", "b"]] * 90, key=b"\xff\x00")
    new.to_parquet(tmp_path / "a.parquet")
    assert (
        main(
            ["predict", str(model), str(tmp_path / "a.parquet"), "--keep", "tags", "--keep", "key"]
        )
        == 0
    )
    assert capsys.readouterr().out.splitlines()[1].startswith('"a,b",\\xff')
