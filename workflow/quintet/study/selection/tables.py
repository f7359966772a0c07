"""All summary tables of the selection study, from its three basic ones."""

import pandas as pd

from quintet.ensemble.intervals import claims_table
from quintet.ensemble.metrics import METRICS
from quintet.study.selection import summary
from quintet.study.selection.claims import selection_claims
from quintet.study.selection.comparison import comparison
from quintet.study.selection.ranks import friedman_nemenyi
from quintet.study.selection.trends import trends


def left_out(learners: pd.DataFrame) -> pd.DataFrame:
    failed = learners.loc[learners["status"] != "ok", ["dataset", "learner", "status", "reason"]]
    return failed.drop_duplicates(["dataset", "learner"])


def processors(learners: pd.DataFrame) -> pd.DataFrame:
    """A row per data set and processor. A data set with several has incomparable times."""
    return learners.groupby(["dataset", "processor"], sort=False).size().reset_index(name="fits")


def summary_tables(
    ensembles: pd.DataFrame, learners: pd.DataFrame, datasets: pd.DataFrame, metric: str
) -> dict[str, pd.DataFrame]:
    singles, ensembles = summary.baselines(learners, metric), summary.with_merits(ensembles, metric)
    as_in_paper, paper_singles = metric, singles  # its claims and its regularity are of accuracy
    if not METRICS[metric].counts_hits:
        unpooled = learners.drop(columns=["pooled", "pooled_best"], errors="ignore")
        as_in_paper, paper_singles = "accuracy", summary.baselines(unpooled, "accuracy")
    ranks, nemenyi = friedman_nemenyi(ensembles, metric)
    return {
        "baselines": singles,
        "table3_accuracy": summary.accuracy_table(ensembles, singles, metric),
        "table4_time": summary.time_table(ensembles),
        "trends": trends(ensembles, paper_singles, datasets, metric),
        "ranks": ranks,
        "nemenyi": nemenyi,
        "comparison": comparison(ensembles, metric),
        "selection_claims": claims_table(selection_claims(ensembles, paper_singles, as_in_paper)),
        "left_out": left_out(learners),
        "processors": processors(learners),
    }
