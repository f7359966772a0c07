"""A study's results in plain sentences."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from quintet.analysis.summary import voting
from quintet.combiners.registry import COMBINERS
from quintet.selection.registry import SELECTORS

CAVEATS = {
    "nested": "Selection used inner cross-validation, so no test fold influenced its own ensemble.",
    "pooled": "Selection reused the other folds' predictions, from models that had seen the test "
    "fold, so these are not strictly nested estimates.",
    "resubstitution": "Selection used predictions on the training rows, which favours learners "
    "that memorise them.",
}


def seconds(value: float) -> str:
    return f"{value:.3g} s" if value < 1000 else f"{value:,.0f} s"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def members(joined: str) -> str:
    counts = Counter(joined.split(";"))
    return ", ".join(name if n == 1 else f"{name} ×{n}" for name, n in counts.items())


def recommendation(row: Any, settings: Mapping[str, Any]) -> str:
    """`row` is one of `recommendations.csv`."""
    metric, timed = settings["metric"].replace("_", " "), not np.isnan(row.cost)
    whose = "its slowest member" if settings["cost_members"] == "slowest" else "all members"
    work = {"fit": "fit", "predict": "predict", "both": "fit and predict"}[settings["cost_time"]]
    estimate = "nested" if settings["validation"] == "nested" else "cross-validated"
    text = (
        f"{row.dataset}: combine {members(row.members)} by {COMBINERS[row.combiner].label.lower()}"
    )
    text += f" ({seconds(row.cost)} for {whose} to {work}). " if timed else ". "
    text += (
        f"The {estimate} estimate of choosing this way is {row.accuracy:.1%} {metric}, against "
        f"{row.single_accuracy:.1%} for choosing the best single learner, here {row.single}"
    )
    text += f" ({seconds(row.single_cost)}). " if timed else ". "
    interval = f"95% interval {100 * row.gain_low:+z.1f} to {100 * row.gain_high:+z.1f}"
    gain = f"{100 * row.gain:+z.1f} points ({interval})"
    if row.gain_low > 0:
        return f"{text}The ensemble is better, by {gain}."
    verdict = "is better" if row.gain_high < 0 else "is as good, as far as this data can tell"
    return f"{text}One learner {verdict}: the ensemble gains {gain}."


def recommendations_in_brief(table: pd.DataFrame) -> str:
    return (
        f"The recommended ensemble clearly beats the best single learner on "
        f"{(table['gain_low'] > 0).sum()} of {len(table)} data sets; elsewhere one learner is as "
        f"good. Mean accuracy is {table['accuracy'].mean():.1%} against "
        f"{table['single_accuracy'].mean():.1%}."
    )


def finding(tables: Mapping[str, pd.DataFrame], settings: Mapping[str, Any]) -> list[str]:
    rows = voting(tables["table3_accuracy"])
    accuracy, time = (
        rows.set_index("method")["mean"],
        tables["table4_time"].set_index("selector")["mean"],
    )
    chosen, count = accuracy.filter(list(time.index)), tables["baselines"]["dataset"].nunique()
    best, cheapest = chosen.idxmax(), time.idxmin() if time.notna().any() else None
    combiner = COMBINERS[rows["combiner"].iloc[0]].label.lower()
    lines = [
        f"Over {counted(count, 'data set')}, with {combiner}, the most accurate way to choose "
        f"{settings['size']} learners was {SELECTORS[best].label}: {chosen[best]:.1%} mean "
        f"{settings['metric'].replace('_', ' ')}. The one learner that was best on validation "
        f"reached {accuracy['best_on_validation']:.1%}."
    ]
    if cheapest not in (None, best) and time[cheapest] > 0:
        lines.append(
            f"The cheapest was {SELECTORS[str(cheapest)].label}: its slowest member took "
            f"{seconds(time[cheapest])} against {seconds(time[best])}, "
            f"{time[best] / time[cheapest]:.1f} times less, and it lost "
            f"{100 * (chosen[best] - chosen[cheapest]):.1f} points."
        )
    if count < 5:
        lines.append("With so few data sets, small gaps between selectors may be chance.")
    return lines


def claims_in_brief(claims: pd.DataFrame) -> str:
    verdicts = claims["verdict"].value_counts()
    return (
        f"Of {counted(len(claims), 'published claim')} tested, {verdicts.get('holds', 0)} hold, "
        f"{verdicts.get('does not hold', 0)} do not "
        f"and {verdicts.get('undecided', 0)} are undecided."
    )


def checkerboard_finding(correlations: pd.DataFrame) -> str:
    full = correlations[~correlations["measure"].str.contains("_mr")]
    best = full.groupby("measure")["r"].mean().nlargest(3)
    listed = ", ".join(f"{SELECTORS[name].label} (mean r = {r:.2f})" for name, r in best.items())
    return f"Among random ensembles, the measures that follow accuracy best are {listed}."


def growth_finding(gains: pd.DataFrame) -> str:
    means = 100 * gains.groupby("criterion", sort=False)["accuracy_gain"].mean()
    listed = ", ".join(f"{gain:+z.1f} by {SELECTORS[name].label}" for name, gain in means.items())
    over = counted(gains["dataset"].nunique(), "data set")
    return f"Over {over}, the points of accuracy gained over random choice were {listed}."


def warnings(tables: Mapping[str, pd.DataFrame]) -> list[str]:
    """What is missing or doubtful, most serious first."""
    lines = []
    for key in (key for key in tables if "skipped" in key):
        scope = {"skipped": "every table", "growth/skipped": "the growth study"}.get(key)
        scope = scope or f"the sweep of {key.removeprefix('skipped_in_sweep_')}"
        lines += [
            f"{row.dataset} is missing from {scope}. {row.reason}"
            for row in tables[key].itertuples()
        ]
    if "processors" in tables:
        kinds = tables["processors"].groupby("dataset")["processor"].agg(list)
        lines += [
            f"{name} was timed on unlike processors ({'; '.join(used)}), "
            "so its times are not comparable."
            for name, used in kinds.items()
            if len(used) > 1
        ]
    if "datasets" in tables:
        doubts = tables["datasets"].dropna(subset="warnings")
        lines += [
            f"{r.dataset}: {text}" for r in doubts.itertuples() for text in r.warnings.split(" | ")
        ]
    return lines
