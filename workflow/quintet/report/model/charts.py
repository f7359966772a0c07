"""Describe small charts as data for the templates, which draw them as SVG or as bars."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from quintet.data.checks.shift import format_value
from quintet.data.columns.schema import TableSchema
from quintet.ensemble.labelled_predictions import LabelledPredictions
from quintet.ensemble.metrics import Metric

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7")
GREY = "#c4c4c4"
_GRID = 200  # a line keeps only the points that differ at this resolution
_PERCENT_TICKS = tuple((tick, f"{tick}%") for tick in range(0, 101, 25))
_DIAGONAL = (0, 100)
# These and `_GRID` were chosen by judgement, to keep the charts small and legible.
_MOST_BARS = 15
_LEAST_FLAGGED = 0.02  # the lift of a smaller share of the rows is noisy
Ticks = Sequence[tuple[float, str]]  # in percent from the bottom left


class Line(NamedTuple):
    """A line through points in percent from the top left. Only a named one is in the legend."""

    points: list[tuple[float, float]]
    colour: str
    name: str = ""
    dotted: bool = False


class Bar(NamedTuple):
    """A bar of a chart, with its `length` and the ends of its `whisker` in percent."""

    name: str
    length: float
    figure: str
    colour: str = COLOURS[0]
    whisker: tuple[float, float] | None = None


@dataclass(frozen=True)
class Chart:
    """A chart of `lines` or of `bars`. `chance` is the height of a dashed line at either side."""

    title: str
    x_label: str = ""
    y_label: str = ""
    lines: Sequence[Line] = ()
    caption: str = ""
    chance: tuple[float, float] | None = None
    x_ticks: Ticks = _PERCENT_TICKS
    y_ticks: Ticks = _PERCENT_TICKS
    bars: Sequence[Bar] = ()
    keys: Sequence[tuple[str, str]] = ()

    @property
    def legend(self) -> Sequence[tuple[str, str]]:
        return self.keys or [(line.name, line.colour) for line in self.lines[::-1] if line.name]


def _grid_points(x: ArrayLike, y: ArrayLike) -> list[tuple[float, float]]:
    points = np.rint(np.column_stack([x, 1 - np.asarray(y)]) * _GRID) * 100 / _GRID
    moved = np.r_[True, np.diff(points, axis=0).any(axis=1)]
    return list(map(tuple, points[moved].tolist()))


def _axis_from_zero(most: float, form: str) -> tuple[float, Ticks]:
    """Return the top and the ticks of an axis from zero to a round number."""
    marks = MaxNLocator(4, steps=[1, 2, 5]).tick_values(0, max(most, 0.04))
    return marks[-1], [(100 * mark / marks[-1], form.format(mark)) for mark in marks]


def _class_curves(
    predictions: LabelledPredictions,
) -> tuple[list[tuple[pd.DataFrame, str, str]], str]:
    """Return each class's curve, colour and name in drawing order, and a note on their meaning."""
    areas, meaning = predictions.per_class["roc_auc"].dropna().sort_values(ascending=False), ""
    colours = {code: COLOURS[0] for code in areas.index if code == predictions.positive}
    if predictions.positive is None:
        hardest = dict(zip(areas.index[::-1], COLOURS, strict=False))
        colours = dict.fromkeys(areas.index, GREY) | hardest
        more = f" The {len(COLOURS)} hardest are in colour." if len(areas) > len(COLOURS) else ""
        meaning = f" Each line is one class against the rest.{more}"
    names = {
        code: "" if colour == GREY else predictions.classes[code]
        for code, colour in colours.items()
    }
    curves = [(predictions.curve(code), colour, names[code]) for code, colour in colours.items()]
    return curves, meaning


def gains_and_lift(predictions: LabelledPredictions) -> list[Chart]:
    (curves, meaning), gains, lifts = _class_curves(predictions), [], []
    for curve, colour, name in curves:
        gains.append(
            Line(_grid_points(np.r_[0, curve["flagged"]], np.r_[0, curve["recall"]]), colour, name)
        )
        reliable = curve[curve["flagged"] >= _LEAST_FLAGGED]
        lifts.append(
            (reliable["flagged"], reliable["recall"] / reliable["flagged"], (colour, name))
        )
    top, ticks = _axis_from_zero(max((lift.max() for _, lift, _ in lifts), default=1), "{:g}×")
    x_label = "Rows flagged, the likeliest first"
    return [
        Chart(
            *("Gains", x_label, "Rows of the class found", gains),
            f"How much of the class is among the first rows. The diagonal is chance.{meaning}",
            _DIAGONAL,
        ),
        Chart(
            *("Lift", x_label, "Times as common as in all rows"),
            [
                Line(_grid_points(flagged, lift / top), colour, name)
                for flagged, lift, (colour, name) in lifts
            ],
            "How much commoner the class is among them. The dashed line is chance.",
            (100 / top, 100 / top),
            y_ticks=ticks,
        ),
    ]


