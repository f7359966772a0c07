"""Small charts as data for the templates, which draw them as SVG or as bars."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from quintet.data.checks.shift import shown_value
from quintet.data.columns.schema import TableSchema
from quintet.ensemble.labelled_predictions import LabelledPredictions

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7")
GREY = "#c4c4c4"
_GRID = 200  # a line keeps only the points that differ at this resolution
_PERCENTS = tuple((tick, f"{tick}%") for tick in range(0, 101, 25))
_DIAGONAL = (0, 100)
_MOST_BARS, _LEAST_FLAGGED = 15, 0.02
Ticks = Sequence[tuple[float, str]]  # in percent from the bottom left


class Line(NamedTuple):
    """Points in percent, from the top left. One without a `name` is not in the legend."""

    points: list[tuple[float, float]]
    colour: str
    name: str = ""
    dotted: bool = False


class Bar(NamedTuple):
    """`length` and the ends of the `whisker` are in percent."""

    name: str
    length: float
    figure: str
    colour: str = COLOURS[0]
    whisker: tuple[float, float] | None = None


@dataclass(frozen=True)
class Chart:
    """Of `lines`, or else of `bars`. `chance` is the height of a dashed line at either side."""

    title: str
    x_label: str = ""
    y_label: str = ""
    lines: Sequence[Line] = ()
    caption: str = ""
    chance: tuple[float, float] | None = None
    x_ticks: Ticks = _PERCENTS
    y_ticks: Ticks = _PERCENTS
    bars: Sequence[Bar] = ()
    keys: Sequence[tuple[str, str]] = ()

    @property
    def legend(self) -> Sequence[tuple[str, str]]:
        return self.keys or [(line.name, line.colour) for line in self.lines[::-1] if line.name]


def _points(x: ArrayLike, y: ArrayLike) -> list[tuple[float, float]]:
    points = np.rint(np.column_stack([x, 1 - np.asarray(y)]) * _GRID) * 100 / _GRID
    moved = np.r_[True, np.diff(points, axis=0).any(axis=1)]
    return list(map(tuple, points[moved].tolist()))


def _axis(most: float, form: str) -> tuple[float, Ticks]:
    """From zero to a round number."""
    marks = MaxNLocator(4, steps=[1, 2, 5]).tick_values(0, max(most, 0.04))
    return marks[-1], [(100 * mark / marks[-1], form.format(mark)) for mark in marks]


def _curves(found: LabelledPredictions) -> tuple[list[tuple[pd.DataFrame, str, str]], str]:
    """Each class to draw with its colour and name, in the order of drawing, and what they mean."""
    areas, meaning = found.per_class["roc_auc"].dropna().sort_values(ascending=False), ""
    colours = {code: COLOURS[0] for code in areas.index if code == found.positive}
    if found.positive is None:
        hardest = dict(zip(areas.index[::-1], COLOURS, strict=False))
        colours = dict.fromkeys(areas.index, GREY) | hardest
        more = f" The {len(COLOURS)} hardest are in colour." if len(areas) > len(COLOURS) else ""
        meaning = f" Each line is one class against the rest.{more}"
    names = {
        code: "" if colour == GREY else found.classes[code] for code, colour in colours.items()
    }
    return [(found.curve(code), colour, names[code]) for code, colour in colours.items()], meaning


def gains_and_lift(found: LabelledPredictions) -> list[Chart]:
    (curves, meaning), gains, lifts = _curves(found), [], []
    for curve, colour, name in curves:
        gains.append(
            Line(_points(np.r_[0, curve["flagged"]], np.r_[0, curve["recall"]]), colour, name)
        )
        steady = curve[curve["flagged"] >= _LEAST_FLAGGED]
        lifts.append((steady["flagged"], steady["recall"] / steady["flagged"], (colour, name)))
    top, ticks = _axis(max((lift.max() for _, lift, _ in lifts), default=1), "{:g}×")
    across = "Rows flagged, the likeliest first"
    return [
        Chart(
            *("Gains", across, "Rows of the class found", gains),
            f"How much of the class is among the first rows. The diagonal is chance.{meaning}",
            _DIAGONAL,
        ),
        Chart(
            *("Lift", across, "Times as common as in all rows"),
            [
                Line(_points(flagged, lift / top), colour, name)
                for flagged, lift, (colour, name) in lifts
            ],
            "How much commoner the class is among them. The dashed line is chance.",
            (100 / top, 100 / top),
            y_ticks=ticks,
        ),
    ]


def charts(found: LabelledPredictions) -> list[Chart]:
    (curves, meaning), roc, precision = _curves(found), [], []
    for curve, colour, name in curves:
        roc.append(
            Line(_points(np.r_[0, curve["false_alarms"]], np.r_[0, curve["recall"]]), colour, name)
        )
        steps = np.r_[0, curve["recall"].repeat(2)[:-1]], curve["precision"].repeat(2)
        precision.append(Line(_points(*steps), colour, name))
    bins = found.calibration()
    of = "the likeliest class" if found.positive is None else f"'{found.classes[found.positive]}'"
    return [
        Chart(
            *("ROC curve", "Other rows wrongly flagged", "Rows of the class found", roc),
            f"The nearer the top left, the better. The diagonal is chance.{meaning}",
            _DIAGONAL,
        ),
        Chart(
            *("Precision and recall", "Rows of the class found", "Right when flagged", precision),
            f"What finding more of a class costs in false alarms.{meaning}",
        ),
        Chart(
            *("Calibration", "Probability given", "How often it came true"),
            [Line(_points(bins["said"], bins["happened"]), COLOURS[0], dotted=True)],
            f"For {of}. On the diagonal, probabilities mean what they say.",
            _DIAGONAL,
        ),
    ]


def importance_bars(importance: pd.DataFrame) -> list[Bar]:
    top = importance[importance["importance"] > 0][:_MOST_BARS]
    low, high = (top["importance"] + sign * 1.96 * top["spread"] for sign in (-1, 1))
    rows, scale = (
        zip(top["column"], top["importance"], low.clip(lower=0), high, strict=True),
        100 / high.max(),
    )
    return [
        Bar(name, scale * worth, f"{100 * worth:.1f}", whisker=(scale * start, scale * end))
        for name, worth, start, end in rows
    ]


def _value_axis(values: pd.Series, kind: str) -> tuple[pd.Series, Ticks]:
    """The usual values are spaced evenly, so that a long tail does not squeeze the rest."""
    levels = np.unique(values)
    places = (
        np.linspace(0, len(levels) - 1, min(len(levels), 3 if kind == "date" else 4))
        .round()
        .astype(int)
    )
    ticks = [
        (100 * place / (len(levels) - 1), shown_value(levels[place], kind, 4)) for place in places
    ]
    return values.map(dict(zip(levels, np.linspace(0, 1, len(levels)), strict=True))), ticks


def effect_charts(effects: pd.DataFrame, schema: TableSchema) -> list[Chart]:
    """Chart how each leading column moves the probabilities, all on one scale."""
    (top, y_ticks), found = _axis(effects["probability"].max() if len(effects) else 1, "{:.0%}"), []
    for name, own in effects.groupby("column", sort=False):
        colours = dict(zip(own["class"].unique(), COLOURS, strict=False))
        if schema.features[name].kind == "category":
            own = own.sort_values("at", kind="stable")
            rows = zip(
                own["at"].mask(own["at"].duplicated(), ""),
                own["class"],
                own["probability"],
                strict=True,
            )
            bars = [
                Bar(value, 100 * p / top, f"{p:.0%}", colours[label]) for value, label, p in rows
            ]
            found.append(Chart(name, bars=bars, keys=list(colours.items())))
            continue
        across, x_ticks = _value_axis(own["at"].astype(float), schema.features[name].kind)
        lines = [
            Line(
                _points(across[rows.index], rows["probability"] / top), colours[label], label, True
            )
            for label, rows in own.groupby("class", sort=False)
        ]
        found.append(
            Chart(
                name,
                "Its values, evenly by rank",
                "Probability",
                lines,
                x_ticks=x_ticks,
                y_ticks=y_ticks,
            )
        )
    return found
