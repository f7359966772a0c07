"""Draw all methods in one picture: by rank, and by error against cost."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from quintet.ensemble.metrics import METRICS
from quintet.report.figures import style
from quintet.study.selection.standings import ALPHA

_MOST_RANKED = 24  # chosen by judgement, to keep the names legible


def _tied_runs(same: np.ndarray) -> list[tuple[int, int]]:
    """Find the longest stretches of neighbours in which no pair can be told apart."""
    runs: list[tuple[int, int]] = []
    for first in range(len(same)):
        last = max(i for i in range(first, len(same)) if same[first : i + 1, first : i + 1].all())
        if last > max(first, runs[-1][1] if runs else 0):
            runs.append((first, last))
    return runs


def critical_difference(methods: pd.DataFrame, tests: pd.DataFrame) -> Figure:
    """Plot mean ranks in a row per method, which keeps many names readable, with bars beside."""
    if tests.empty:
        return style.notice("Ranking needs five data sets.")
    shown = methods.sort_values("mean_rank", kind="stable")
    shown = shown if len(shown) <= _MOST_RANKED else shown.drop_duplicates("selector")
    p = tests.pivot(index="a", columns="b", values="p_holm").reindex(
        shown["method"], columns=shown["method"]
    )
    runs = _tied_runs(~(np.fmin(p.to_numpy(), p.to_numpy().T) < ALPHA))
    places = np.arange(len(shown))
    widths = {"width_ratios": [5, 0.5 + 0.2 * len(runs)]}
    figure, (ranks, bars) = style.canvas(
        1, 2, 0.9 + 0.19 * len(shown), sharey=True, gridspec_kw=widths
    )
    ranks.plot(shown["mean_rank"], places, "o", color=style.COLOURS[0])
    ranks.set_yticks(places, map(style.label, shown["method"]))
    count = f"{len(methods)} methods on {methods['datasets'].iloc[0]} data sets"
    ranks.set(xlabel=f"Mean rank among {count}", ylim=(len(shown) - 0.4, -0.6))
    for place, ends in enumerate(runs):
        bars.plot([place, place], ends, color="black", linewidth=3, marker="_", markersize=7)
    bars.set(xticks=[], xlim=(-1, len(runs)), xlabel="Cannot be\ntold apart")
    bars.tick_params(left=False)
    bars.spines[:].set_visible(False)
    return figure


def error_against_cost(methods: pd.DataFrame, metric: str) -> Figure:
    if methods["cost"].isna().any():
        return style.notice("No costs were given.")
    scorer = METRICS[metric]
    scale = 100 if scorer.counts_hits else 1
    table = methods.assign(error=scale * scorer.shortfall(methods["score"]))
    front = table[table["on_front"]].drop_duplicates(["error", "cost"]).sort_values("cost")
    figure, (axes,) = style.canvas(1, 1, max(3.6, 0.8 + 0.19 * len(front)))
    axes.scatter(table["cost"], table["error"], 12, "#b0b0b0", label="Other methods")
    axes.step(front["cost"], front["error"], where="post", color="#555555", linewidth=0.8)
    for number, row in enumerate(front.itertuples()):
        axes.plot(
            row.cost,
            row.error,
            linestyle="",
            markersize=6,
            label=style.label(row.method),
            **style.nth_style(number),
        )
    style.log_scale(axes, "x")
    loss = (
        scorer.label if scorer.sign < 0 else f"{'Minus' if scorer.plugin else '1 -'} {scorer.label}"
    )
    axes.set(
        xlabel="Cost (CPU s, geometric mean over the data sets)",
        ylabel="Error (%)" if metric == "accuracy" else loss + " (%)" * (scale > 1),
    )
    figure.legend(loc="outside right upper")
    return figure
