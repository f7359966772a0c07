"""Files as R, Stata, survey tools and UCI write them."""

import io
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pytest

from files import CLEAN, FRAME, assert_is_the_frame, column, read
from quintet.data.prepare import prepare_fetched
from quintet.data.spec import ReadOptions
from quintet.errors import DatasetError
from quintet.pipeline.sheet import single_entry

NAMES, BODY = CLEAN.split("\n", 1)


def as_r_writes(separator, names=range(1, 31), **options):
    frame = FRAME.set_axis([str(name) for name in names])
    return frame.to_csv(sep=separator, index_label=False, na_rep="NA", **options)


def zipped(**files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


WRITTEN = {
    "R, tabs": ("a.tsv", as_r_writes("\t", quoting=2)),
    "R, spaces": ("a.txt", as_r_writes(" ", quoting=2)),
    "R, commas": ("a.csv", as_r_writes(",")),
    "R, spaces and decimal commas": ("a.txt", as_r_writes(" ", decimal=",")),
    "aligned": ("a.txt", FRAME.to_string(index=False)),
    "aligned below a title": ("a.txt", "Bees, 2024\n" + FRAME.to_string(index=False)),
    "Stata's gaps": ("a.csv", FRAME.to_csv(index=False, na_rep=".a")),
    "a header in a .data file": ("a.data", CLEAN),
    "zip": ("a.zip", zipped(**{"x/a.csv": CLEAN, "README.txt": "Hi", "__MACOSX/._a.csv": ""})),
    "a trailing comma on some rows": ("a.csv", CLEAN.replace("bee\n", "bee,\n")),
    "a trailing comma on most rows": ("a.csv", CLEAN.replace("t\n", "t,\n")),
    "a cell longer than a block": ("a.csv", CLEAN.replace("bee\n", "bee" + " " * 2**21 + "\n", 1)),
    "a comment": ("a.csv", CLEAN.replace("cat\n", "cat\n# next\n")),
}


@pytest.mark.parametrize("how", WRITTEN)
@pytest.mark.parametrize("target", ["label", ""])
def test_reads_as_the_clean_file(tmp_path, how, target):
    name, content = WRITTEN[how]
    dataset, about = read(tmp_path, content, name, target=target)
    assert_is_the_frame(dataset)
    assert about.warnings == []


@pytest.mark.parametrize("target", ["label", ""])
@pytest.mark.parametrize(
    ("content", "warnings"),
    [
        (as_r_writes("\t", [f"plot {i}" for i in range(30)]), ["row name"]),
        (f"{NAMES}\nHow wide?,How high?,Which colour?,What is it?\n{BODY}", ["Line 2"]),
        (f"{NAMES}\ncm,cm,,\n{BODY}", ["Line 2"]),
        (f'{NAMES}\nWide?,High?,"Which\ncolour?",What?\nQ1,Q2,Q3,Q4\n{BODY}', ["Line 2", "Line 4"]),
    ],
    ids=["row names", "questions", "units", "three header rows"],
)
def test_what_is_left_out_on_a_guess_draws_a_warning(tmp_path, content, warnings, target):
    dataset, about = read(tmp_path, content, target=target)
    assert_is_the_frame(dataset)
    assert all(part in text for part, text in zip(warnings, about.warnings, strict=True))


def test_questions_above_answers_in_words_are_no_row(tmp_path):
    text = "a,b,label\nDo you?,Did you?,Will you?\n" + "no,yes,no\nyes,no,yes\n" * 10
    assert read(tmp_path, text)[0].classes == ["no", "yes"]


@pytest.mark.parametrize(
    ("name", "content", "target"),
    [
        ("a.data", BODY, ""),
        ("a.csv", BODY, ""),
        ("a.csv", BODY, "column 4"),
        ("a.zip", zipped(**{"a.data": BODY, "a.names": "About"}), ""),
        ("a.data", FRAME.to_string(index=False, header=False).replace(" ant", "\t\tant"), ""),
    ],
    ids=lambda value: str(value)[:8],
)
def test_without_a_header_columns_are_numbered(tmp_path, name, content, target):
    dataset, about = read(tmp_path, content, name, target=target)
    assert [*dataset.features, dataset.target.name] == [f"column {i}" for i in (1, 2, 3, 4)]
    assert dataset.features["column 2"].tolist() == FRAME["height"].tolist()
    assert len(about.warnings) == (name == "a.csv" and not target)


def test_a_data_file_of_words_has_no_header(tmp_path):
    text = "sunny,hot,no\nrainy,mild,yes\nsunny,mild,no"
    assert read(tmp_path, text, "a.data", target="")[0].target.tolist() == ["no", "yes", "no"]


@pytest.mark.parametrize(("header", "target"), [("0,1,2", "2"), ("x,y,spam", "spam")])
def test_a_header_may_share_the_targets_name_with_a_class(tmp_path, header, target):
    text = f"{header}\n" + f"1,5,{target}\n4,6,0\n" * 3
    assert read(tmp_path, text, target=target)[1].rows == 6


@pytest.mark.parametrize(
    ("name", "content", "target", "cause"),
    [
        ("a.csv", BODY, "ant", "no header: line 1"),
        ("a.zip", zipped(**{"a.csv": CLEAN, "b.csv": CLEAN}), "", "'a.csv', 'b.csv'.*Unpack"),
        ("a.zip", zipped(**{"a.doc": ""}), "", "no known table"),
        ("a.zip", CLEAN, "", "cannot be opened"),
        ("a.csv", "x,label\n1,5,a\n1,7,b\n2,5,a", "label", "3 cell.* line 2"),
        ("a.csv", 'x,label\n"a\n\nb",a\n\n"c\nd",b,\n2,a\n1,2,3\n', "label", "3 cell.* line 9"),
        ("a.csv", "x,label\n" + "1,a,\n" * 200 + "1,b,c\n", "label", "3 cell.* line 202"),
        ("a.csv", '"x\ny",label\n1.5,"a\nb"\n\n2.5,b\noops,b', "label", "line 7 has 'oops'"),
        ("a.csv", 'x,label\n1,a\n"2"3,b\n', "label", "quoting at line 3"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_the_cause_is_named(tmp_path, name, content, target, cause):
    with pytest.raises(DatasetError, match=f"{name}: .*{cause}"):
        read(tmp_path, content, name, target=target)


@pytest.mark.parametrize(
    "spelling",
    [
        "1971-01-02-12:00:00",
        "1971-01-02_12-00-00",
        "1971-01-02 04:00:00 PST",
        "1971-01-02 14:00 CEST",
        "19710102T120000",
        "02jan1971 12:00:00",
        "02JAN1971:12:00:00",
        "02/Jan/1971:13:00:00 +0100",
        "1971-Jan-02 12:00",
        "Jan-02-1971 12:00",
        "Sat, 02 Jan 1971 12:00:00 GMT",
        "Sat Jan 2 12:00:00 UTC 1971",
        "Saturday, January 2nd, 1971 12:00 PM",
    ],
)
def test_spellings_of_a_date(tmp_path, spelling):
    assert column(tmp_path, [spelling, spelling]) == [366.5, 366.5]


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        (["00:01", "13:30"], [60, 48_600]),
        (["12:30 AM", "1:00:05 pm"], [1_800, 46_805]),
        (["26:00:00", "0:00:01.5"], [93_600, 1.5]),
        (["0 days 00:01:00", "1 day, 0:00:01"], [60, 86_401]),
        (["PT1H30M", "P1DT2S"], [5_400, 86_402]),
        (["1h 30m", "2 min 5 s"], [5_400, 125]),
    ],
)
def test_times_and_durations_are_seconds(tmp_path, cells, seconds):
    assert column(tmp_path, cells) == seconds


@pytest.mark.parametrize(
    "form", ["2024-{:02}", "2020m{}", "2024-03-{:02} 10:00 XYZ", "{} min or so"]
)
def test_dates_and_times_in_another_form_draw_a_warning(tmp_path, form):
    rows = "".join(f"{form.format(i + 1)},{'ab'[i % 2]}\n" for i in range(12))
    warning = read(tmp_path, f"x,label\n{rows}")[1].warnings[0]
    assert "'x' has dates or times that are not all in a known form" in warning


@pytest.mark.parametrize("cells", [["1:02:03", "59:30"], ["5m", "7m"], ["P1M", "P2M"]])
def test_an_unclear_duration_is_not_guessed(tmp_path, cells):
    assert column(tmp_path, cells) == cells


def test_formulas_without_stored_values_draw_a_warning(tmp_path):
    book = openpyxl.Workbook()
    for row in (["x", "y", "double", "label"], [1, 1, "=A2*2", "a"], [2, 1, "=A3*2", "b"]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    (warning,) = read(tmp_path, None, "a.xlsx")[1].warnings
    assert warning.startswith("2 formula(s), the first in C2, have no stored value")
    with pytest.raises(DatasetError, match=r"no labels.*formula"):
        read(tmp_path, None, "a.xlsx", target="double")


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
def test_a_small_file_reads_in_under_4_gb_of_address_space(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN, "utf-8")
    script = (
        "import resource, pathlib; resource.setrlimit(resource.RLIMIT_AS, (4_096_000_000,) * 2);"
        "from quintet.data.prepare import prepare, ReadOptions;"
        "print(prepare(pathlib.Path('a.csv'), ReadOptions())[1].rows)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path) == b"30\n"


def test_a_sources_wrong_ignore_and_its_warnings_are_shown(tmp_path):
    FRAME.assign(id=np.arange(30)).to_csv(tmp_path / "a.csv", index=False)
    receipt = {"path": tmp_path / "a.csv", "source": "openml:1", "sha256": "", "target": "label"}
    receipt |= {"ignore": ["ID", "gone", "label"], "warnings": ["It is deactivated."]}
    dataset, about = prepare_fetched(receipt, ReadOptions())
    assert_is_the_frame(dataset)
    assert about.ignored == ["id"]
    assert about.warnings[0] == "It is deactivated."
    assert "'gone', which is no column" in about.warnings[1]
    with pytest.raises(DatasetError, match="no column 'gone'"):
        prepare_fetched(receipt, ReadOptions(ignore=("gone",)))


def test_files_named_in_other_scripts_get_names_of_their_own():
    def name(file):
        return next(iter(single_entry(file, {})))

    files = ["данные.csv", "опрос.csv", "売上_v2.csv", "顧客_v2.csv", "🐝.csv", "data.csv"]
    assert len(set(map(name, files))) == len(files)
    assert [name("données.csv"), name("sales.csv.zip")] == ["donnees", "sales"]
