"""A model's errors in each subgroup of some rows, and which of them differ by more than chance."""

import numpy as np
import pandas as pd
import scipy

from quintet.data.columns import row_metadata
from quintet.data.spec import require_column
from quintet.ensemble.estimate import effective_count, wilson
from quintet.ensemble.labelled_predictions import LabelledPredictions
from quintet.model.labelled import LabelledRows

_MOST_SUBGROUPS, _MOST_NUMBERS, _QUANTILES = 30, 12, 4
_LEVEL = 0.05
_COLUMNS = ["subgroup", "measure", "rows", "rate", "low", "high", "others", "p"]


def _ranges(values: pd.Series, written: pd.Series) -> pd.Series:
    """Each number's quarter, named by its ends as the file has them."""
    quarter = pd.qcut(values, _QUANTILES, duplicates="drop", labels=False).fillna(0)
    ends = values.dropna().groupby(quarter).agg(["idxmin", "idxmax"])
    names = {k: f"{written[low]} to {written[high]}" for k, (low, high) in ends.iterrows()}
    return quarter.map(names).mask(values.isna())


def subgroups_of(rows: LabelledRows, by: str) -> pd.Series:
    """Each row's, in the order in which to show them. Letter case makes no difference."""
    written = rows.raw.frame[require_column(by, list(rows.raw.frame), "--by")]
    values = row_metadata.typed_alone(written, rows.raw, rows.reading)
    if values.dtype == float and values.nunique() > _MOST_NUMBERS:
        names = _ranges(values, written)
    else:
        key = values if values.dtype == float else values.astype("str").str.casefold()
        names = written.astype("str").groupby(key).transform("first")
        common = names.value_counts().index[:_MOST_SUBGROUPS]
        names = names.where(names.isin(common) | names.isna(), "(all others)")
    order = (values if values.dtype == float else names).sort_values(kind="stable").index
    names = names.fillna("(empty)")
    return names.astype(pd.CategoricalDtype(names[order].unique())).rename(written.name)


def _rate(wrong: np.ndarray, found: LabelledPredictions, rows: np.ndarray) -> tuple[float, float]:
    """Among some rows, and as how many independent cases those count."""
    weights, wrong = found.counts[rows], wrong[rows]
    rate, cases = float(np.average(wrong, weights=weights)), effective_count(weights)
    if found.groups is not None:
        group = np.unique(found.groups[rows], return_inverse=True)[1]
        variance = (np.bincount(group, weights * (wrong - rate)) ** 2).sum() / weights.sum() ** 2
        by_groups = rate * (1 - rate) / variance if variance > 1e-12 else group.max() + 1
        cases = min(cases, by_groups)
    return rate, cases


def _against_the_rest(
    wrong: np.ndarray, found: LabelledPredictions, inside: np.ndarray, outside: np.ndarray
) -> tuple[float, ...]:
    rate, cases = _rate(wrong, found, inside)
    if not outside.any():
        return rate, *wilson(rate, cases), np.nan, np.nan
    others, more = _rate(wrong, found, outside)
    counts = np.rint([[rate * cases, (1 - rate) * cases], [others * more, (1 - others) * more]])
    return rate, *wilson(rate, cases), others, scipy.stats.fisher_exact(counts.astype(int)).pvalue


def by_subgroup(found: LabelledPredictions, subgroups: pd.Series) -> pd.DataFrame:
    """The `rate` of each `measure` of error, with Wilson's interval, and that of all `others`.

    `p` is of Fisher's exact test, with Holm's correction for all the tests in the table.
    """
    from statsmodels.stats.multitest import multipletests

    labels, among = found.prediction.labels, {"errors": np.ones(len(found.truth), bool)}
    wrong = {"errors": labels != found.truth}
    if found.positive is not None:
        among |= {
            "missed": found.truth == found.positive,
            "false alarms": found.truth != found.positive,
        }
        wrong |= {"missed": labels != found.positive, "false alarms": labels == found.positive}
    rows = []
    for name in subgroups.cat.categories:
        for measure, those in among.items():
            if (inside := those & (subgroups == name).to_numpy()).any():
                own = _against_the_rest(wrong[measure], found, inside, those & ~inside)
                rows.append((name, measure, inside.sum(), *own))
    table = pd.DataFrame(rows, columns=_COLUMNS)
    if (tested := table["p"].notna()).any():
        twice = 2 if len(subgroups.cat.categories) == 2 else 1  # each of two is the other's rest
        distinct = table[tested][: tested.sum() // twice]
        table.loc[tested, "p"] = np.tile(multipletests(distinct["p"], method="holm")[1], twice)
    return table.assign(differs=table["p"] < _LEVEL, column=subgroups.name)
