"""Draw the figure of a sweep."""

import pandas as pd
from matplotlib.figure import Figure

from quintet.report.figures import style
from quintet.report.figures.selection import NO_TIMES, TIME, score_label, score_scale
from quintet.report.phrases import counted
from quintet.study.selection.summary import score_column

_PARAMETER_LABELS = {
    "size": "Ensemble size",
    "alpha": "α, the weight of accuracy in a composite",
    "sorted_shortlist": "k, the ensembles that Sorted chooses among",
    "first_combinations": "Combinations searched",
    "validation": "Validation",
    "noise": "Share of training labels changed",
    "missing": "Share of feature cells blanked",
}


def sweep(table: pd.DataFrame, parameter: str, metric: str) -> Figure:
    """Plot the means over data sets at each value of one setting."""
    figure, (left, right) = style.canvas(1, 2, 3.1)
    for selector, look in style.line_styles(table["selector"].unique()).items():
        rows = table[table["selector"] == selector]
        left.plot(
            rows["value"].astype(str), score_scale(metric) * rows[score_column(metric)], **look
        )
        right.plot(rows["value"].astype(str), rows["seconds"], **look)
    timed = (table["seconds"] > 0).any()
    if timed:
        style.log_scale(right, "y")
    left.set_ylabel(score_label(metric))
    right.set_ylabel(TIME if timed else NO_TIMES)
    over = counted(table["datasets"].iloc[0], "data set")
    figure.supxlabel(f"{_PARAMETER_LABELS[parameter]} ({over})", fontsize=8.5)
    style.top_legend(figure, left, 5)
    return figure
