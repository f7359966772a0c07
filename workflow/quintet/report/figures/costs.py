"""Draw a data set's front of score against cost."""

import textwrap

import pandas as pd
from matplotlib.figure import Figure

from quintet.ensemble.metrics import METRICS
from quintet.report.figures import style
from quintet.report.figures.selection import score_label, score_scale

_INCHES, _LETTERS_ACROSS = 3.6, 40  # one column of a paper, which is also legible on a phone


def cost_front(front: pd.DataFrame, name: str, metric: str, cost_members: str) -> Figure:
    """Plot the held-out score above `peak`'s own, which is another quantity, against cost."""
    if front.empty:
        return style.notice(f"{name}: there is no front without costs and usable learners.")
    (figure, (top, bottom)), scale = style.canvas(2, 1, 3.9, sharex=True), score_scale(metric)
    figure.set_figwidth(_INCHES)
    top.step(front["cost"], scale * front["held_out"], where="post", **style.nth_style(0))
    bottom.step(front["cost"], front["score"], where="post", **style.nth_style(1))
    if 0 < 4 * front["cost"].min() < front["cost"].max():
        style.log_scale(bottom, "x")
        bottom.tick_params("x", labelrotation=45)
    else:
        bottom.locator_params("x", nbins=4)
    title = textwrap.fill(name, _LETTERS_ACROSS)
    if "commonest" in front:
        title += f"\n(always the commonest class: {scale * front['commonest'].iloc[0]:z.3g})"
    top.set(title=title, ylabel=textwrap.fill(f"{score_label(metric)}, held out", 24))
    members = "the slowest member" if cost_members == "slowest" else "all members"
    criterion = "Peak score" if METRICS[metric].counts_hits else score_label(metric)
    bottom.set(
        xlabel=f"Cost of {members} (CPU s)", ylabel=textwrap.fill(f"{criterion}, on validation", 24)
    )
    figure.align_ylabels()
    return figure
