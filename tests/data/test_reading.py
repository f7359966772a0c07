"""Files as people save them give the same table as a clean one, or say what is wrong."""

import gzip

import numpy as np
import pandas as pd
import pytest

from files import CLEAN, FRAME, assert_is_the_frame, column, read
from helpers import ROOT, SHARED, needs_shared
from quintet import csv_io
from quintet.data.dataset import Dataset
from quintet.data.prepare import prepare
from quintet.data.spec import ReadOptions
from quintet.data.splits.folds import stratified_folds
from quintet.errors import DatasetError

SEMICOLONS = FRAME.to_csv(index=False, sep=";", decimal=",")


SAVED = {
    "clean": CLEAN,
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "semicolons and decimal commas": SEMICOLONS,
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": SEMICOLONS.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title": "Survey, by label\n\n" + CLEAN,
    "padded title": "Survey;;;\n;;;\n" + SEMICOLONS,
    "separator line": "sep=;\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "empty column": CLEAN.replace("\n", ",\n"),
    "stray spaces": CLEAN.replace(",", " , "),
    "spaces round quotes": FRAME.to_csv(index=False, quoting=1).replace(",", " , "),
    "question marks": FRAME.to_csv(index=False, na_rep="?"),
    "NA": FRAME.to_csv(index=False, na_rep="NA"),
    "infinities": FRAME.to_csv(index=False, na_rep="-inf"),
    "repeated header": CLEAN + CLEAN.splitlines()[0],
    "unlabelled rows": CLEAN + "1.5,2.5,red,\n1.5,2.5,red,?\n",
}


@pytest.mark.parametrize("how", SAVED)
@pytest.mark.parametrize("target", ["label", "LABEL", ""])
def test_text_as_people_save_it(tmp_path, how, target):
    dataset, about = read(tmp_path, SAVED[how], target=target)
    assert_is_the_frame(dataset)
    assert (about.missing, about.unlabelled) == (2, 2 * (how == "unlabelled rows"))


def test_other_formats(tmp_path):
    FRAME.to_parquet(tmp_path / "a.parquet")
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"Notes": ["read me"]}).to_excel(book, sheet_name="About", index=False)
        FRAME.to_excel(book, sheet_name="Data", startrow=2, startcol=1, index=False)
    for name in ("a.parquet", "a.xlsx"):
        assert_is_the_frame(read(tmp_path, None, name)[0])
    assert_is_the_frame(read(tmp_path, gzip.compress(CLEAN.encode(), mtime=0), "A.CSV.GZ")[0])


ARFF = """% a comment
@RELATION r
@attribute 'a b' integer [1,10]
@attribute day DATE "dd/MM/yyyy"
@attribute note string
@attribute kind { x , 'y, z', '?'}
@attribute label {no, unused, None}
@data
2.5,"03/01/1970",'it\\'s',  'y, z',None
?,?,?,'?',no
{1 "02/01/1970", 2 hi, 4 None}
"""


def test_arff_dense_and_sparse_survives_storing(tmp_path):
    read(tmp_path, ARFF, "a.arff")[0].save(tmp_path / "stored.parquet")
    dataset = Dataset.load(tmp_path / "stored.parquet")
    assert dataset.features.astype(object).fillna("-").to_dict("list") == {
        "a b": [2.5, "-", 0],
        "day": [2, "-", 1],
        "note": ["it's", "-", "hi"],
        "kind": ["y, z", "?", "x"],
    }
    assert dataset.classes == ["None", "no"]
    assert list(dataset.target.cat.categories) == ["no", "unused", "None"]


@needs_shared
def test_the_whole_corpus_loads_as_weka_reads_it():
    for row in pd.read_csv(ROOT / "resources" / "datasets" / "corpus.tsv", sep="\t").itertuples():
        about = prepare(SHARED / "arff" / f"{row.name}.arff", ReadOptions(row.target))[1]
        assert (about.rows, about.features, about.classes) == row[5:8], row.name


