"""How good an ensemble is, in the sentences that a study's report and a model's page share."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from quintet.ensemble.metrics import Metric
from quintet.errors import listed

Scores = Mapping[str, Any]  # `value`, `low`, `high` and `commonest`; None or NaN where unknown


def with_interval(metric: Metric, own: Scores) -> str:
    if pd.isna(own["low"]):
        return metric.shown(own["value"])
    low, high = metric.shown(own["low"]), metric.shown(own["high"])
    return f"{metric.shown(own['value'])} (95% interval {low} to {high})"


def loses_to_one_learner(found: Mapping[str, Any]) -> bool:
    return bool((found["gain_high"] or 0) < 0)


def against_one_learner(metric: Metric, found: Mapping[str, Any]) -> str:
    """`found` has the `gain`, with `gain_low` and `gain_high`."""
    if pd.isna(found["gain"]):
        return "This data cannot tell whether the ensemble is better than one learner."
    gain = metric.shown_change(found["gain"]) + (" points" if metric.counts_hits else "")
    if not pd.isna(found["gain_low"]):
        ends = (metric.shown_change(found[end]) for end in ("gain_low", "gain_high"))
        gain += f" (95% interval {' to '.join(ends)})"
    if (found["gain_low"] or 0) > 0:
        return f"The ensemble is better than one learner, by {gain}."
    if loses_to_one_learner(found):
        return f"One learner is better: the ensemble gains {gain}."
    return (
        f"This data cannot tell whether the ensemble is better than one learner: it gains {gain}."
    )


def against_commonest(metric: Metric, own: Scores) -> list[str]:
    """A sentence, unless the whole interval is better than the commonest class."""
    if pd.isna(own["value"]):
        return [f"Its {metric.label} is unknown, since the tested rows lack a class."]
    worst = own["low" if metric.higher_is_better else "high"]
    if metric.sign * (own["value"] - own["commonest"]) < 1e-9:
        how = "no"
    elif not pd.isna(worst) and metric.sign * (worst - own["commonest"]) <= 0:
        how = "not clearly"
    else:
        return []
    return [f"Its {metric.label} is {how} better than the commonest class's."]


def never_answered(metric: Metric, classes: Sequence[str]) -> list[str]:
    """A metric that averages over the rows lets a rare class go."""
    fix = " If rare classes matter, set `metric` to balanced_accuracy or f1." * metric.averages_rows
    return [f"It never answered {listed(classes)}.{fix}"] if classes else []
