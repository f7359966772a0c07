"""The coverage paper's claims. In the checkerboard study the unit is the ensemble, on one board."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from quintet.ensemble.estimate import Interval, wilson
from quintet.ensemble.intervals import FEWEST_UNITS, Claim, judge, judge_between, mean_interval
from quintet.ensemble.measures.registry import MEASURES
from quintet.ensemble.measures.tally import ROW_SETS
from quintet.study.coverage.checkerboard import column
from quintet.study.coverage.statistics import (
    CONVERGED_PAST,
    LITERATURE,
    PROPOSED,
    REDUCIBLE,
    oriented,
)

FOLLOWS = 0.6  # the correlation at which the paper calls a measure related to accuracy
NEGLIGIBLE = 0.01
COP_RANGE = (0.6, 0.8)
LEADERS = ("df", "difficulty")
PAIRWISE = [name for name in LITERATURE if MEASURES[name].pairwise]
NON_PAIRWISE = [name for name in LITERATURE if name not in PAIRWISE]
_TOPIC = "checkerboard"
Correlations = dict[str, np.ndarray]  # with accuracy, by measure: (1 + resamples, sizes)
_RESAMPLES = 200


def _correlation_samples(scores: pd.DataFrame, names: list[str]) -> np.ndarray:
    """Correlations with accuracy, (1 + resamples, sizes, names); the first is the real sample.

    A measure that does not vary follows nothing, and counts as 0.
    """
    draw, per_size = np.random.default_rng(0), []
    for _, group in scores.groupby("size"):
        values = group[["accuracy", *names]].to_numpy()
        picks = [
            np.arange(len(values)),
            *draw.integers(len(values), size=(_RESAMPLES, len(values))),
        ]
        with np.errstate(invalid="ignore", divide="ignore"):
            per_size.append([np.corrcoef(values[rows].T)[0, 1:] for rows in picks])
    return np.nan_to_num(np.swapaxes(per_size, 0, 1))


def _estimate(values: np.ndarray, scores: pd.DataFrame) -> Interval:
    """From the real sample's value, followed by the resamples'."""
    low, high = np.percentile(values[1:], [2.5, 97.5])
    return Interval(values[0], low, high, len(scores))


def _following(scores: pd.DataFrame, r: Correlations) -> Iterator[Claim]:
    """Sections 6.1 and 6.2. The paper ranks the measures of the literature and its own apart."""
    mean, sizes = {name: own.mean(axis=1) for name, own in r.items()}, np.unique(scores["size"])

    def claim(
        text: str, statistic: str, values: np.ndarray, bar: float = 0, above: bool = True
    ) -> Claim:
        published = f"{'above' if above else 'below'} {bar:g}"
        return judge(_TOPIC, text, statistic, published, _estimate(values, scores), bar, above)

    rivals = np.max([mean[name] for name in LITERATURE if name not in LEADERS], axis=0)
    for name in LEADERS:
        text = f"{name} is one of the two known measures that follow accuracy best"
        yield claim(text, "mean r over sizes, less that of the best other", mean[name] - rivals)
    for better, worse in pairwise(PROPOSED):
        text = f"{better} follows accuracy better than {worse}"
        yield claim(text, "difference in mean r over sizes", mean[better] - mean[worse])
    for end, values in (("lowest", r["cop"].min(axis=1)), ("highest", r["cop"].max(axis=1))):
        text = f"cop's correlation with accuracy stays in its range: the {end}"
        yield judge_between(
            _TOPIC, text, f"{end} r at any size", _estimate(values, scores), *COP_RANGE
        )
    if (middle := (sizes >= 13) & (sizes <= 201)).any():
        text, statistic = (
            "sim_best follows accuracy at most sizes from 13 to 201",
            "median r over those sizes",
        )
        yield claim(text, statistic, np.median(r["sim_best"][:, middle], axis=1), FOLLOWS)
    text = "sim_prom's correlation with accuracy is negative"
    yield claim(text, "highest r at any size", r["sim_prom"].max(axis=1), above=False)


def _best_rows(scores: pd.DataFrame, r: Correlations) -> Iterator[Claim]:
    """Figure 14 counts, by measure and size, which rows give the strongest correlation."""
    claims = {
        "MR or MRP gives the strongest correlation with accuracy": (LITERATURE, ("mr", "mrp")),
        "For non-pairwise measures, MR or MRP gives it": (NON_PAIRWISE, ("mr", "mrp")),
        "For pairwise measures, all rows or MRP give it": (PAIRWISE, ("full", "mrp")),
    }
    for text, (names, wanted) in claims.items():
        strength = np.abs([[r[column(name, rows)] for name in names] for rows in ROW_SETS]).round(9)
        best = strength == strength.max(axis=0)
        wins = (best & (best.sum(axis=0) == 1)).sum(axis=(1, 3))  # ties count for none
        share = wins[np.isin(ROW_SETS, wanted)].sum(axis=0) / wins.sum(axis=0).clip(1)
        statistic = "share of the measures and sizes"
        yield judge(_TOPIC, text, statistic, "most", _estimate(share, scores), 0.5)


def checkerboard_claims(raw: pd.DataFrame) -> list[Claim]:
    scores = oriented(raw)
    names = [*REDUCIBLE, *PROPOSED]
    r = dict(zip(names, np.moveaxis(_correlation_samples(scores, names), 2, 0), strict=True))
    claims = [*_following(scores, r), *_best_rows(scores, r)]
    gaps = [(scores[name] - scores[column(name, "mr")]).abs() for name in LITERATURE]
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
    """The paper counts data sets. A tie counts against it."""
    claims = []
    for criterion, rows in gains.groupby("criterion", sort=False):
        share, count = (rows["accuracy_gain"].round(12) > 0).mean(), len(rows)
        ends = wilson(share, count) if count >= FEWEST_UNITS else (np.nan, np.nan)
        text = f"Selection by {criterion} beats random choice on most data sets"
        claims.append(
            judge(
                "growth", text, "share of the data sets", "most", Interval(share, *ends, count), 0.5
            )
        )
    return claims
