"""Test the coverage paper's claims. On the checkerboard the unit is the ensemble, on one board."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from quintet.ensemble.estimate import Interval, wilson_interval
from quintet.ensemble.intervals import FEWEST_UNITS, Claim, judge, judge_between, mean_interval
from quintet.ensemble.measures.registry import MEASURES
from quintet.ensemble.measures.tally import ROW_SETS
from quintet.study.coverage.checkerboard import measure_column
from quintet.study.coverage.statistics import (
    CONVERGED_PAST,
    LITERATURE,
    PROPOSED,
    REDUCIBLE,
    orient_scores,
)

RELATED_CORRELATION = 0.6  # the correlation at which the paper calls a measure related to accuracy
NEGLIGIBLE = 0.01  # our reading, by judgement, of the paper's "very similar"
COP_RANGE = (0.6, 0.8)  # the paper's range for CoP's correlation with accuracy
LEADERS = ("df", "difficulty")
PAIRWISE = [name for name in LITERATURE if MEASURES[name].pairwise]
NON_PAIRWISE = [name for name in LITERATURE if name not in PAIRWISE]
_TOPIC = "checkerboard"
Correlations = dict[str, np.ndarray]  # with accuracy, by measure: (1 + resamples, sizes)
_RESAMPLES = 200  # chosen by judgement: more would steady the intervals and take longer


def _correlation_samples(scores: pd.DataFrame, names: list[str]) -> np.ndarray:
    """Correlate each measure with accuracy, in the real sample and then in each resample.

    The shape is (1 + resamples, sizes, names). A measure that does not vary counts as 0.
    """
    rng, per_size = np.random.default_rng(0), []
    for _, group in scores.groupby("size"):
        values = group[["accuracy", *names]].to_numpy()
        samples = [
            np.arange(len(values)),
            *rng.integers(len(values), size=(_RESAMPLES, len(values))),
        ]
        with np.errstate(invalid="ignore", divide="ignore"):
            per_size.append([np.corrcoef(values[rows].T)[0, 1:] for rows in samples])
    return np.nan_to_num(np.swapaxes(per_size, 0, 1))


def _bootstrap_interval(values: np.ndarray, scores: pd.DataFrame) -> Interval:
    """Make an interval from `values`: the real sample's value, followed by the resamples'."""
    low, high = np.percentile(values[1:], [2.5, 97.5])
    return Interval(values[0], low, high, len(scores))


def _correlation_claims(scores: pd.DataFrame, correlations: Correlations) -> Iterator[Claim]:
    """Test the claims of sections 6.1 and 6.2, on which measures follow accuracy.

    The paper ranks the measures of the literature and its own apart.
    """
    mean = {name: samples.mean(axis=1) for name, samples in correlations.items()}
    sizes = np.unique(scores["size"])

    def claim(
        text: str, statistic: str, values: np.ndarray, threshold: float = 0, above: bool = True
    ) -> Claim:
        published = f"{'above' if above else 'below'} {threshold:g}"
        estimate = _bootstrap_interval(values, scores)
        return judge(_TOPIC, text, statistic, published, estimate, threshold, above)

    rivals = np.max([mean[name] for name in LITERATURE if name not in LEADERS], axis=0)
    for name in LEADERS:
        text = f"{name} is one of the two known measures that follow accuracy best"
        yield claim(text, "mean r over sizes, less that of the best other", mean[name] - rivals)
    for better, worse in pairwise(PROPOSED):
        text = f"{better} follows accuracy better than {worse}"
        yield claim(text, "difference in mean r over sizes", mean[better] - mean[worse])
    for end, values in (
        ("lowest", correlations["cop"].min(axis=1)),
        ("highest", correlations["cop"].max(axis=1)),
    ):
        text = f"cop's correlation with accuracy stays in its range: the {end}"
        yield judge_between(
            _TOPIC, text, f"{end} r at any size", _bootstrap_interval(values, scores), *COP_RANGE
        )
    if (middle := (sizes >= 13) & (sizes <= 201)).any():
        text = "sim_best follows accuracy at most sizes from 13 to 201"
        statistic = "median r over those sizes"
        yield claim(
            text,
            statistic,
            np.median(correlations["sim_best"][:, middle], axis=1),
            RELATED_CORRELATION,
        )
    text = "sim_prom's correlation with accuracy is negative"
    yield claim(text, "highest r at any size", correlations["sim_prom"].max(axis=1), above=False)


def _row_set_claims(scores: pd.DataFrame, correlations: Correlations) -> Iterator[Claim]:
    """Test Figure 14's claims on which row set correlates most strongly, by measure and size."""
    claims = {
        "MR or MRP gives the strongest correlation with accuracy": (LITERATURE, ("mr", "mrp")),
        "For non-pairwise measures, MR or MRP gives it": (NON_PAIRWISE, ("mr", "mrp")),
        "For pairwise measures, all rows or MRP give it": (PAIRWISE, ("full", "mrp")),
    }
    for text, (names, row_sets) in claims.items():
        strength = np.abs(
            [[correlations[measure_column(name, rows)] for name in names] for rows in ROW_SETS]
        ).round(9)
        best = strength == strength.max(axis=0)
        wins = (best & (best.sum(axis=0) == 1)).sum(axis=(1, 3))  # ties count for none
        share = wins[np.isin(ROW_SETS, row_sets)].sum(axis=0) / wins.sum(axis=0).clip(1)
        statistic = "share of the measures and sizes"
        yield judge(_TOPIC, text, statistic, "most", _bootstrap_interval(share, scores), 0.5)


def checkerboard_claims(raw_scores: pd.DataFrame) -> list[Claim]:
    scores = orient_scores(raw_scores)
    names = [*REDUCIBLE, *PROPOSED]
    correlations = dict(
        zip(names, np.moveaxis(_correlation_samples(scores, names), 2, 0), strict=True)
    )
    claims = [*_correlation_claims(scores, correlations), *_row_set_claims(scores, correlations)]
    gaps = [(scores[name] - scores[measure_column(name, "mr")]).abs() for name in LITERATURE]
    gap, large = pd.concat(gaps, axis=1).mean(axis=1), scores["size"] > CONVERGED_PAST
    for rows, text, above in (
        (~large, f"The reduced matrix matters up to {CONVERGED_PAST} members", True),
        (large, f"The reduced matrix stops mattering past {CONVERGED_PAST} members", False),
    ):
        if rows.any():
            statistic = "mean absolute change of a measure from all rows to MR"
            published = "visible" if above else "very similar"
            estimate = mean_interval(gap[rows])
            claims.append(judge(_TOPIC, text, statistic, published, estimate, NEGLIGIBLE, above))
    return claims


def growth_claims(gains: pd.DataFrame) -> list[Claim]:
    """Test on what share of the data sets each criterion beats random choice. A tie is a loss."""
    claims = []
    for criterion, rows in gains.groupby("criterion", sort=False):
        share, count = (rows["accuracy_gain"].round(12) > 0).mean(), len(rows)
        bounds = wilson_interval(share, count) if count >= FEWEST_UNITS else (np.nan, np.nan)
        text = f"Selection by {criterion} beats random choice on most data sets"
        estimate = Interval(share, *bounds, count)
        claims.append(judge("growth", text, "share of the data sets", "most", estimate, 0.5))
    return claims
