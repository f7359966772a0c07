"""Draw the drift study's figures."""

from math import ceil
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from quintet.report.figures import style
from quintet.study.drift.tables import FALL, RISE

_MOST_STREAMS, _PANELS_ACROSS = 12, 4  # chosen by judgement, to keep the panels legible
_PREFERRED_SELECTORS = ("accuracy", "df", "cod", "random")
_ACCURACY_LABEL = "Accuracy (%)"


def _selectors_to_draw(windows: pd.DataFrame) -> list[str]:
    """Pick the selectors to draw: the papers' ends of the range, and any of the user's own."""
    selectors = list(windows["selector"].unique())
    return [
        name
        for name in selectors
        if name in _PREFERRED_SELECTORS or "." in name or len(selectors) < 6
    ] or selectors[:5]


def _plot_over_time(axes: Any, rows: pd.DataFrame, selectors: list[str]) -> None:
    means = 100 * rows.groupby(["order", "selector", "window"])["accuracy"].mean()
    for name, look in style.line_styles(selectors).items():
        axes.plot(means["in time", name], **look)
    control = f"{style.label(selectors[0])}, rows shuffled"
    axes.plot(means["shuffled", selectors[0]], color="#bbbbbb", lw=3, zorder=1, label=control)
    axes.set_xticks(rows["window"].unique()[:: 1 + rows["window"].max() // 8])


def by_stream(windows: pd.DataFrame) -> Figure:
    frozen = windows[windows["way"] == "frozen"]
    streams = list(frozen.groupby(["kind", "dataset"], sort=False))[:_MOST_STREAMS]
    across = min(_PANELS_ACROSS, len(streams))
    down = ceil(len(streams) / across)
    figure, panels = style.canvas(down, across, 0.9 + 1.6 * down)
    for axes, ((_, name), rows) in zip(panels, streams, strict=False):
        _plot_over_time(axes, rows, _selectors_to_draw(windows))
        axes.set_title(name[:24])
    for axes in panels[len(streams) :]:
        axes.set_visible(False)
    figure.supxlabel("Window", size=8.5)
    figure.supylabel(_ACCURACY_LABEL, size=8.5)
    style.top_legend(figure, panels[0])
    return figure


def by_way(windows: pd.DataFrame) -> Figure:
    cases, down = list(windows.groupby(["kind", "way"], sort=False)), windows["kind"].nunique()
    figure, panels = style.canvas(down, 3, 0.9 + 1.9 * down, sharey="row")
    for axes, ((kind, way), rows) in zip(panels, cases, strict=True):
        _plot_over_time(axes, rows, _selectors_to_draw(windows))
        axes.set_title(f"{kind.capitalize()}: {way}")
    figure.supxlabel("Window", size=8.5)
    figure.supylabel(_ACCURACY_LABEL, size=8.5)
    style.top_legend(figure, panels[0])
    return figure


def warning(changes: pd.DataFrame) -> Figure:
    if changes.empty:
        return style.notice("Disagreement needs an ensemble of two or more learners.")
    figure, (axes,) = style.canvas(1, 1, 3.4)
    for number, (kind, rows) in enumerate(changes.groupby("kind", sort=False)):
        look = style.nth_style(number) | {"linestyle": "", "markerfacecolor": "none"}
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
