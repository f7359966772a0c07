"""Measure a model's errors in each subgroup of some rows, and test which of them differ."""

import numpy as np
import pandas as pd
import scipy

from quintet.data.columns import row_metadata
from quintet.data.spec import require_column
from quintet.ensemble.estimate import effective_count, wilson_interval
from quintet.ensemble.labelled_predictions import LabelledPredictions
from quintet.ensemble.metrics import Metric
from quintet.model.labelled import LabelledRows

# More subgroups show more detail but leave each test fewer rows. These were chosen by judgement.
_MOST_SUBGROUPS, _MOST_NUMBERS, _QUANTILES = 30, 12, 4
_MOST_WEEKS, _MOST_MONTHS = 17, 120
EMPTY = "(empty)"
_ALPHA = 0.05  # the conventional significance level
_COLUMNS = ["subgroup", "measure", "rows", "count", "rate", "low", "high", "others", "p"]


def _quartile_names(values: pd.Series, cells: pd.Series) -> pd.Series:
    """Name each number's quartile by its ends, as the file has them."""
    quarter = pd.qcut(values, _QUANTILES, duplicates="drop", labels=False).fillna(0)
    ends = values.dropna().groupby(quarter).agg(["idxmin", "idxmax"])
    names = {k: f"{cells[low]} to {cells[high]}" for k, (low, high) in ends.iterrows()}
    return quarter.map(names).mask(values.isna())


def _period_names(days: pd.Series) -> pd.Series:
    """Name each date's week, or if those are too many its month, or if those are thin its year."""
    dates = pd.to_datetime(days * 86_400, unit="s")
    span = days.max() - days.min()
    if span < 7 * _MOST_WEEKS:
        return dates.dt.to_period("W").dt.start_time.dt.strftime("the week of %Y-%m-%d")
    return dates.dt.strftime(
        "%Y-%m" if span < 30 * min(_MOST_MONTHS, max(24, len(days) / 20)) else "%Y"
    )


def assign_subgroups(rows: LabelledRows, by: str) -> pd.Series:
    """Assign each row a subgroup, as categories in display order. Letter case is ignored.

    The categories are ordered if they are periods of time.
    """
    cells = rows.raw.frame[require_column(by, list(rows.raw.frame), "--by")]
    values, has_dates = row_metadata.read_single_column(cells, rows.raw, rows.options)
    if has_dates:
        names = _period_names(values)
    elif values.dtype == float and values.nunique() > _MOST_NUMBERS:
        names = _quartile_names(values, cells)
    else:
        key = values if values.dtype == float else values.astype("str").str.casefold()
        names = cells.astype("str").groupby(key).transform("first")
        common = names.value_counts().index[:_MOST_SUBGROUPS]
        names = names.where(names.isin(common) | names.isna(), "(all others)")
    order = (values if values.dtype == float else names).sort_values(kind="stable").index
    names = names.fillna(EMPTY)
    return names.astype(pd.CategoricalDtype(names[order].unique(), has_dates)).rename(cells.name)


def _error_rate(
    wrong: np.ndarray, labelled: LabelledPredictions, rows: np.ndarray
) -> tuple[float, float]:
    """Compute the error rate of some rows, and how many independent cases they count as."""
    weights, wrong = labelled.counts[rows], wrong[rows]
    rate, cases = float(np.average(wrong, weights=weights)), effective_count(weights)
    if labelled.groups is not None:
        group = np.unique(labelled.groups[rows], return_inverse=True)[1]
        variance = (np.bincount(group, weights * (wrong - rate)) ** 2).sum() / weights.sum() ** 2
        by_groups = rate * (1 - rate) / variance if variance > 1e-12 else group.max() + 1
        cases = min(cases, by_groups)
    return rate, cases


def _compare_with_rest(
    wrong: np.ndarray, labelled: LabelledPredictions, inside: np.ndarray, outside: np.ndarray
) -> tuple[float, ...]:
    rate, cases = _error_rate(wrong, labelled, inside)
    if not outside.any():
        return rate, *wilson_interval(rate, cases), np.nan, np.nan
    rest, rest_cases = _error_rate(wrong, labelled, outside)
    counts = np.rint(
        [[rate * cases, (1 - rate) * cases], [rest * rest_cases, (1 - rest) * rest_cases]]
    )
    return (
        rate,
        *wilson_interval(rate, cases),
        rest,
        scipy.stats.fisher_exact(counts.astype(int)).pvalue,
    )


def _scores(
    labelled: LabelledPredictions, subgroups: pd.Series, metric: Metric
) -> dict[str, float]:
    parts = {name: labelled.part((subgroups == name).to_numpy()) for name in subgroups.unique()}
    return {name: metric(p.truth, p.prediction, p.positive, p.weights) for name, p in parts.items()}


def errors_by_subgroup(
    labelled: LabelledPredictions, subgroups: pd.Series, metric: Metric
) -> pd.DataFrame:
    """Tabulate each `measure` of error by subgroup, beside that of all `others`.

    A `rate` has Wilson's interval. `p` is of Fisher's exact test, with Holm's correction for all
    the tests in the table. `score` is the subgroup's `metric`.
    """
    from statsmodels.stats.multitest import multipletests

    labels = labelled.prediction.labels
    eligible = {"errors": np.ones(len(labelled.truth), bool)}
    wrong = {"errors": labels != labelled.truth}
    if labelled.positive is not None:
        eligible |= {
            "missed": labelled.truth == labelled.positive,
            "false alarms": labelled.truth != labelled.positive,
        }
        wrong |= {
            "missed": labels != labelled.positive,
            "false alarms": labels == labelled.positive,
        }
    rows = []
    for name in subgroups.cat.categories:
        for measure, mask in eligible.items():
            if (inside := mask & (subgroups == name).to_numpy()).any():
                result = _compare_with_rest(wrong[measure], labelled, inside, mask & ~inside)
                rows.append((name, measure, inside.sum(), wrong[measure][inside].sum(), *result))
    table = pd.DataFrame(rows, columns=_COLUMNS)
    if (has_p := table["p"].notna()).any():
        copies = 2 if len(subgroups.cat.categories) == 2 else 1  # each of two is the other's rest
        distinct = table[has_p][: has_p.sum() // copies]
        table.loc[has_p, "p"] = np.tile(multipletests(distinct["p"], method="holm")[1], copies)
    table["score"] = table["subgroup"].map(_scores(labelled, subgroups, metric))
    about = {"column": subgroups.name, "is_period": subgroups.cat.ordered}
    return table.assign(differs=table["p"] < _ALPHA, **about)
