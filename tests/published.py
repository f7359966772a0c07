"""Reading the manual's figures, and the tables in `benchmarks` that they come from."""

import re

import numpy as np
import pandas as pd
from scipy import stats

from helpers import ROOT

NUMBER = r"[-+]?\d+(?:,\d{3})*(?:\.\d+)?"
WORDS = [
    "no",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
]


def stored(name, index=0):
    (path,) = (ROOT / "benchmarks").glob(f"*/{name}.csv")
    return pd.read_csv(path, index_col=index)


def section(page, heading=None):
    text = (ROOT / "docs" / page).read_text("utf-8")
    return text.split(f"# {heading}\n")[1].split("\n#")[0] if heading else text


def rows_of(page, heading=None):
    """The cells of the tables' rows, without the headers."""
    text = re.sub(r".*\n\|---.*", "", section(page, heading))
    rows = (line.split("|")[1:-1] for line in text.splitlines() if line.startswith("|"))
    found = [[cell.strip(" *") for cell in row] for row in rows]
    assert found
    return found


def shown(page, start, heading=None):
    """The cells that follow the first in the one row that starts so."""
    (row,) = (row for row in rows_of(page, heading) if row[0] == str(start))
    return row[1:]


def with_interval(values):
    return np.array([np.mean(values), *stats.ttest_1samp(values, 0).confidence_interval()])


def rounds_to(text, *values):
    """Whether the numbers in a text are these values, each to the digits that it shows."""
    return all(
        abs(float(number.replace(",", "")) - value) <= 0.5001 / 10 ** len(number.partition(".")[2])
        for number, value in zip(re.findall(NUMBER, text), values, strict=True)
    )


def says(page, words, *values):
    """Whether a page has these words, with a value for each `{}`. Small counts may be spelt out."""
    pattern = re.escape(words).replace(r"\{\}", f"({NUMBER}|{'|'.join(WORDS)})")
    (found,) = re.finditer(pattern, " ".join(section(page).split()), re.IGNORECASE)
    numbers = (str(WORDS.index(one.lower())) if one.isalpha() else one for one in found.groups())
    return rounds_to(" ".join(numbers), *values)
