"""From a user's file to a data set, with an account of how it was read."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from quintet.data.checks import column_checks
from quintet.data.checks.screening import TableFindings, screen
from quintet.data.columns import labels, row_metadata
from quintet.data.columns.inference import read_features
from quintet.data.dataset import Dataset
from quintet.data.formats import files
from quintet.data.raw import RawTable
from quintet.data.spec import (
    NO_COLUMN,
    ReadOptions,
    check_shape,
    find_column,
    require_column,
    require_columns,
)
from quintet.data.summary import TableSummary
from quintet.errors import DatasetError, about_file


def read_target(raw: RawTable, reading: ReadOptions) -> tuple[pd.Series, list[str]]:
    """The labels of the rows that have one, and the sorted classes."""
    names = list(raw.frame)
    check_shape(*raw.frame.shape)
    target = require_column(reading.target, names, "target") if reading.target else names[-1]
    if not reading.target:
        raw.how.append("last column taken as the target")
    column = raw.frame[target]
    found = labels.read_labels(column, raw.frame, reading.na_label, raw.warnings)
    declared = isinstance(column.dtype, pd.CategoricalDtype)
    vouched = any(find_column(name, names) == target for name in reading.categorical)
    if raw.warnings and not found.count():  # they may say why, as of formulas without values
        raise DatasetError(f"target '{target}' has no labels. {' '.join(raw.warnings)}")
    try:
        classes = labels.check_classes(target, found, declared or vouched)
    except DatasetError:
        if reading.target or names != [f"column {i + 1}" for i in range(len(names))]:
            raise
        raise DatasetError(
            "has no header, and its last column holds no classes. Name the `target`: as "
            "'column 1', say, if the class comes first."
        ) from None
    if not declared:
        raw.warnings.extend(column_checks.case_twins(target, found))
    raw.warnings.extend(column_checks.garbled(target, found))
    raw.warnings.extend(column_checks.total_row(raw.frame.loc[found.dropna().index[-1]]))
    return found.dropna(), classes


def labelled_cells(raw: RawTable, target: pd.Series, ignored: list[str]) -> pd.DataFrame:
    """The rows that have a label, without the target and the ignored columns."""
    cells = raw.frame.drop(columns=[target.name, *ignored])
    return cells if len(target) == len(cells) else cells.loc[target.index]


def tie_columns(raw: RawTable, reading: ReadOptions, target: pd.Series) -> dict[str, str]:
    """The columns that `group`, `time` and `weight` name, by setting."""
    wanted = {"group": reading.group, "time": reading.time, "weight": reading.weight}
    found = {
        key: require_column(name, list(raw.frame), key)
        for key, name in wanted.items()
        if name and (key == "time" or name != NO_COLUMN or name in raw.frame)
    }
    if len({target.name, *found.values()}) <= len(found):
        keys = " and ".join(f"`{key}`" for key in found)
        raise DatasetError(f"needs a column each for `target`, {keys}. Change one.")
    return found


def read_weighted_target(
    raw: RawTable, reading: ReadOptions
) -> tuple[pd.Series, list[str], pd.Series | None]:
    """As `read_target`, with the rows' weights. A row of no weight is as good as absent."""
    target, classes = read_target(raw, reading)
    weights = None if reading.weight or raw.weights is None else raw.weights[target.index]
    if name := tie_columns(raw, reading, target).get("weight"):
        weights = row_metadata.read_weights(raw.frame.loc[target.index, name], raw, reading)
    if weights is None:
        return target, classes, None
    raw.how.append(f"rows weighted by '{weights.name}'")
    if not (kept := weights > 0).all():
        raw.how.append(f"{(~kept).sum():,} row(s) of no weight left out")
        classes = labels.check_classes(str(target.name), target[kept], declared=True)
    return target[kept], classes, weights[kept].reset_index(drop=True)


def with_ties(dataset: Dataset, raw: RawTable, reading: ReadOptions, target: pd.Series) -> Dataset:
    named = {key: n for key, n in tie_columns(raw, reading, target).items() if key != "weight"}
    cells = {key: raw.frame.loc[target.index, name] for key, name in named.items()}
    raw.how.extend(f"split by the {key} in '{name}'" for key, name in named.items())
    return replace(
        dataset,
        group=row_metadata.read_groups(cells["group"]) if "group" in cells else None,
        time=row_metadata.read_times(cells["time"], raw, reading) if "time" in cells else None,
    )


def describe(
    dataset: Dataset, raw: RawTable, ignored: list[str], findings: TableFindings
) -> TableSummary:
    features = dataset.features
    numeric = features.select_dtypes("number").shape[1]
    return TableSummary(
        rows=len(dataset.target),
        features=features.shape[1],
        numeric=numeric,
        categorical=features.shape[1] - numeric,
        missing=int(features.isna().to_numpy().sum()),
        classes=len(dataset.classes),
        target=str(dataset.target.name),
        unlabelled=len(raw.frame) - len(dataset.target),
        ignored=ignored,
        read_as=raw.how,
        **vars(replace(findings, warnings=[*raw.warnings, *findings.warnings])),
    )


def prepare(
    path: Path, reading: ReadOptions, ignore_if_present: Sequence[str] = ()
) -> tuple[Dataset, TableSummary]:
    """Read a labelled table. Raises `DatasetError` naming the file if that is ambiguous.

    `ignore_if_present` is what the file's source, and not the user, says to leave out.
    """
    with about_file(path):
        raw = files.read(path, reading, [reading.target] if reading.target else [])
        target, classes, weight = read_weighted_target(raw, reading)
        names = list(raw.frame)
        ignored = list(require_columns(reading.ignore, names, "ignore"))
        for name in ignore_if_present:
            found = find_column(name, names)
            if found is None:
                raw.warnings.append(
                    f"The source says to ignore '{name}', which is no column. If it means "
                    "another, list that under `ignore`."
                )
            elif found not in (target.name, *ignored):
                ignored.append(found)
        reading = replace(
            reading,
            categorical=require_columns(reading.categorical, names, "categorical"),
            text=require_columns(reading.text, names, "text"),
        )
        tied = tie_columns(raw, reading, target)
        cells = labelled_cells(raw, target, [*ignored, *tied.values()])
        if cells.shape[1] == 0:
            raise DatasetError(
                "has no columns besides the target. Separate columns by commas, semicolons or tabs."
            )
        schema, features = read_features(replace(raw, frame=cells), reading)
        features = features.reset_index(drop=True)
        dataset = Dataset(features, target.reset_index(drop=True), classes, schema)
        dataset = with_ties(replace(dataset, weight=weight), raw, reading, target)
        left_out = raw.frame.loc[target.index, [name for name in ignored if name != target.name]]
        screened, findings = screen(dataset, left_out, reading)
    return screened, describe(dataset, raw, ignored, findings)


def prepare_fetched(receipt: dict[str, Any], reading: ReadOptions) -> tuple[Dataset, TableSummary]:
    """Prepare a fetched file. Its source may add a target, columns to ignore and warnings."""
    target = reading.target or receipt.get("target") or ""
    if not reading.target and "," in target:
        raise DatasetError(
            f"{receipt['source']}: has several targets ({target}). Name one `target`."
        )
    reading = replace(
        reading,
        target=target,
        ignore=tuple(n for n in dict.fromkeys(reading.ignore) if n != target),
    )
    dataset, summary = prepare(Path(receipt["path"]), reading, receipt.get("ignore", []))
    warnings = [*receipt.get("warnings", []), *summary.warnings]
    origin = {"source": receipt["source"], "sha256": receipt["sha256"]}
    return dataset, replace(summary, warnings=warnings, **origin)
