"""Look over a typed table for what would mislead a model, or give its rows away."""

from dataclasses import replace
from typing import Any

import pandas as pd

from quintet.data.checks import column_checks, giveaways, leaks, privacy
from quintet.data.columns import forms
from quintet.data.dataset import Dataset
from quintet.data.spec import Reading
from quintet.errors import listed


def _codes(column: pd.Series) -> pd.Series:
    """Each row's rank among the values. A gap is a value of its own, and comes first."""
    codes, gaps = pd.factorize(column, sort=True)[0], column.isna().to_numpy()
    codes[gaps] = -1 - pd.RangeIndex(gaps.sum())
    return pd.Series(codes + gaps.sum(), name=column.name, dtype="int32")


def screen(
    dataset: Dataset, ignored: pd.DataFrame, reading: Reading
) -> tuple[Dataset, dict[str, Any]]:
    """The data set with its free texts marked, and the group and the time that it seems to have.

    Of the findings, `warnings` has all as sentences. `giveaways` and `leaks` have some of those
    again, by column and by the setting that would answer them.
    """
    table, labels = dataset.features.copy(deep=False), dataset.codes
    if texts := privacy.free_texts(table, reading.text, reading.categorical):
        table.attrs["texts"] = texts
    features = privacy.anonymised(table)
    identifiers = [name for name in table if name not in features]
    if table.shape[1] == table.select_dtypes("category").shape[1]:  # then all may be such
        identifiers = privacy.identifiers(table)
    unused = {name: forms.as_categories(column) for name, column in ignored.items()}
    suspected = leaks.suspected(table, unused, labels)
    if reading.group or dataset.group is not None or suspected.group in reading.categorical:
        suspected = suspected._replace(group=None, is_id=False)
    group = str(suspected.group) if suspected.is_id else None
    time = suspected.time if dataset.time is None else None
    dataset = replace(
        dataset,
        features=table,
        likely_group=_codes(unused.get(group, table.get(group))) if group else None,
        likely_time=_codes(table[time]) if time else None,
    )
    found = {} if dataset.ties else suspected.warnings()
    given_away = giveaways.warnings(features, labels)
    warnings = [*given_away.values(), *found.values()]
    for name, column in table.select_dtypes("category").items():
        warnings += column_checks.garbled(name, column)
    if identifiers:
        warnings.append(
            f"Column(s) {listed(identifiers)} identify rows, and were left out. If one is free "
            "text, list it under `text`."
        )
    warnings += column_checks.column_warnings(features)
    findings = {"identifiers": identifiers, "giveaways": given_away, "leaks": found}
    return dataset, findings | {"warnings": warnings}
