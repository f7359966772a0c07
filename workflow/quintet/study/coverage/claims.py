"""The coverage paper's claims. In the checkerboard study the unit is the ensemble, on one board."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from quintet.ensemble.estimate import Estimate
from quintet.ensemble.intervals import Claim, judge, mean_interval
from quintet.study.coverage.checkerboard import column
from quintet.study.coverage.statistics import CONVERGED_PAST, LITERATURE, PROPOSED, oriented

FOLLOWS = 0.6  # the correlation at which the paper calls a measure related to accuracy
NEGLIGIBLE = 0.01
LEADERS = ("df", "difficulty", "cop")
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


def _following(scores: pd.DataFrame) -> Iterator[Claim]:
    names = [*LITERATURE, *PROPOSED]
    samples, sizes = _correlation_samples(scores, names), np.unique(scores["size"])
    r = dict(zip(names, np.moveaxis(samples, 2, 0), strict=True))

    def claim(
        text: str, statistic: str, published: str, values: np.ndarray, bar: float, above: bool
    ) -> Claim:
        low, high = np.percentile(values[1:], [2.5, 97.5])
        estimate = Estimate(values[0], low, high, len(scores))
        return judge("checkerboard", text, statistic, published, estimate, bar, above)

    rivals = np.max([r[name].mean(axis=1) for name in names if name not in LEADERS], axis=0)
    for name in LEADERS:
        statistic = "mean r over sizes, less that of the best measure but df, difficulty and cop"
        lead = r[name].mean(axis=1) - rivals
        yield claim(
            f"{name} is among the three that follow accuracy best",
            statistic,
            "above 0",
            lead,
            0,
            True,
        )
    if (middle := (sizes >= 13) & (sizes <= 201)).any():
        text, statistic = (
            "sim_best follows accuracy from 13 members on",
            "median r over T = 13 to 201",
        )
        yield claim(
            text, statistic, "above 0.6", np.median(r["sim_best"][:, middle], axis=1), FOLLOWS, True
        )
    text, statistic = "sim_prom does not follow accuracy", "highest r at any size"
    yield claim(text, statistic, "negative", r["sim_prom"].max(axis=1), FOLLOWS, False)


def checkerboard_claims(raw: pd.DataFrame) -> list[Claim]:
    scores = oriented(raw)
    claims = list(_following(scores))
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
            claims.append(
                judge("checkerboard", text, statistic, published, estimate, NEGLIGIBLE, above)
            )
    return claims


def growth_claims(gains: pd.DataFrame) -> list[Claim]:
    return [
        judge(
            "growth",
            f"Selection by {criterion} beats random choice",
            "difference in mean accuracy, points",
            "on most data sets",
            mean_interval(100 * rows["accuracy_gain"]),
        )
        for criterion, rows in gains.groupby("criterion", sort=False)
    ]