@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        (["1.234,5", "2"], {}, [1234.5, 2]),
        (["1,234.5", "1 000"], {}, [1234.5, 1000]),
        (["1,234", "5"], {"decimal": "comma"}, [1.234, 5]),
        (["1,234", "5"], {"decimal": "point"}, [1234, 5]),
        (["$5.50", "($2)", "−$1"], {}, [5.5, -2, -1]),
        (["1970-01-02", "3 Jan 1970", "January 4, 1970 12:00"], {}, [1, 2, 3.5]),
        (["13/01/1970", "01/02/1970"], {}, [12, 31]),
        (["01/13/1970", "01/02/1970"], {}, [12, 1]),
        (["01.02.1970", "02.01.1970"], {"dates": "dayfirst"}, [31, 1]),
        (["12%", "0,5 %"], {}, [0.12, 0.005]),
        (["TRUE", "false"], {}, ["True", "False"]),
        (["None", "some"], {}, ["None", "some"]),
        (["007", "1.5"], {"categorical": ("X",)}, ["007", "1.5"]),
    ],
)
def test_values(tmp_path, cells, options, values):
    assert column(tmp_path, cells, **options) == values


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["10", "2", "-1", "2.0"], ["-1", "2", "10"]),
        (["true", "false", "TRUE"], ["false", "true"]),
        (["None", "Some"], ["None", "Some"]),
        (["0", "1", ".", "-"], ["0", "1"]),
        (["+", "-"], ["+", "-"]),
    ],
)
def test_labels(tmp_path, labels, classes):
    assert read(tmp_path, "x,label\n" + "".join(f"1,{v}\n" for v in labels))[0].classes == classes


@pytest.mark.parametrize(
    ("x", "option", "classes", "warning"),
    [
        ("1", "", ["AS", "EU", "NA"], "kept as a class"),
        ("NA", "", ["AS", "EU"], "dropped as unlabelled"),
        ("NA", "class", ["AS", "EU", "NA"], ""),
        ("1", "missing", ["AS", "EU"], ""),
    ],
)
def test_a_class_called_na_is_never_lost_silently(tmp_path, x, option, classes, warning):
    dataset, about = read(tmp_path, f"x,label\n{x},EU\n2,AS\n3,NA\n", na_label=option)
    assert dataset.classes == classes
    assert [warning in text for text in about.warnings] == [True] * bool(warning)


