"""The drift study's levels and falls, its warnings, and its claims. The unit is the stream."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from quintet.ensemble.intervals import Claim, claims_table, judge, mean_interval
from quintet.plugin import is_path

_CASE = ["kind", "dataset", "order", "selector", "way"]
_DIVERSE = ("df", "dm", "h", "cod", "sorted", "comp_df", "comp_cod")
FALL, RISE = 0.05, 0.05  # in accuracy and in disagreement, from the first window's


def falls(windows: pd.DataFrame) -> pd.DataFrame:
    """`start` is the first window's accuracy, and `level` the mean of the later ones'."""
    start = windows[windows["window"] == 0].set_index(_CASE)["accuracy"]
    level = windows[windows["window"] > 0].groupby(_CASE, sort=False)["accuracy"].mean()
    table = pd.DataFrame({"start": start, "level": level})
    return table.assign(fall=table["start"] - table["level"]).reset_index()


def summary(by_stream: pd.DataFrame) -> pd.DataFrame:
    """Means over the streams of a kind. `shuffled_fall` is the control's."""
    keys, values = ["kind", "selector", "way"], ["start", "level", "fall"]
    timed, control = (
        by_stream[by_stream["order"] == order].groupby(keys, sort=False)[values].mean()
        for order in ("in time", "shuffled")
    )
    return timed.assign(shuffled_fall=control["fall"]).reset_index()


def changes(windows: pd.DataFrame) -> pd.DataFrame:
    """For each later window of a frozen ensemble in time: its `fall`, and disagreement's `rise`.

    The ensemble is that of the most accurate members, if that selector was run.
    """
    frozen = windows.query("order == 'in time' and way == 'frozen'").dropna(subset="disagreement")
    run = list(frozen["selector"].unique())
    own = frozen[frozen["selector"].isin(["accuracy"] if "accuracy" in run else run[:1])]
    first = own.groupby(["kind", "dataset"])[["accuracy", "disagreement"]].transform("first")
    own = own.assign(
        fall=first["accuracy"] - own["accuracy"], rise=own["disagreement"] - first["disagreement"]
    )
    return own.loc[own["window"] > 0, ["kind", "dataset", "window", "fall", "rise"]]


def warnings(changed: pd.DataFrame) -> pd.DataFrame:
    """How a warning at a rise of five points would have done, in windows."""
    fell, warned = changed["fall"] > FALL, changed["rise"] > RISE
    counts = {"fell": fell, "fell_and_warned": fell & warned}
    counts |= {"held": ~fell, "held_and_warned": ~fell & warned}
    return pd.DataFrame(counts).groupby(changed["kind"], sort=False).sum().reset_index()


def _claims(kind: str, by_stream: pd.DataFrame, changed: pd.DataFrame) -> Iterator[Claim]:
    frozen = by_stream.query("kind == @kind and way == 'frozen'")
    wide = 100 * frozen.pivot(
        index="dataset", columns=["order", "selector"], values=["level", "fall"]
    )
    level, fall = wide["level"]["in time"], wide["fall"]["in time"] - wide["fall"]["shuffled"]
    topic, where = "drift", f"on {kind} streams"
    for name in (n for n in level if "accuracy" in level and (n in _DIVERSE or is_path(n))):
        text, statistic = f"{name} stays above accuracy {where}", "later accuracy, frozen, points"
        yield judge(
            topic, text, statistic, "guessed", mean_interval(level[name] - level["accuracy"])
        )
        text = f"{name} falls less than accuracy {where}"
        statistic = "fall beyond the shuffled control's, frozen, points"
        yield judge(topic, text, statistic, "guessed", mean_interval(fall["accuracy"] - fall[name]))
    streams = changed[changed["kind"] == kind].groupby("dataset")
    with np.errstate(invalid="ignore", divide="ignore"):
        alike = [np.corrcoef(own["fall"], own["rise"])[0, 1] for _, own in streams]
    if alike:
        text = f"Members' disagreement rises as accuracy falls {where}"
        statistic = "mean correlation over a stream's later windows"
        yield judge(topic, text, statistic, "not asked", mean_interval(np.nan_to_num(alike)))


def drift_tables(windows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    by_stream, changed = falls(windows), changes(windows)
    kinds = windows["kind"].unique()
    claims = [claim for kind in kinds for claim in _claims(kind, by_stream, changed)]
    return {
        "falls": by_stream,
        "summary": summary(by_stream),
        "changes": changed,
        "warnings": warnings(changed),
        "claims": claims_table(claims),
    }
