"""A file that is predicted in blocks gives what it gives whole."""

import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest

from helpers import table
from models import predict_file
from quintet.cli import main
from quintet.data.formats import blocks
from quintet.data.raw import KeptRows
from quintet.data.spec import ReadOptions
from quintet.errors import QuintetError
from study_models import saved

ROWS = table(1, 600).assign(id=np.arange(600), day="2024-01-13")
ROWS.loc[ROWS.index[:400], "colour"] = ROWS["colour"].replace("grün", "red")
ROWS.loc[[100, 500], "colour"] = "mauve"
ROWS.loc[[250, 550]] = None
TEXT = ROWS.to_csv(index=False)
FILES = {
    "plain.csv": TEXT.encode(),
    "titled.csv": f"Our rows\n\n{TEXT}\n\n".replace("\n", "\r\n").encode("utf-8-sig"),
    "windows.csv": ROWS.to_csv(index=False, sep=";", decimal=",").encode("cp1252"),
    "wide.txt": ROWS.to_csv(index=False, sep="\t").encode("utf-16"),
    "quoted.csv": ROWS.assign(id='say "a",\n\nthen b').to_csv(index=False).encode(),
    "stray.csv": TEXT.replace(",7.0,", ',7" pipe,').encode(),
    "joined.csv": (TEXT + TEXT).encode(),
    "packed.csv.gz": gzip.compress(TEXT.encode()),
    "thousands.csv": pd.concat([ROWS[:300], ROWS[300:].assign(width=1.125, height=2.375)])
    .to_csv(index=False, sep=";", decimal=",")
    .encode(),
    "indexed.parquet": ROWS.drop(columns="id").rename_axis("id").to_parquet(),
    "columns.parquet": ROWS.to_parquet(),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, days = tmp_path_factory.mktemp("blocks"), ["01/13/2024", "02/01/2024", "03/02/2024"]
    return folder, saved(folder, table().assign(day=days * 30))[0]


def in_blocks(monkeypatch, size=4000):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", size)
    monkeypatch.setattr("quintet.data.formats.parquet._BLOCK_CELLS", 1000)


@pytest.mark.parametrize("name", [*FILES, "packed.zip"])
def test_predictions_lines_and_notes_are_the_same(folder, tmp_path, monkeypatch, name):
    path = tmp_path / name
    if name in FILES:
        path.write_bytes(FILES[name])
    else:
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("rows.csv", TEXT)
    reading = ReadOptions(decimal="comma" if name in ("windows.csv", "thousands.csv") else "")
    whole, notes = predict_file(folder[1], path, reading, ["id"], True)
    assert len(whole) % 600 == 0 and f"has {len(whole) // 300} value(s) not seen" in notes[0]
    in_blocks(monkeypatch)
    assert len(list(blocks.read_blocks(path, ReadOptions(), ["width"]))) > 2
    found, its_notes = predict_file(folder[1], path, reading, ["id"], True)
    pd.testing.assert_frame_equal(found, whole)
    assert its_notes == notes


def test_blank_lines_of_one_column_stay_rows_wherever_a_block_ends(tmp_path, monkeypatch):
    (tmp_path / "one.csv").write_text("width\n" + "1\n\n\n" * 200 + "2\n\n")
    for size in (400, 401, 402, 403):
        in_blocks(monkeypatch, size)
        parts = blocks.read_blocks(
            tmp_path / "one.csv", ReadOptions(), ["width"], KeptRows(empty=True)
        )
        assert list(pd.concat(raw.frame for raw in parts).index) == list(range(2, 603))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("\n".join(["x,1,red,ant,1,2024-01-13"] * 60), "line 602 has 'x'"),
        ("1,1", "2 cell.* on line 602"),
        ('1,1,"red,ant,1,2024-01-13', "broken quoting at line 602"),
        (
            "1,1,red,ant,1,25/01/2024",
            "'day' is read monthfirst unless you give --dates dayfirst, but line 602",
        ),
    ],
)
def test_a_late_fault_is_named_and_nothing_is_written(
    folder, tmp_path, monkeypatch, capsys, row, cause
):
    path, out = tmp_path / "rows.csv", tmp_path / "out.csv"
    path.write_text(TEXT.replace("2024-01-13", "02/01/2024") + row + "\n", "utf-8")
    in_blocks(monkeypatch)
    with pytest.raises(QuintetError, match=cause):
        predict_file(folder[1], path, ReadOptions())
    out.write_text("earlier")
    for flags in ([], ["-o", str(out)]):
        assert main(["predict", str(folder[0]), str(path), *flags]) == 1
    assert capsys.readouterr().out == "" and out.read_text() == "earlier"


def test_the_command_writes_one_header_and_has_no_limit_on_rows(
    folder, tmp_path, monkeypatch, capsys
):
    (tmp_path / "rows.csv").write_bytes(FILES["plain.csv"])
    command = ["predict", str(folder[0]), str(tmp_path / "rows.csv"), "--probabilities"]
    assert main(command) == 0
    whole = capsys.readouterr()
    in_blocks(monkeypatch)
    monkeypatch.setattr("quintet.data.spec.MAX_ROWS", 300)
    assert main(command) == 0 and capsys.readouterr() == whole


def test_one_columns_order_of_dates_does_not_hide_that_anothers_changes(tmp_path, monkeypatch):
    model = saved(tmp_path, table()[["label"]].assign(ordered="01/13/2024", born="01/14/1980"))[0]
    rows = "02/03/2024,25/12/1980\n" * 300 + "20/03/2024,25/12/1980\n"
    (tmp_path / "rows.csv").write_text(f"ordered,born\n{rows}")
    in_blocks(monkeypatch)
    with pytest.raises(QuintetError, match=r"'ordered' .* --dates dayfirst, but line 302"):
        predict_file(model, tmp_path / "rows.csv", ReadOptions())
    assert len(predict_file(model, tmp_path / "rows.csv", ReadOptions(dates="dayfirst"))[0]) == 301
