"""Draw a data set's front of score against cost."""

import pandas as pd
from matplotlib.figure import Figure

from quintet.report.figures import style
from quintet.report.figures.selection import TIME, score_label, score_scale


def cost_front(front: pd.DataFrame, name: str, metric: str, cost_members: str) -> Figure:
    if front.empty:
        return style.notice(f"{name}: there is no front without costs and usable learners.")
    (figure, (axes,)), scale = style.canvas(1, 1, 2.9), score_scale(metric)
    for i, (column, text) in enumerate(
        [
            ("score", "Validation score of the front"),
            ("held_out", "Held out, selecting within this cost"),
        ]
    ):
        axes.step(
            front["cost"], scale * front[column], where="post", label=text, **style.nth_style(i)
        )
    if (front["cost"] > 0).all():
        style.log_scale(axes, "x")
    cost = TIME if cost_members == "slowest" else "All members (CPU s)"
    if "commonest" in front:
        name += f" (always the commonest class: {scale * front['commonest'].iloc[0]:z.3g})"
    axes.set(xlabel=cost, ylabel=score_label(metric), title=name)
    style.top_legend(figure, axes)
    return figure
