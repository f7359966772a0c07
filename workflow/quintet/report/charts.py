"""Small charts as data for the model page's template, which draws them as SVG."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from quintet.ensemble.diagnosis import Diagnosis

_GRID = 200  # a line keeps only the points that differ at this resolution
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7")
_GREY = "#c4c4c4"


@dataclass(frozen=True)
class Line:
    """Points in percent, from the top left. One without a `name` is not in the legend."""

    points: list[tuple[float, float]]
    colour: str
    name: str = ""
    dotted: bool = False


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str
    y_label: str
    lines: list[Line]
    caption: str
    diagonal: bool = False


def _points(x: ArrayLike, y: ArrayLike) -> list[tuple[float, float]]:
    points = np.rint(np.column_stack([x, 1 - np.asarray(y)]) * _GRID) * 100 / _GRID
    moved = np.r_[True, np.diff(points, axis=0).any(axis=1)]
    return list(map(tuple, points[moved].tolist()))


def _highlighted(found: Diagnosis) -> tuple[dict[int, str], str]:
    """A colour for each class to draw, in the order of drawing, and what the colours mean."""
    areas = found.per_class["roc_auc"].dropna().sort_values(ascending=False)
    if found.positive is not None:
        return {code: _COLOURS[0] for code in areas.index if code == found.positive}, ""
    colours = dict.fromkeys(areas.index, _GREY) | dict(
        zip(areas.index[::-1], _COLOURS, strict=False)
    )
    more = f" The {len(_COLOURS)} hardest are in colour." if len(areas) > len(_COLOURS) else ""
    return colours, f" Each line is one class against the rest.{more}"


def charts(found: Diagnosis) -> list[Chart]:
    (colours, meaning), roc, precision = _highlighted(found), [], []
    for code, colour in colours.items():
        curve, name = found.curve(code), "" if colour == _GREY else found.classes[code]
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
            diagonal=True,
        ),
        Chart(
            *("Precision and recall", "Rows of the class found", "Right when flagged", precision),
            f"What finding more of a class costs in false alarms.{meaning}",
        ),
        Chart(
            *("Calibration", "Probability given", "How often it came true"),
            [Line(_points(bins["said"], bins["happened"]), _COLOURS[0], dotted=True)],
            f"For {of}. On the diagonal, probabilities mean what they say.",
            diagonal=True,
        ),
    ]
