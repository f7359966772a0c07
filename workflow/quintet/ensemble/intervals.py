"""Compute confidence intervals over independent units, and judge published claims by them."""

from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np
import pandas as pd
import scipy

from quintet.ensemble.estimate import Interval

# Both were chosen by judgement.
FEWEST_UNITS = 5  # with fewer, no interval is given and every claim is undecided
_RESAMPLES = 2000  # more give steadier percentiles but take longer


def mean_interval(values: pd.Series | np.ndarray) -> Interval:
    """Compute Student's t interval for a mean."""
    sample = np.asarray(values, float)
    mean = float(sample.mean()) if len(sample) else np.nan
    if len(sample) < FEWEST_UNITS:
        return Interval(mean, np.nan, np.nan, len(sample))
    margin = scipy.stats.t.ppf(0.975, len(sample) - 1) * scipy.stats.sem(sample)
    return Interval(mean, mean - margin, mean + margin, len(sample))


def bootstrap_means(table: pd.DataFrame, statistic: Callable[[np.ndarray], np.ndarray]) -> Interval:
    """Bootstrap a percentile interval for a function of column means, by resampling rows.

    `statistic` takes means of shape (samples, columns) and gives a value per sample.
    """
    values, units = table.to_numpy(float), len(table)
    with np.errstate(invalid="ignore", divide="ignore"):
        value = float(statistic(values.mean(axis=0)[None])[0])
        if units < FEWEST_UNITS:
            return Interval(value, np.nan, np.nan, units)
        counts = np.random.default_rng(0).multinomial(units, np.full(units, 1 / units), _RESAMPLES)
        low, high = np.percentile(statistic(counts @ values / units), [2.5, 97.5])
    return Interval(value, low, high, units)


def ratio_of_means(top: pd.Series, bottom: pd.Series) -> Interval:
    return bootstrap_means(
        pd.concat([top, bottom], axis=1), lambda means: means[:, 0] / means[:, 1]
    )


@dataclass(frozen=True)
class Claim:
    """A row of the claims table. It holds if the interval lies on the `rule`'s side."""

    topic: str
    claim: str
    statistic: str
    published: str
    ours: float
    low: float
    high: float
    units: int
    rule: str
    verdict: str


def judge(
    topic: str,
    claim: str,
    statistic: str,
    published: str,
    estimate: Interval,
    bar: float = 0,
    above: bool = True,
) -> Claim:
    over, under = estimate.low > bar, estimate.high < bar
    holds, fails = (over, under) if above else (under, over)
    verdict = "holds" if holds else "does not hold" if fails else "undecided"
    rule = f"{'above' if above else 'below'} {bar:g}"
    figures = estimate.value, estimate.low, estimate.high, estimate.units
    return Claim(topic, claim, statistic, published, *figures, rule, verdict)


def judge_between(
    topic: str, claim: str, statistic: str, estimate: Interval, least: float, most: float
) -> Claim:
    holds = least < estimate.low and estimate.high < most
    fails = estimate.high < least or estimate.low > most
    verdict = "holds" if holds else "does not hold" if fails else "undecided"
    rule = f"{least:g} to {most:g}"
    figures = estimate.value, estimate.low, estimate.high, estimate.units
    return Claim(topic, claim, statistic, rule, *figures, rule, verdict)


def claims_table(claims: list[Claim]) -> pd.DataFrame:
    return pd.DataFrame(claims, columns=[field.name for field in fields(Claim)])
