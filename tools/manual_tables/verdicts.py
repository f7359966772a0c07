"""The table of the verdicts' error rates, from `benchmarks/tables/verdicts.csv`."""

import pandas as pd

from .markup import table
from .stored import read

_VERDICTS = {
    "moved": "`check`: the input has moved",
    "refused": "`predict` refuses a batch",
    "worse": "`evaluate`: worse than the card",
    "worse by f1": "The same, by F1",
    "decline": "It gets worse over time",
    "subgroup": "A subgroup differs",
    "seen": "Rows were in training",
    "better": "`compare`: one is better",
    "unfair": "`compare` withholds its verdict",
    "baseline": "Better than the baseline",
    "ensemble": "Better than one learner",
    "latest": "Worse on the latest rows",
    "settles": "A column settles rows",
    "carries": "A column carries the gain",
    "group": "An id is the group",
    "top": "`--top` flags too many",
    "interval of accuracy": "The card's accuracy misses",
    "interval of log_loss": "Its log loss misses",
    "interval of roc_auc": "Its ROC AUC misses",
    "lead": "A study's lead is real",
}
_FEWEST_TRIALS = 20  # a cell with fewer counts in the mean, but is too noisy to be called the worst


def _mean_and_worst(cells: pd.DataFrame, highest: bool) -> list[str]:
    if cells.empty:
        return ["", ""]
    rates = (cells["fired"] / cells["tried"])[cells["tried"] >= _FEWEST_TRIALS]
    worst = cells.loc[rates.idxmax() if highest else rates.idxmin()]
    name = worst["cell"].replace("a class of ", "")
    where = f" ({name})" if not highest and rates.min() < 0.9 else ""
    mean = cells["fired"].sum() / cells["tried"].sum()
    return [f"{mean:.1%}", f"{worst['fired'] / worst['tried']:.0%}{where}"]


def verdict_rates() -> str:
    cells, rows = read("verdicts"), []
    for verdict, words in _VERDICTS.items():
        of_verdict = cells[cells["verdict"] == verdict]
        false_alarms = _mean_and_worst(of_verdict.query("not should"), highest=True)
        found = _mean_and_worst(of_verdict.query("should and is_large"), highest=False)
        rows.append([words, *false_alarms, *found])
    return table(["Verdict", "False alarms", "Worst cell", "Found", "Worst cell"], rows)