def test_identifiers_and_copies_draw_a_warning_until_ignored(tmp_path):
    text = FRAME.assign(
        n=range(30), key=[f"k{i}" for i in range(30)], leak=np.arange(30) % 3
    ).to_csv(index=False)
    assert [w.split("'")[1] for w in read(tmp_path, text)[1].warnings] == ["leak", "key", "n"]
    dataset, about = read(tmp_path, text, ignore=("n", "KEY", "leak"))
    assert about.warnings == []
    assert_is_the_frame(dataset)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "x,label\n", "no rows"),
        ("a.csv", "x,lable\n1,a\n2,b", "no column 'label'.*Did you mean 'lable'"),
        ("a.csv", "x,label\n1,a\n2,a", "only the class 'a'"),
        ("a.csv", "x,label\n" + "".join(f"1,{i / 7}\n" for i in range(30)), "continuous"),
        ("a.csv", "x,x,label\n1,2,a\n1,2,b", "more than one column named 'x'"),
        ("a.csv", "x,y,label\n1,2,a\n1,2,b\n1,2", "2 cell.* line 4"),
        ("a.csv", "x,label\n1,a\n1,b\n1,5,b", "3 cell.* line 4"),
        ("a.csv", 'x,label\n1,a\n"2,b\n3,a', "quoting at line 3"),
        ("a.csv", "x;label\n1,234;a\n5;b", "'1,234'.*`decimal`"),
        ("a.csv", "x,label\n01/02/2024,a\n03/04/2024,b", "`dates`"),
        ("a.csv", "x,label\n1.5,a\n2.5,b\noops,a", "line 4 has 'oops'"),
        (
            "a.csv",
            "x,label\n0000-00-00,a\n" + "".join(f"2024-01-{d},b\n" for d in range(10, 30)),
            "dates, but line 2",
        ),
        ("a.csv", "label\na\nb", "no columns besides"),
        ("a.csv", b"PK\3\4\0\0\0\0\xff", "not text"),
        ("a.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-20], "cannot be opened"),
        ("a.xlsx", CLEAN, "not a valid .xlsx"),
        ("a.parquet", CLEAN, "not a valid .parquet"),
        ("a.arff", ARFF + "1,2\n", "not a valid .arff"),
        ("a.docx", CLEAN, "unknown extension"),
        ("a.csv", "x,label\n" + "1,a\n" * 2_002_000, "more than 2,000,000 rows"),
        ("a.csv", ",".join(map(str, range(20_001))) + ",label\n", "limit of 20,000"),
        ("a.csv", "x,label\n" + "".join(f"1,c{i}\n" for i in range(501)) * 3, "limit of 500"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_files_name_the_file_and_the_cause(tmp_path, name, content, cause):
    with pytest.raises(DatasetError, match=f"{name}: .*{cause}"):
        read(tmp_path, content, name)


def test_a_file_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("quintet.data.spec.MAX_BYTES", 500)
    with pytest.raises(DatasetError, match="unpacks to over"):
        read(tmp_path, gzip.compress(b"x,label\n" + b"1,a\n" * 500), "a.csv.gz")


def test_folds_are_even_and_keep_rare_classes():
    labels = np.repeat([0, 1, 2], [70, 24, 1])
    counts = pd.crosstab(stratified_folds(labels, 10, 1), labels, margins=True).iloc[:-1]
    assert len(counts) == 10
    assert (counts.max() - counts.min() <= 1).all()


def test_users_text_stays_text_in_a_spreadsheet():
    frame = pd.DataFrame({"=a": ["=1+1", "@x", "-2+cmd|x", "-1", "+", None]})
    assert csv_io.csv_text(frame).split() == ["'=a", "'=1+1", "'@x", "'-2+cmd|x", "-1", "+", '""']


@pytest.mark.parametrize(
    ("rows", "warning"),
    [
        ("1,a\n2,b\nTotal,3", "row of totals"),
        ("25/03/65,a\n14/01/85,b", "two-digit years"),
        ('",a\n2,b\n",a\n4,b', "joins several lines"),
        ("0.5,a\n1.5,b\n2.5,a\n<0.1,b\n>9,a", "read as categories"),
    ],
)
def test_doubtful_readings_draw_a_warning(tmp_path, rows, warning):
    assert warning in " ".join(read(tmp_path, f"x,label\n{rows}")[1].warnings)


@pytest.mark.parametrize("header", ["x,label", "label,x"])
@pytest.mark.parametrize("word", ["grün", "São", "it’s", "Åre"])
def test_rows_in_two_encodings_draw_a_warning_and_one_encoding_does_not(tmp_path, header, word):
    rows = f"{word},a\nplain,b\n{word},b\nplain,a\n" * 2
    start = f"{header}\n{rows}".encode("cp1252")
    assert read(tmp_path, start + rows.encode("cp1252"))[1].warnings == []
    assert "two encodings" in read(tmp_path, start + rows.encode())[1].warnings[0]


def test_many_columns_of_ranks_draw_one_warning(tmp_path):
    ranks = {f"r{i}": np.random.default_rng(i).permutation(30) for i in range(7)}
    (warning,) = read(tmp_path, FRAME.assign(**ranks).to_csv(index=False))[1].warnings
    assert "and 3 more" in warning


def test_a_file_without_a_header_or_in_another_encoding_is_refused(tmp_path):
    with pytest.raises(DatasetError, match="no header"):
        read(tmp_path, "sunny,hot,no\nrainy,mild,yes\nsunny,mild,no", target="")
    russian = "x,label\n1,да\n2,нет".encode("cp1251")
    assert read(tmp_path, russian, encoding="cp1251")[0].classes == ["да", "нет"]
    with pytest.raises(DatasetError, match="can't decode"):
        read(tmp_path, russian, encoding="utf-8")


def test_excels_own_numbers_are_never_read_with_a_decimal_comma(tmp_path):
    frame = pd.DataFrame({"x": [1.125, 2, None], "y": ["1,5", "2", "3"], "label": list("aba")})
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    assert read(tmp_path, None, "a.xlsx")[0].features.iloc[0].tolist() == [1.125, 1.5]


def test_a_broken_worksheet_is_not_passed_over_for_another(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        FRAME.rename(columns={"width": "height"}).to_excel(book, sheet_name="data", index=False)
        FRAME.to_excel(book, sheet_name="pilot", index=False)
    with pytest.raises(DatasetError, match="worksheet 'data' has more than one column"):
        read(tmp_path, None, "a.xlsx")


def test_a_named_parquet_index_is_a_column(tmp_path):
    FRAME.set_index("width").to_parquet(tmp_path / "a.parquet")
    assert_is_the_frame(read(tmp_path, None, "a.parquet")[0])
