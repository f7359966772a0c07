"""Hypothesis strategies for tables of every kind of column, in many spellings.

A column knows the value that each of its cells was written from, which is the tests' reference.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
from hypothesis import strategies as st

EPOCH = datetime(1970, 1, 1)
NAMES = [
    *("student", "member", "device", "account", "year", "month", "time", "born", "user", "name"),
    *("price", "Größe", "a b", "x", "y", "level", "city", "created", "period", "doctor", "note"),
]
WORDS = ["late", "paid", "lost", "naïve", "open", "shut", "call", "back", "red", "blue", "new"]
GAPS = ["", "NA", "N/A", "null", "?"]
STRAYS = ["TBC", "4.5", "4,5", "1,234", "1.234", "25/12/2020", "12/25/2020", "7 kg", "9%", "-9999"]


@dataclass(frozen=True)
class Column:
    """`draw` gives true values from a generator and a count, and `write` spells one as a cell."""

    kind: str
    draw: Callable
    write: Callable
    gaps: float = 0
    gap: str = ""


def numbers(mark):
    def marked(text):
        return text if mark == "point" else text.translate(str.maketrans(".,", ",."))

    def amounts(draw, count):
        return (draw.uniform(500, 90_000, count) * 100).round() / 100

    def shares(draw, count):
        return draw.integers(1, 1000, count) / 1000

    forms = ["{:.2f}", "{:,.2f}", "${:,.2f}", "{:.2f} kg", "{:,.2f} €"]
    return [
        *(
            Column("numeric", amounts, lambda v, form=form: marked(form.format(v)))
            for form in forms
        ),
        Column("numeric", shares, lambda v: marked(f"{100 * v:.1f}%")),
        Column("numeric", lambda d, n: d.integers(18, 80, n), str),
        Column("numeric", lambda d, n: d.normal(size=n).round(2), lambda v: marked(f"{v:.2f}")),
    ]


def dates(order):
    def written(form, hours=0):
        return lambda days: (EPOCH + timedelta(days=float(days), hours=hours)).strftime(form)

    def recent(draw, count):
        return draw.integers(18_000, 19_500, count)

    def births(draw, count):
        return draw.integers(-11_500, 10_900, count)

    short = "%d/%m/" if order == "dayfirst" else "%m/%d/"
    forms = ["%Y-%m-%d", f"{short}%Y", f"{short}%y".replace("/", "."), "%d %B %Y", "%b %d, %Y"]
    zones = {"GMT+3": 3, "UTC-05:00": -5, "+09:00": 9, "Z": 0, " CET": 1}
    return [
        *(Column("date", recent, written(form)) for form in forms),
        *(Column("date", recent, written(f"%Y-%m-%d %H:%M{z}", h)) for z, h in zones.items()),
        Column("date", births, written(f"{short}%y")),
    ]


def _minutes(draw, count):
    return 60 * draw.integers(1, 3000, count)


def _choice(values):
    return lambda draw, count: draw.choice(values, count)


def _sentences(draw, count):
    return [" ".join(draw.choice(WORDS, 5)) for _ in range(count)]


def _tags(draw, count):
    return [
        tuple(draw.choice(WORDS[:6], draw.integers(1, 4), False).tolist()) for _ in range(count)
    ]


OTHERS = [
    Column("time", _minutes, lambda s: str(pd.Timedelta(seconds=s))),
    Column("time", _minutes, lambda s: f"{s // 3600}:{s // 60 % 60:02}:00"),
    Column("time", _minutes, lambda s: f"PT{s // 3600}H{s // 60 % 60}M"),
    Column("time", _minutes, lambda s: f"{s // 60} min"),
    Column("category", _choice(["yes", "no"]), str),
    Column("category", _choice(["grün", "Red", "x y", "A-1"]), str),
    Column("category", _choice(["007", "07", "12"]), str),
    Column(
        "category", lambda d, n: [f"t{chr(97 + min(v, 25))}" for v in d.geometric(0.25, n)], str
    ),
    Column("text", _sentences, str),
    Column("tags", _tags, ",".join),
    Column("tags", _tags, " | ".join),
    Column("tags", _tags, lambda tags: str(list(tags))),
]


@dataclass(frozen=True)
class Table:
    columns: dict[str, Column]
    mark: str
    order: str
    seed: int

    def __repr__(self):
        return f"Table(seed={self.seed}, {self.mark}, {self.order}):\n{self.rows(4, 0)[0]}\n"

    def rows(self, count, part):
        """Cells as text with a `label`, and their true values. Each `part` has other rows."""
        draw, cells, values = np.random.default_rng([self.seed, part]), {}, {}
        for name, column in self.columns.items():
            true, gaps = list(column.draw(draw, count)), draw.random(count) < column.gaps
            values[name] = [None if gap else one for one, gap in zip(true, gaps, strict=True)]
            cells[name] = [column.gap if v is None else column.write(v) for v in values[name]]
        cells["label"] = draw.choice(["ant", "bee"], count)
        return pd.DataFrame(cells, dtype="str"), pd.DataFrame(values, dtype=object)

    def training(self):
        """The label goes with every column, so that a misread cell changes an answer."""
        cells, values = self.rows(200, 0)
        ranks = [
            column.map(lambda v: v[0] if isinstance(v, tuple) else v)
            for _, column in values.items()
        ]
        score = sum(column.rank(pct=True).fillna(0.5) for column in ranks)
        return cells.assign(label=np.where(score > score.median(), "ant", "bee"))


@st.composite
def tables(draw, most_columns=5):
    mark = draw(st.sampled_from(["point", "comma"]))
    order = draw(st.sampled_from(["dayfirst", "monthfirst"]))
    kinds = st.sampled_from([*numbers(mark), *dates(order), *OTHERS])
    names = draw(st.lists(st.sampled_from(NAMES), min_size=1, max_size=most_columns, unique=True))
    gaps = st.sampled_from([0, 0, 0.2]), st.sampled_from(GAPS)
    columns = {n: replace(draw(kinds), gaps=draw(gaps[0]), gap=draw(gaps[1])) for n in names}
    return Table(columns, mark, order, draw(st.integers(0, 2**16)))


@st.composite
def with_strays(draw, cells):
    """The same rows, with a few cells in some other notation. Also gives which those are."""
    cells, odd = cells.copy(), pd.DataFrame(False, cells.index, cells.columns)
    places = st.integers(0, len(cells) - 1), st.integers(0, cells.shape[1] - 1)
    for row, column, cell in draw(
        st.lists(st.tuples(*places, st.sampled_from(STRAYS)), max_size=4)
    ):
        cells.iat[row, column], odd.iat[row, column] = cell, True
    return cells, odd
