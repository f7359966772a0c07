"""Tabulate the drift study's levels, falls, warnings and claims. The unit is the stream."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from quintet.ensemble.intervals import Claim, claims_table, judge, mean_interval
from quintet.plugin import is_import_path

_CASE = ["kind", "dataset", "order", "selector", "way"]
_DIVERSITY_SELECTORS = ("df", "dm", "h", "cod", "sorted", "comp_df", "comp_cod")
# A fall in accuracy and a rise in disagreement count from this far off the first window's. Both
# were chosen by judgement: smaller ones would catch more drift, and more noise.
FALL, RISE = 0.05, 0.05


def falls(windows: pd.DataFrame) -> pd.DataFrame:
    """Compare the first window's accuracy, `start`, with the mean of the later ones, `level`."""
    start = windows[windows["window"] == 0].set_index(_CASE)["accuracy"]
    level = windows[windows["window"] > 0].groupby(_CASE, sort=False)["accuracy"].mean()
    table = pd.DataFrame({"start": start, "level": level})
    return table.assign(fall=table["start"] - table["level"]).reset_index()


def summary(by_stream: pd.DataFrame) -> pd.DataFrame:
    """Average over the streams of each kind. `shuffled_fall` is the control's fall."""
    keys, values = ["kind", "selector", "way"], ["start", "level", "fall"]
    in_time, control = (
        by_stream[by_stream["order"] == order].groupby(keys, sort=False)[values].mean()
        for order in ("in time", "shuffled")
    )
    return in_time.assign(shuffled_fall=control["fall"]).reset_index()


def changes(windows: pd.DataFrame) -> pd.DataFrame:
    """Compute a frozen ensemble's `fall` and its disagreement's `rise` in each later window.

    The rows are in time order. The members are the most accurate, if that selector was run.
    """
    frozen = windows.query("order == 'in time' and way == 'frozen'").dropna(subset="disagreement")
    selectors = list(frozen["selector"].unique())
    rows = frozen[
        frozen["selector"].isin(["accuracy"] if "accuracy" in selectors else selectors[:1])
    ]
    first = rows.groupby(["kind", "dataset"])[["accuracy", "disagreement"]].transform("first")
    rows = rows.assign(
        fall=first["accuracy"] - rows["accuracy"], rise=rows["disagreement"] - first["disagreement"]
    )
    return rows.loc[rows["window"] > 0, ["kind", "dataset", "window", "fall", "rise"]]


def warnings(window_changes: pd.DataFrame) -> pd.DataFrame:
    """Count the windows that fell and that held, and those in which a rise would have warned."""
    fell, warned = window_changes["fall"] > FALL, window_changes["rise"] > RISE
    counts = {"fell": fell, "fell_and_warned": fell & warned}
    counts |= {"held": ~fell, "held_and_warned": ~fell & warned}
    return pd.DataFrame(counts).groupby(window_changes["kind"], sort=False).sum().reset_index()


def _drift_claims(
    kind: str, by_stream: pd.DataFrame, window_changes: pd.DataFrame
) -> Iterator[Claim]:
    frozen = by_stream.query("kind == @kind and way == 'frozen'")
    wide = 100 * frozen.pivot(
        index="dataset", columns=["order", "selector"], values=["level", "fall"]
    )
    level, fall = wide["level"]["in time"], wide["fall"]["in time"] - wide["fall"]["shuffled"]
    topic, where = "drift", f"on {kind} streams"
    for name in (
        n for n in level if "accuracy" in level and (n in _DIVERSITY_SELECTORS or is_import_path(n))
    ):
        text, statistic = f"{name} stays above accuracy {where}", "later accuracy, frozen, points"
        yield judge(
            topic, text, statistic, "guessed", mean_interval(level[name] - level["accuracy"])
        )
        text = f"{name} falls less than accuracy {where}"
        statistic = "fall beyond the shuffled control's, frozen, points"
        yield judge(topic, text, statistic, "guessed", mean_interval(fall["accuracy"] - fall[name]))
    streams = window_changes[window_changes["kind"] == kind].groupby("dataset")
    with np.errstate(invalid="ignore", divide="ignore"):
        correlations = [np.corrcoef(rows["fall"], rows["rise"])[0, 1] for _, rows in streams]
    if correlations:
        text = f"Members' disagreement rises as accuracy falls {where}"
        statistic = "mean correlation over a stream's later windows"
        yield judge(topic, text, statistic, "not asked", mean_interval(np.nan_to_num(correlations)))


def drift_tables(windows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    by_stream, window_changes = falls(windows), changes(windows)
    kinds = windows["kind"].unique()
    claims = [claim for kind in kinds for claim in _drift_claims(kind, by_stream, window_changes)]
    return {
        "falls": by_stream,
        "summary": summary(by_stream),
        "changes": window_changes,
        "warnings": warnings(window_changes),
        "claims": claims_table(claims),
    }
