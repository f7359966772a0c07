"""ARFF that Weka reads gives the values that Weka gives."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pytest

from quintet.data.formats.arff import read_arff
from quintet.errors import DatasetError
from quintet.learners import weka

HEADER = "@relation r % hi\n@attribute x real % cm\n@attribute c {a 'b %c',} % {kinds}\n@data %\n"
ROWS = {
    "comments": "1,a % one\n2,'b %c'% it's two\n",
    "a comment against a word": "1,a%one\n2,'b %c'\n",
    "spaces and tabs": "1 a\n  2\t'b %c'\n",
    "trailing commas": "1,a,\n2 , 'b %c' ,,\n",
    "weights": "1,a,{3}\n2,'b %c' { 0.5 }\n",
    "sparse": "{0 1} % one\n{0 2, 1 'b %c',}, {2}\n",
}
DATES = [
    ("yyyy-MM-dd hh:mm a", "1970-01-02 06:00 PM", 1.75),
    ("yyyy-MM-dd hh:mm", "1970-01-02 12:00", 1),
    ("d/M/yyyy H:mm", "2/1/1970 6:00", 1.25),
    ("yyyy-MM-dd'T'HH:mm:ssZ", "1970-01-02T18:00:00+0600", 1.5),
    ("yyyy-MM-dd HH:mm z", "1970-01-02 04:00 PST", 1.5),
    ("yyyy-MM-dd HH:mm Z", "1970-01-02 13:00 GMT+01:00", 1.5),
    ("EEE, d MMM yyyy", "Fri, 2 Jan 1970", 1),
    ("yyyyMMdd", "19700102", 1),
    ("dd.MM.yy", "01.01.65", -1826),
    ("dd.MM.yy", "01.01.00", 10957),
    ("dd.MM.yy", "01.01.1955", -5479),
]


def dated(pattern, cell):
    return f'@relation r\n@attribute t date "{pattern}" % when\n@data\n"{cell}"\n'


def by_weka(jar, text):
    weka.start(jar)
    zones = weka.java("java.util.TimeZone")
    zones.setDefault(zones.getTimeZone("UTC"))
    table = weka.java("weka.core.Instances")(weka.java("java.io.StringReader")(text))
    return np.array([table.instance(i).toDoubleArray() for i in range(table.numInstances())])


@pytest.mark.parametrize("how", ROWS)
def test_rows(how):
    frame, weights = read_arff(HEADER + ROWS[how])
    assert frame.to_dict("index") == {5: {"x": 1, "c": "a"}, 6: {"x": 2, "c": "b %c"}}
    assert (weights is not None) == (how in ("weights", "sparse"))
    assert how != "weights" or list(weights) == [3, 0.5]


@pytest.mark.parametrize(("pattern", "cell", "days"), DATES)
def test_dates(pattern, cell, days):
    assert read_arff(dated(pattern, cell))[0]["t"].iloc[0].timestamp() == days * 86_400


def test_weka_agrees(weka_jar):
    years = [("dd.MM.yy", f"01.01.{year:02}") for year in range(100)]
    dates = [dated(pattern, cell) for pattern, cell, *_ in DATES + years]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as apart:
        read = partial(apart.map, partial(by_weka, weka_jar))
        for how, found in zip(ROWS, read(HEADER + rows for rows in ROWS.values()), strict=True):
            assert found.tolist() == [[1, 0], [2, 1]], how
        for text, found in zip(dates, read(dates), strict=True):
            assert found.item() == 1000 * read_arff(text)[0]["t"].iloc[0].timestamp(), text


def test_empty_cells_and_unquoted_percentages_are_read_though_weka_refuses_them():
    frame = read_arff("@relation r\n@attribute x real\n@attribute c {5%,9%}\n@data\n,9%\n")[0]
    assert frame.fillna({"x": -1}).to_numpy().tolist() == [[-1, "9%"]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + "1,a\n\n% c\n1,z\n", "line 8 has 'z' for 'c'"),
        (HEADER + "1,a\nx,a\n", "line 6 has 'x' for 'x', not a number"),
        (HEADER + "1,a,2\n", "line 5 has 3 value"),
        (HEADER + "1,'a\n", "line 5 leaves a quote open"),
        (HEADER + "{2 1}\n", "line 5 has the position 2"),
        (dated("yyyy-MM-dd", "1970-13-01"), "line 4 has '1970-13-01'"),
        (dated("yyyy-ww", "1970-01"), "line 2 has 'ww'"),
        ("@relation r\n@attribute x relational\n", "line 2 has the type 'relational'"),
        ("@relation r\n@attribute x real\nattribute y real\n@data\n", "line 3 should be"),
        ("x,label\n1,a\n", "line 1 should be"),
        ("@relation r\n", "no @data line"),
    ],
)
def test_errors_give_the_real_line(text, cause):
    with pytest.raises(DatasetError, match=cause):
        read_arff(text)[0]
