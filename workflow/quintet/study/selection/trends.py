"""Compute the means within bins that Figures 1 to 5 of the selection paper show."""

import numpy as np
import pandas as pd

from quintet.plugin import is_plugin
from quintet.study.selection.summary import CASE, by_case, vote_rows

SHOWN = ("accuracy", "df", "cod")
_MOST_BINS = 8  # chosen by judgement: more bins show more detail, each from fewer data sets
COLUMNS = ["axis", "position", "bin", "method", "score", "seconds", "folds", "datasets"]


def regularity(singles: pd.DataFrame) -> pd.Series:
    """Return SBC's accuracy on each fold, which is the paper's proxy for structure in the data."""
    return singles[singles["baseline"] == "sbc"].set_index(CASE)["score"]


def shared_members(ensembles: pd.DataFrame) -> pd.Series:
    """Count the members that the ensembles of Accuracy and DF share."""
    members = by_case(vote_rows(ensembles), "selector", "members")
    shared = [
        len({*a.split(";")} & {*b.split(";")}) for a, b in members[["accuracy", "df"]].to_numpy()
    ]
    return pd.Series(shared, members.index)


def _regularity_bins(sbc: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Bin in steps of five points, with 100% a bin of its own, as in the paper."""
    lower = (np.floor(sbc * 20 + 1e-9) * 5).astype(int)
    return lower, lower.map(lambda v: "100" if v == 100 else f"{v}–{v + 5}")


def _size_bins(values: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Make a bin per value if there are few, or else bins of about equally many data sets."""
    few = values.nunique() <= _MOST_BINS
    groups = values.groupby(values if few else pd.qcut(values, _MOST_BINS, duplicates="drop"))
    low, high = groups.transform("min"), groups.transform("max")
    names = [f"{a:,}" if a == b else f"{a:,}–{b:,}" for a, b in zip(low, high, strict=True)]
    return low, pd.Series(names, values.index)


def trends(
    ensembles: pd.DataFrame, singles: pd.DataFrame, datasets: pd.DataFrame, metric: str
) -> pd.DataFrame:
    """Average each method's score and time within the bins of each axis.

    The method `best` is the paper's Best Ensemble: on each fold, whichever selector did best.
    """
    scores = by_case(vote_rows(ensembles), "selector", metric)
    seconds = by_case(vote_rows(ensembles), "selector", "seconds")
    shown = [name for name in SHOWN if name in scores] or list(scores)[:3]
    shown += [name for name in scores if is_plugin(name) and name not in shown]
    bounds = ["best", *({"random"} & set(scores) - set(shown))]
    scores["best"] = scores.max(axis=1)
    sizes = datasets.set_index("dataset").loc[scores.index.get_level_values("dataset")]
    sizes.index = scores.index
    axes = {"regularity": (_regularity_bins(regularity(singles)), shown)}
    for name in ("rows", "features", "classes"):
        axes[name] = _size_bins(sizes[name].astype(int)), shown + bounds
    if {"accuracy", "df"} <= set(shown):
        shared = shared_members(ensembles)
        axes["in_common"] = (shared, shared.astype(str)), ["accuracy", "df"]
    parts: list[pd.DataFrame] = []
    for axis, ((position, label), methods) in axes.items():
        for method in methods:
            columns = {"score": scores[method], "seconds": seconds.get(method, np.nan)}
            line = {"line": len(parts), "axis": axis, "method": method}
            parts.append(pd.DataFrame({"position": position, "bin": label, **columns, **line}))
    cases = pd.concat(parts).reset_index()
    means = cases.groupby(["line", "axis", "method", "position", "bin"]).agg(
        score=("score", "mean"),
        seconds=("seconds", "mean"),
        folds=("fold", "size"),
        datasets=("dataset", "nunique"),
    )
    return means.reset_index()[COLUMNS]


def informative_axes(trends: pd.DataFrame) -> set[str]:
    """Name the axes that can show a trend.

    That needs two bins, and two data sets: the bins of one would be chance among folds.
    """
    bins = trends.drop_duplicates(["axis", "position"]).groupby("axis")["datasets"]
    several = bins.sum().get("rows", 0) > 1
    return {str(axis) for axis, count in bins.size().items() if several and count > 1}
