"""The drift study's figures."""

from math import ceil
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from quintet.report.figures import style
from quintet.study.drift.tables import FALL, RISE

_MOST_STREAMS, _ACROSS = 12, 4
_PREFERRED = ("accuracy", "df", "cod", "random")
_ACCURACY = "Accuracy (%)"


def _shown(windows: pd.DataFrame) -> list[str]:
    """The papers' ends of the range, and any of the user's own."""
    run = list(windows["selector"].unique())
    return [name for name in run if name in _PREFERRED or "." in name or len(run) < 6] or run[:5]


def _over_time(axes: Any, rows: pd.DataFrame, selectors: list[str]) -> None:
    means = 100 * rows.groupby(["order", "selector", "window"])["accuracy"].mean()
    for name, look in style.looks(selectors).items():
        axes.plot(means["in time", name], **look)
    control = f"{style.label(selectors[0])}, rows shuffled"
    axes.plot(means["shuffled", selectors[0]], color="#bbbbbb", lw=3, zorder=1, label=control)
    axes.set_xticks(rows["window"].unique()[:: 1 + rows["window"].max() // 8])


def by_stream(windows: pd.DataFrame) -> Figure:
    frozen = windows[windows["way"] == "frozen"]
    streams = list(frozen.groupby(["kind", "dataset"], sort=False))[:_MOST_STREAMS]
    across = min(_ACROSS, len(streams))
    down = ceil(len(streams) / across)
    figure, panels = style.canvas(down, across, 0.9 + 1.6 * down)
    for axes, ((_, name), rows) in zip(panels, streams, strict=False):
        _over_time(axes, rows, _shown(windows))
        axes.set_title(name[:24])
    for axes in panels[len(streams) :]:
        axes.set_visible(False)
    figure.supxlabel("Window", size=8.5)
    figure.supylabel(_ACCURACY, size=8.5)
    style.top_legend(figure, panels[0])
    return figure


def by_way(windows: pd.DataFrame) -> Figure:
    cases, down = list(windows.groupby(["kind", "way"], sort=False)), windows["kind"].nunique()
    figure, panels = style.canvas(down, 3, 0.9 + 1.9 * down, sharey="row")
    for axes, ((kind, way), rows) in zip(panels, cases, strict=True):
        _over_time(axes, rows, _shown(windows))
        axes.set_title(f"{kind.capitalize()}: {way}")
    figure.supxlabel("Window", size=8.5)
    figure.supylabel(_ACCURACY, size=8.5)
    style.top_legend(figure, panels[0])
    return figure


def warning(changes: pd.DataFrame) -> Figure:
    if changes.empty:
        return style.notice("Disagreement needs an ensemble of two or more learners.")
    figure, (axes,) = style.canvas(1, 1, 3.4)
    for number, (kind, rows) in enumerate(changes.groupby("kind", sort=False)):
        look = style.nth(number) | {"linestyle": "", "markerfacecolor": "none"}
        axes.plot(
            100 * rows["rise"], 100 * rows["fall"], label=f"{kind.capitalize()} streams", **look
        )
    axes.axhline(100 * FALL, color="#555555", ls=":")
    axes.axvline(100 * RISE, color="#555555", ls=":")
    axes.set(
        xlabel="Rise in the members' disagreement (points)", ylabel="Fall in accuracy (points)"
    )
    style.top_legend(figure, axes)
    return figure


def draw(windows: pd.DataFrame, changes: pd.DataFrame) -> dict[str, Figure]:
    return {"streams": by_stream(windows), "ways": by_way(windows), "warning": warning(changes)}
