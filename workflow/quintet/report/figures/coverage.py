"""Draw the coverage paper's Figures 7 and 9 to 23, in which higher is always more diverse."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.cluster import hierarchy

from quintet.ensemble.measures.registry import MEASURES
from quintet.ensemble.measures.tally import ROW_SETS
from quintet.report.figures import style
from quintet.study.coverage.checkerboard import measure_column
from quintet.study.coverage.statistics import (
    LITERATURE,
    PROPOSED,
    SIZE_RANGES,
    orient_scores,
    variables_for_sizes,
)

_SIZE_LABEL, _ACCURACY_LABEL = "Ensemble size T", "Ensemble accuracy (%)"
_SIGNIFICANCE = 0.05  # the conventional level


def _variable_label(variable: str) -> str:
    return "SA (accuracy)" if variable == "accuracy" else style.label(variable)


def board(points: pd.DataFrame | None) -> Figure:
    if points is None:
        return style.notice("This study ran on a data set in place of the board.")
    figure, panels = style.canvas(1, 2, 3.7, sharey=True)
    for axes, key, title in zip(
        panels, ("clean", "label"), ("A: the board", "B: with noise"), strict=True
    ):
        for value, rows in points.groupby(key):
            axes.scatter(rows["x"], rows["y"], 7, label=f"Class {value}", **style.nth_style(value))
        axes.set(title=f"{title}, {len(points):,} points", xlabel="x", aspect="equal")
    panels[0].set_ylabel("y")
    style.top_legend(figure, panels[0])
    return figure


def _plot_lines(axes: Any, by_size: pd.DataFrame, names: dict[str, str]) -> None:
    for i, (key, text) in enumerate(names.items()):
        axes.plot(
            by_size.index, by_size[key], label=text, markerfacecolor="none", **style.nth_style(i)
        )
    style.log_scale(axes, "x")


def against_size(by_size: pd.DataFrame, names: dict[str, str], y_label: str) -> Figure:
    figure, (axes,) = style.canvas(1, 1, 3.0)
    _plot_lines(axes, by_size, names)
    axes.set_xticks(by_size.index)
    axes.minorticks_off()
    axes.set(xlabel=_SIZE_LABEL, ylabel=y_label)
    style.top_legend(figure, axes)
    return figure


def row_sets(table5: pd.DataFrame) -> Figure:
    figure, panels = style.canvas(3, 4, 5.2)
    for axes, name in zip(panels, LITERATURE, strict=False):
        _plot_lines(axes, table5, {measure_column(name, rows): rows.upper() for rows in ROW_SETS})
        axes.set_title(_variable_label(name))
    panels[-1].remove()
    figure.supxlabel(_SIZE_LABEL, fontsize=8.5)
    figure.supylabel("Mean diversity", fontsize=8.5)
    style.top_legend(figure, panels[0])
    return figure


def scatter_panels(scores: pd.DataFrame, panels: list[tuple[str, list[int]]]) -> Figure:
    """Plot accuracy against a measure, a point per ensemble. A panel is a measure and its sizes."""
    figure, all_axes = style.canvas(1, len(panels), 3.0, sharey=True)
    for axes, (key, sizes) in zip(all_axes, panels, strict=True):
        for i, size in enumerate(sizes):
            rows = scores[scores["size"] == size]
            look = style.nth_style(i) | {"alpha": 0.35, "linewidths": 0, "rasterized": True}
            axes.scatter(
                rows[key],
                100 * rows["accuracy"],
                7,
                label=f"T = {size} (n = {len(rows):,})",
                **look,
            )
        axes.set_xlabel("1 - " * key.startswith("df") + _variable_label(key))
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), markerscale=2, ncols=3 // len(panels))
    all_axes[0].set_ylabel(_ACCURACY_LABEL)
    return figure


def best_row_set(correlations: pd.DataFrame) -> Figure:
    """Plot how often each row set gives the strongest correlation. Ties do not count."""
    figure, (axes,) = style.canvas(1, 1, 2.7)
    for i, (kind, pairwise) in enumerate(
        (("Pairwise measures", True), ("Non-pairwise measures", False))
    ):
        wins = np.zeros(len(ROW_SETS), int)
        for name in (n for n in LITERATURE if MEASURES[n].pairwise == pairwise):
            strength = (
                correlations[[measure_column(name, rows) for rows in ROW_SETS]].abs().round(9)
            )
            best = strength.eq(strength.max(axis=1), axis=0)
            wins += best[best.sum(axis=1) == 1].sum().to_numpy()
        bars = axes.bar(
            np.arange(3) + 0.36 * i - 0.18, wins, 0.34, label=kind, color=style.COLOURS[i]
        )
        axes.bar_label(bars)
    axes.set_xticks(range(3), [rows.upper() for rows in ROW_SETS])
    axes.set_ylabel("Times strongest (measure and size)")
    style.top_legend(figure, axes)
    return figure


def dendrogram(rows: pd.DataFrame, sizes: str) -> Figure:
    if rows.shape[1] < 2:
        return style.notice(f"No ensembles with {sizes} differ.")
    figure, (axes,) = style.canvas(1, 1, 3.6)
    tree = hierarchy.linkage(rows.to_numpy().T, "average", "correlation").clip(min=0)
    hierarchy.set_link_color_palette(style.COLOURS[:6])
    cut = tree[-min(3, len(tree)), 2]  # four groups, as in the paper
    labels = [_variable_label(key) for key in rows]
    hierarchy.dendrogram(
        tree,
        ax=axes,
        labels=labels,
        leaf_rotation=90,
        leaf_font_size=7.5,
        color_threshold=cut,
        above_threshold_color="#888888",
    )
    for text in axes.get_xticklabels():
        text.set_fontweight("bold" if text.get_text() == _variable_label("accuracy") else "normal")
    axes.grid(False)
    axes.set(ylabel="Average distance, 1 - r", title=f"{sizes} ({len(rows):,} ensembles)")
    return figure


def matrix(pairs: pd.DataFrame) -> Figure:
    figure, (axes,) = style.canvas(1, 1, 6.4)
    names = pd.Index(dict.fromkeys([*pairs["a"], *pairs["b"]]))
    significant = pairs[pairs["p"] < _SIGNIFICANCE]
    x, y = names.get_indexer(significant["b"]), names.get_indexer(significant["a"])
    dots = axes.scatter(
        x, y, 75 * significant["r"].abs(), significant["r"], cmap="RdBu", vmin=-1, vmax=1
    )
    labels = [_variable_label(key) for key in names]
    axes.set_xticks(range(len(names)), labels, rotation=90, fontsize=7)
    axes.set_yticks(range(len(names)), labels, fontsize=7)
    axes.xaxis.tick_top()
    axes.set(xlim=(0.3, len(names) - 0.3), ylim=(len(names) - 1.3, -0.7))
    axes.grid(False)
    figure.colorbar(dots, shrink=0.5, label=f"Pearson's r (blank if p ≥ {_SIGNIFICANCE})")
    return figure


def draw_checkerboard(
    raw_scores: pd.DataFrame, tables: dict[str, pd.DataFrame], points: pd.DataFrame | None
) -> dict[str, Figure]:
    scores, means = orient_scores(raw_scores), 100 * tables["by_size"].set_index("size")
    r = tables["correlations"].pivot(index="size", columns="measure", values="r")
    sizes = list(r.index)
    three_sizes = sorted({sizes[0], sizes[len(sizes) // 2], sizes[-1]})
    shares = {"share_a": "A: all wrong", "share_b": "B: some right", "share_c": "C: all right"}
    leaders = [measure_column(name, rows) for name in ("df", "difficulty") for rows in ROW_SETS]
    pearson = "Pearson's r with ensemble accuracy"
    accuracies = {"accuracy": "Ensemble", "member_accuracy": "Mean of its members"}
    figures = {
        "fig07_board": board(points),
        "fig09_row_sets": row_sets(tables["table5_diversity"].set_index("size")),
        "fig10_shares": against_size(means, shares, "Examples (%)"),
        "fig11_df": scatter_panels(
            scores, [(measure_column("df", rows), three_sizes) for rows in ROW_SETS]
        ),
        "fig12_r": scatter_panels(scores, [("r_mr", sizes[:1]), ("r_mr", sizes[-1:])]),
        "fig13_df_dif": against_size(r, {key: _variable_label(key) for key in leaders}, pearson),
        "fig14_best_rows": best_row_set(r),
        "fig15_cop": scatter_panels(scores, [("cop", three_sizes)]),
        "fig16_accuracy": against_size(means, accuracies, "Accuracy (%)"),
        "fig17_proposed": against_size(r, {key: _variable_label(key) for key in PROPOSED}, pearson),
        "fig21_matrix": matrix(tables["correlation_matrix"]),
    }
    for number, (text, bounds) in enumerate(SIZE_RANGES.items(), 18):
        figures[f"fig{number}_dendrogram"] = dendrogram(variables_for_sizes(scores, *bounds), text)
    return figures


def _gain_bars(gains: pd.DataFrame, value: str, x_label: str) -> Figure:
    criteria, datasets = gains["criterion"].unique(), gains["dataset"].unique()
    figure, panels = style.canvas(
        1, len(criteria), 1.1 + 0.2 * len(datasets), sharey=True, sharex=True
    )
    for i, (axes, criterion) in enumerate(zip(panels, criteria, strict=True)):
        rows = gains[gains["criterion"] == criterion]
        axes.barh(rows["dataset"], 100 * rows[value], 0.65, color=style.COLOURS[i])
        axes.axvline(0, color="black", linewidth=0.7)
        axes.set_title(_variable_label(criterion))
    panels[0].invert_yaxis()
    figure.supxlabel(x_label, fontsize=8.5)
    return figure


def draw_growth(gains: pd.DataFrame) -> dict[str, Figure]:
    over = "over random choice (points)"
    return {
        "fig22_accuracy": _gain_bars(gains, "accuracy_gain", f"Gain in test accuracy {over}"),
        "fig23_diversity": _gain_bars(gains, "diversity_gain", f"Gain in the criterion {over}"),
    }
