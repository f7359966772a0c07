"""The manual's figures are those of the tables that are stored in `benchmarks`."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from helpers import ROOT

STUDIES = ROOT / "benchmarks" / "studies"


def shown(page, start):
    """The cells that follow the first in the one row that starts so."""
    lines = (ROOT / "docs" / page).read_text("utf-8").splitlines()
    (row,) = (line for line in lines if line.startswith(f"| {start} |"))
    return [cell.strip() for cell in row.split("|")[2:-1]]


def rounds_to(cell, *values):
    numbers = re.findall(r"-?\d+(?:\.(\d+))?", cell), re.findall(r"-?\d+(?:\.\d+)?", cell)
    pairs = zip(*numbers, values, strict=True)
    return all(
        abs(float(text) - value) <= 0.5001 / 10 ** len(digits) for digits, text, value in pairs
    )


@pytest.mark.parametrize("study", ["checkerboard", "growth"])
def test_the_coverage_papers_claims(study):
    for claim in pd.read_csv(STUDIES / f"{study}_claims.csv").itertuples():
        *_, ours, rule, verdict = shown("results.md", claim.claim)
        assert rounds_to(ours, claim.ours, claim.low, claim.high)
        assert (rule, verdict) == (claim.rule, claim.verdict)


@pytest.mark.parametrize("name", ["sim_best", "sim_prom"])
def test_the_gains_of_growth(name):
    gains = (
        100 * pd.read_csv(STUDIES / "growth_gains.csv").query("criterion == @name")["accuracy_gain"]
    )
    ends = stats.ttest_1samp(gains, 0).confidence_interval()
    assert rounds_to(shown("results.md", f"`{name}`")[1], gains.mean(), *ends)


@pytest.mark.parametrize("rows", [50, 200])
def test_the_rates_of_alarms(rows):
    batches = pd.read_csv(ROOT / "benchmarks/peers/drift.csv").query("rows == @rows")
    rates = batches.groupby(batches["damage"] != "none")[["quintet", "evidently"]].mean()
    assert rounds_to(" ".join(shown("performance.md", rows)), *100 * np.ravel(rates))
