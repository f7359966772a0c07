"""Test the selection paper's claims, with the data set as the unit."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from quintet.ensemble.intervals import Claim, bootstrap_means, judge, mean_interval, ratio_of_means
from quintet.home import HOME
from quintet.study.selection.summary import by_case, by_dataset
from quintet.study.selection.trends import regularity, shared_members

PUBLISHED = HOME / "resources" / "published"
CROSSING_ACCURACY = 0.7  # the SBC accuracy at which the paper's times of DF and Accuracy cross
STRONG_AGREEMENT = 0.7  # a Spearman correlation, chosen by judgement
_POINTS = "difference in mean accuracy, points"


def _rank_agreement_claim(topic: str, ours: pd.DataFrame, published: pd.Series) -> Claim:
    reference = published.rank().to_numpy()

    def spearman(means: np.ndarray) -> np.ndarray:
        ranks = pd.DataFrame(means.round(12)).rank(axis=1).to_numpy()
        return np.array([np.corrcoef(row, reference)[0, 1] for row in ranks])

    estimate = bootstrap_means(ours[published.index], spearman)
    claim = "The measures come in the published order"
    return judge(topic, claim, "Spearman correlation with it", "1", estimate, STRONG_AGREEMENT)


def _accuracy_order_claims(accuracy: pd.DataFrame, table3: pd.DataFrame) -> Iterator[Claim]:
    for combiner in table3.columns.intersection(accuracy.columns.unique("combiner")):
        ours, topic = accuracy[combiner], f"accuracy, {combiner}"
        published = table3[combiner].filter(ours.columns).sort_values(ascending=False)
        if len(published) > 2:
            yield _rank_agreement_claim(topic, ours, published)
        # H and DM always pick the same ensemble, so their published gap is only tie-breaking.
        for a, b in pairwise(published.index):
            if {a, b} != {"h", "dm"}:
                gap = f"{published[a] - published[b]:.2f}"
                yield judge(topic, f"{a} beats {b}", _POINTS, gap, mean_interval(ours[a] - ours[b]))


def _time_order_claims(seconds: pd.DataFrame) -> Iterator[Claim]:
    if {"comp_df", "comp_cod"} <= set(seconds):  # the paper has one figure for both
        seconds = seconds.assign(composite=seconds[["comp_df", "comp_cod"]].mean(axis=1))
    table4 = pd.read_csv(PUBLISHED / "table4.csv", index_col=0)["mean"]
    published = table4.filter(seconds.columns).sort_values(ascending=False)
    if len(published) > 2:
        yield _rank_agreement_claim("time", seconds, published)
    for a, b in [*pairwise(published.index), ("accuracy", "cod")]:
        if {a, b} <= set(seconds):
            ours, ratio = ratio_of_means(seconds[a], seconds[b]), published[a] / published[b]
            yield judge(
                "time", f"{a} is slower than {b}", "ratio of mean times", f"{ratio:.2f}", ours, 1
            )


def _stacking_claims(accuracy: pd.DataFrame, table3: pd.DataFrame) -> Iterator[Claim]:
    combiners = table3.columns.intersection(accuracy.columns.unique("combiner"))
    for stack in combiners.drop("vote") if "vote" in combiners else []:
        gaps = accuracy["vote"] - accuracy[stack]
        published = (table3["vote"] - table3[stack]).filter(gaps.columns)
        for name, columns in (
            ("the accuracy selector", ["accuracy"]),
            ("all selectors", published.index),
        ):
            if len(columns) and set(columns) <= set(gaps):
                # The paper's text favours voting; over all selectors its Table 3 favours stacking.
                sign = 1 if published[columns].mean() > 0 else -1
                winner, loser = ("vote", stack)[::sign]
                yield judge(
                    "voting against stacking",
                    f"{winner} beats {loser}, for {name}",
                    _POINTS,
                    f"{sign * published[columns].mean():.2f}",
                    mean_interval(sign * gaps[columns].mean(axis=1)),
                )


def _regularity_claims(seconds: pd.DataFrame, sbc: pd.Series) -> Iterator[Claim]:
    regular = sbc.groupby("dataset").mean()[seconds.index] >= CROSSING_ACCURACY
    for rows, side, slower in ((~regular, "Below", True), (regular, "From", False)):
        speed = "slower" if slower else "faster"
        if rows.any():
            yield judge(
                "regularity",
                f"{side} {CROSSING_ACCURACY:.0%} SBC accuracy, df is {speed} than accuracy",
                "ratio of mean times",
                "above 1" if slower else "below 1",
                ratio_of_means(seconds.loc[rows, "df"], seconds.loc[rows, "accuracy"]),
                1,
                slower,
            )


def _shared_members_claim(votes: pd.DataFrame, metric: str) -> Claim:
    """Test the slope through the data sets' means. Like the paper, leave out full overlap."""
    shared, size = shared_members(votes), votes["members"].iloc[0].count(";") + 1
    accuracy = 100 * by_case(votes, "selector", metric)[["accuracy", "df"]].mean(axis=1)
    means = pd.DataFrame({"x": shared, "y": accuracy})[shared < size].groupby("dataset").mean()
    moments = means.assign(xy=means["x"] * means["y"], xx=means["x"] ** 2)
    if moments.empty:
        moments = pd.DataFrame(np.nan, [0], moments.columns)
    slope = bootstrap_means(
        moments, lambda m: (m[:, 2] - m[:, 0] * m[:, 1]) / (m[:, 3] - m[:, 0] ** 2)
    )
    claim = "Accuracy falls as the accuracy and df ensembles share more members"
    return judge("members in common", claim, "points per shared member", "below 0", slope, 0, False)


def selection_claims(ensembles: pd.DataFrame, singles: pd.DataFrame, metric: str) -> list[Claim]:
    """Test the claims that the study's selectors and combiners allow to be tested."""
    table3 = pd.read_csv(PUBLISHED / "table3.csv", index_col=0)
    accuracy = 100 * by_dataset(ensembles, ["combiner", "selector"], metric)
    claims = [*_accuracy_order_claims(accuracy, table3), *_stacking_claims(accuracy, table3)]
    votes = ensembles[ensembles["combiner"] == "vote"]
    both = {"accuracy", "df"} <= set(votes["selector"])
    if votes["seconds"].notna().any():
        seconds = by_dataset(votes, "selector", "seconds")
        claims += _time_order_claims(seconds)
        claims += _regularity_claims(seconds, regularity(singles)) if both else []
    if both:
        claims.append(
            _shared_members_claim(votes[votes["selector"].isin(["accuracy", "df"])], metric)
        )
    return claims
