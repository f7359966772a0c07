"""Look over a typed table for what would mislead a model, or give its rows away."""

from dataclasses import dataclass, field, replace

import pandas as pd

from quintet.data.checks import column_checks, giveaways, leaks, privacy
from quintet.data.columns.row_metadata import as_categories
from quintet.data.dataset import Dataset
from quintet.data.spec import ReadOptions
from quintet.errors import quoted_list


@dataclass(frozen=True, kw_only=True)
class TableFindings:
    """The problems found in a table, which `warnings` has in full as sentences.

    `giveaways` and `leaks` have some of those again, by column and by the setting that would answer
    them. `identifiers` are the columns that were left out.
    """

    warnings: list[str] = field(default_factory=list)
    identifiers: list[str] = field(default_factory=list)
    giveaways: dict[str, str] = field(default_factory=dict)
    leaks: dict[str, str] = field(default_factory=dict)


def _rank_codes(column: pd.Series) -> pd.Series:
    """Rank each row among the distinct values. Each gap is a value of its own, and comes first."""
    codes, gaps = pd.factorize(column, sort=True)[0], column.isna().to_numpy()
    codes[gaps] = -1 - pd.RangeIndex(gaps.sum())
    return pd.Series(codes + gaps.sum(), name=column.name, dtype="int32")


def screen(
    dataset: Dataset, ignored: pd.DataFrame, options: ReadOptions
) -> tuple[Dataset, TableFindings]:
    """Give the data set the group and the time that it seems to have, and say what was found."""
    table, schema, labels = dataset.features, dataset.schema, dataset.codes
    features, identifiers = privacy.anonymised(table, schema), privacy.identifiers(table, schema)
    if len(identifiers) == table.shape[1]:  # then they stay, and only words are blanked
        identifiers = list(table.select_dtypes("category"))
    ignored_columns = {name: as_categories(column) for name, column in ignored.items()}
    suspected = leaks.find_dependence(table, schema, ignored_columns, labels)
    if options.group or dataset.group is not None or suspected.group in options.categorical:
        suspected = suspected._replace(group=None, is_id=False)
    group = str(suspected.group) if suspected.is_id else None
    time = suspected.time if dataset.time is None else None
    dataset = replace(
        dataset,
        likely_group=_rank_codes(ignored_columns.get(group, table.get(group))) if group else None,
        likely_time=_rank_codes(table[time]) if time else None,
    )
    leak_warnings = {} if dataset.row_metadata else suspected.warnings()
    giveaway_warnings = giveaways.find_giveaways(features, labels, schema.sources)
    warnings = [*giveaway_warnings.values(), *leak_warnings.values()]
    for name, column in table.select_dtypes("category").items():
        warnings += column_checks.encoding_warnings(name, column)
    if identifiers:
        warnings.append(
            f"Column(s) {quoted_list(identifiers)} identify rows, and were left out. If one is "
            "free text, list it under `text`."
        )
    warnings += column_checks.column_warnings(features, schema)
    findings = TableFindings(
        warnings=warnings, identifiers=identifiers, giveaways=giveaway_warnings, leaks=leak_warnings
    )
    return dataset, findings
