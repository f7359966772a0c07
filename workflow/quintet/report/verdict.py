"""Say how good an ensemble is, in the sentences that a study's report and a model's page share."""

from collections.abc import Sequence

import pandas as pd

from quintet.ensemble.metrics import Metric
from quintet.errors import quoted_list
from quintet.model.card import Estimate


def with_interval(metric: Metric, estimate: Estimate) -> str:
    if pd.isna(estimate.low):
        return metric.shown(estimate.value)
    low, high = metric.shown(estimate.low), metric.shown(estimate.high)
    return f"{metric.shown(estimate.value)} (95% interval {low} to {high})"


def against_one_learner(metric: Metric, gain: Estimate) -> str:
    if pd.isna(gain.value):
        return "This data cannot tell whether the ensemble is better than one learner."
    text = metric.format_change(gain.value) + (" points" if metric.counts_hits else "")
    if not pd.isna(gain.low):
        text += (
            f" (95% interval {metric.format_change(gain.low)} to {metric.format_change(gain.high)})"
        )
    if gain.low > 0:
        return f"The ensemble is better than one learner, by {text}."
    if gain.high < 0:
        return f"One learner is better: the ensemble gains {text}."
    return (
        f"This data cannot tell whether the ensemble is better than one learner: it gains {text}."
    )


def against_baseline(metric: Metric, estimate: Estimate) -> list[str]:
    """Warn in a sentence, unless the paired interval shows a lead over the best constant answer."""
    if pd.isna(estimate.value):
        return [f"Its {metric.label} is unknown, since the tested rows lack a class."]
    if metric.sign * (estimate.value - estimate.commonest) < 1e-9:
        degree = "no"
    elif estimate.lead_low <= 0:
        degree = "not clearly"
    else:
        return []
    return [f"Its {metric.label} is {degree} better than that of the best constant answer."]


def never_answered(metric: Metric, classes: Sequence[str], by_rule: bool = False) -> list[str]:
    """Name the classes never answered. Unless a rule does, a mean over rows lets one go."""
    fix = " If rare classes matter, set `metric` to balanced_accuracy or f1."
    fix *= metric.averages_rows and not by_rule
    return [f"It never answered {quoted_list(classes)}.{fix}"] if classes else []
