"""All summary tables of the selection study, from its three basic ones."""

import pandas as pd

from quintet.analysis import summary
from quintet.analysis.claims import selection_claims
from quintet.analysis.comparison import comparison
from quintet.analysis.intervals import claims_table
from quintet.analysis.ranks import friedman_nemenyi
from quintet.analysis.trends import trends


def left_out(learners: pd.DataFrame) -> pd.DataFrame:
    failed = learners.loc[learners["status"] != "ok", ["dataset", "learner", "status", "reason"]]
    return failed.drop_duplicates(["dataset", "learner"])


def processors(learners: pd.DataFrame) -> pd.DataFrame:
    """A row per data set and processor. A data set with several has incomparable times."""
    return learners.groupby(["dataset", "processor"], sort=False).size().reset_index(name="fits")


def summary_tables(
    ensembles: pd.DataFrame, learners: pd.DataFrame, datasets: pd.DataFrame, metric: str
) -> dict[str, pd.DataFrame]:
    singles = summary.baselines(learners, metric)
    ranks, nemenyi = friedman_nemenyi(ensembles, metric)
    return {
        "baselines": singles,
        "table3_accuracy": summary.accuracy_table(ensembles, singles, metric),
        "table4_time": summary.time_table(ensembles),
        "trends": trends(ensembles, singles, datasets, metric),
        "ranks": ranks,
        "nemenyi": nemenyi,
        "comparison": comparison(ensembles, metric),
        "selection_claims": claims_table(selection_claims(ensembles, singles, metric)),
        "left_out": left_out(learners),
        "processors": processors(learners),
    }