def curve_charts(predictions: LabelledPredictions) -> list[Chart]:
    (curves, meaning), roc, precision = _class_curves(predictions), [], []
    for curve, colour, name in curves:
        points = _grid_points(np.r_[0, curve["false_alarms"]], np.r_[0, curve["recall"]])
        roc.append(Line(points, colour, name))
        steps = np.r_[0, curve["recall"].repeat(2)[:-1]], curve["precision"].repeat(2)
        precision.append(Line(_grid_points(*steps), colour, name))
    bins = predictions.calibration()
    subject = (
        "the likeliest class"
        if predictions.positive is None
        else f"'{predictions.classes[predictions.positive]}'"
    )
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
            [Line(_grid_points(bins["said"], bins["happened"]), COLOURS[0], dotted=True)],
            f"For {subject}. On the diagonal, probabilities mean what they say.",
            _DIAGONAL,
        ),
    ]


def score_over_time(subgroups: pd.DataFrame, metric: Metric, expected: float) -> list[Chart]:
    """Chart the score in each period, if the subgroups are periods, beside the expected one."""
    periods = subgroups.query("is_period and measure == 'errors' and subgroup != '(empty)'")
    periods = periods.dropna(subset="score")
    if len(periods) < 2:
        return []
    names = periods["subgroup"].str.split().str[-1].to_numpy()
    starts = pd.to_datetime(names).asi8
    x = (starts - starts[0]) / np.ptp(starts)
    marks = MaxNLocator(4, steps=[1, 2, 5]).tick_values(
        *np.nanquantile([*periods["score"], expected], [0, 1])
    )
    y, level = ((values - marks[0]) / np.ptp(marks) for values in (periods["score"], expected))
    chart = Chart(
        *(f"The {metric.label} over time", str(periods["column"].iloc[0]), ""),
        [Line(_grid_points(x, y), COLOURS[0], dotted=True)],
        f"{'Higher' if metric.higher_is_better else 'Lower'} is better."
        + " The dashed line is what the card expects." * (not np.isnan(level)),
        None if np.isnan(level) else (100 * level, 100 * level),
        [(100 * x[i], names[i]) for i in (0, -1)],
        [(100 * (mark - marks[0]) / np.ptp(marks), metric.shown(mark)) for mark in marks],
    )
    return [chart]


def importance_bars(importance: pd.DataFrame) -> list[Bar]:
    top = importance[importance["importance"] > 0][:_MOST_BARS]
    low, high = (top["importance"] + sign * 1.96 * top["spread"] for sign in (-1, 1))
    rows = zip(top["column"], top["importance"], low.clip(lower=0), high, strict=True)
    scale = 100 / high.max()
    return [
        Bar(name, scale * value, f"{100 * value:.1f}", whisker=(scale * start, scale * end))
        for name, value, start, end in rows
    ]


def _value_axis(values: pd.Series, kind: str) -> tuple[pd.Series, Ticks]:
    """Space a column's values evenly by rank, so that a long tail does not squeeze the rest."""
    levels = np.unique(values)
    places = (
        np.linspace(0, len(levels) - 1, min(len(levels), 3 if kind == "date" else 4))
        .round()
        .astype(int)
    )
    ticks = [
        (100 * place / (len(levels) - 1), format_value(levels[place], kind, 4)) for place in places
    ]
    return values.map(dict(zip(levels, np.linspace(0, 1, len(levels)), strict=True))), ticks


def effect_charts(effects: pd.DataFrame, schema: TableSchema) -> list[Chart]:
    """Chart how each leading column moves the probabilities, all on one scale."""
    top, y_ticks = _axis_from_zero(effects["probability"].max() if len(effects) else 1, "{:.0%}")
    column_charts = []
    for name, effect in effects.groupby("column", sort=False):
        colours = dict(zip(effect["class"].unique(), COLOURS, strict=False))
        if schema.features[name].kind == "category":
            effect = effect.sort_values("at", kind="stable")
            rows = zip(
                effect["at"].mask(effect["at"].duplicated(), ""),
                effect["class"],
                effect["probability"],
                strict=True,
            )
            bars = [
                Bar(value, 100 * p / top, f"{p:.0%}", colours[label]) for value, label, p in rows
            ]
            column_charts.append(Chart(name, bars=bars, keys=list(colours.items())))
            continue
        x, x_ticks = _value_axis(effect["at"].astype(float), schema.features[name].kind)
        lines = [
            Line(
                _grid_points(x[rows.index], rows["probability"] / top), colours[label], label, True
            )
            for label, rows in effect.groupby("class", sort=False)
        ]
        column_charts.append(
            Chart(
                name,
                "Its values, evenly by rank",
                "Probability",
                lines,
                x_ticks=x_ticks,
                y_ticks=y_ticks,
            )
        )
    return column_charts
