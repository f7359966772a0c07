"""Store a user's table of predictions as if its models had been trained here."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from quintet import disk
from quintet.data.checks.column_checks import FEWEST_ROWS
from quintet.data.checks.screening import TableFindings
from quintet.data.columns.cells import normalise_words
from quintet.data.columns.inference import read_numbers
from quintet.data.columns.labels import sorted_classes
from quintet.data.columns.schema import TableSchema
from quintet.data.columns.words import BLANK
from quintet.data.dataset import Dataset
from quintet.data.formats import files
from quintet.data.prepare import (
    labelled_cells,
    read_weighted_target,
    row_metadata_columns,
    summarise_table,
    with_group_and_time,
)
from quintet.data.raw import RawTable
from quintet.data.spec import ReadOptions, find_column, require_column
from quintet.data.splits.roles import Splits
from quintet.data.splits.splitting import make_splits
from quintet.data.summary import TableSummary
from quintet.errors import DatasetError, naming_file
from quintet.learners.outcome import FitOutcome
from quintet.learners.predictions import prediction_writer


@dataclass(frozen=True)
class ImportedPredictions:
    """A user's predictions: for each model its labels, and its probabilities or None."""

    folds: Splits
    models: dict[str, tuple[np.ndarray, np.ndarray | None]]
    summary: TableSummary


def _read_words(column: pd.Series) -> pd.Series:
    text = column.astype("str")
    text = text.mask(text.isin(BLANK))
    if text.isna().any():
        raise DatasetError(
            f"column '{column.name}' is empty on line {text.isna().idxmax()}. Fill it, remove the "
            "row, or list the column under `ignore`."
        )
    return normalise_words(text)


def _read_labels(column: pd.Series, classes: list[str]) -> np.ndarray:
    position = {name: i for i, name in enumerate(normalise_words(pd.Series(classes, dtype="str")))}
    codes = _read_words(column).map(position).fillna(-1).to_numpy()
    if (codes < 0).any():
        line = column.index[codes.argmin()]
        raise DatasetError(
            f"column '{column.name}' has '{column[line]}' on line {line}, which is no true label. "
            "Spell labels as the target does, name probability columns <model>:<class>, and list "
            "other columns under `ignore`."
        )
    return np.asarray(codes, np.int16)


def _read_probabilities(raw: RawTable, names: list[str], options: ReadOptions) -> np.ndarray:
    """Read a column of probabilities per class. With two classes, one may be left out."""
    present = [name for name in names if name in raw.frame]
    if len(names) > 2 and (absent := [name for name in names if name not in present]):
        raise DatasetError(f"has no column '{absent[0]}'. Give a probability for every class.")
    cells = replace(raw, frame=raw.frame[present])
    probabilities = read_numbers(cells, options)
    values = np.column_stack(
        [probabilities.get(name, 1 - probabilities[present[0]]) for name in names]
    )
    wrong = ~((values >= 0).all(axis=1) & np.isclose(values.sum(axis=1), 1, atol=0.02))
    if wrong.any():
        raise DatasetError(
            f"{present} on line {raw.frame.index[wrong.argmax()]} are no probabilities. They must "
            "be from 0 to 1 and sum to 1."
        )
    return np.asarray(values / values.sum(axis=1, keepdims=True), np.float32)


def _read_models(
    raw: RawTable, classes: list[str], options: ReadOptions
) -> dict[str, tuple[np.ndarray, np.ndarray | None]]:
    model_names = [
        next((n[: -len(c) - 1] for c in classes if n.endswith(f":{c}")), n) for n in raw.frame
    ]
    models = {}
    for name in dict.fromkeys(model_names):
        if ";" in name:
            raise DatasetError(
                f"column '{name}' has a semicolon, which separates members. Rename it."
            )
        per_class = [f"{name}:{label}" for label in classes]
        has_probabilities = any(column in raw.frame for column in per_class)
        probabilities = _read_probabilities(raw, per_class, options) if has_probabilities else None
        if probabilities is None or name in raw.frame:
            models[name] = _read_labels(raw.frame[name], classes), probabilities
        else:
            models[name] = probabilities.argmax(axis=1).astype(np.int16), probabilities
    return models


def _read_folds(column: pd.Series, dataset: Dataset, repeats: int) -> Splits:
    numbers = _read_words(column)
    fold = pd.Index(sorted_classes(numbers)).get_indexer(numbers).astype(np.int16)
    if not 1 <= fold.max() < 1000:
        raise DatasetError(f"column '{column.name}' must name 2 to 1,000 folds. Or remove it.")
    if dataset.time is not None or repeats > 1:
        raise DatasetError(
            f"has folds of its own. List '{column.name}' under `ignore` to use `time` or `repeats`."
        )
    group = dataset.row_metadata.get("group")
    if (
        group is not None
        and (divided := pd.Series(fold).groupby(group).transform("first") != fold).any()
    ):
        raise DatasetError(
            f"the `group` of line {column.index[divided.argmax()]} lies in more than one fold, so "
            "its predictions were not held out. Cross-validate the models by group."
        )
    splits = Splits.of(fold, dataset.codes, dataset.classes)
    return replace(splits, group=group)


def read_predictions(
    path: Path, options: ReadOptions, folds: int, seed: int, repeats: int = 1
) -> ImportedPredictions:
    """Read a table of held-out predictions, with label or probability columns for each model."""
    with naming_file(path):
        raw = files.read(path, options, [options.target])
        target, classes, weight = read_weighted_target(raw, options)
        names = list(raw.frame)
        ignored = [require_column(name, names, "ignore") for name in options.ignore]
        cells = labelled_cells(
            raw, target, [*ignored, *row_metadata_columns(raw, options, target).values()]
        )
        dataset = Dataset(
            pd.DataFrame(index=target.index), target, classes, TableSchema(), weight=weight
        )
        dataset = with_group_and_time(dataset, raw, options, target)
        if fold_column := find_column("fold", list(cells)):
            splits = _read_folds(cells.pop(fold_column), dataset, repeats)
        else:
            codes = dataset.codes
            splits = make_splits(
                "the table", codes, classes, folds, seed, repeats, **dataset.row_metadata
            )
        models = _read_models(replace(raw, frame=cells), classes, options)
        if len(models) < 2:
            raise DatasetError("needs the predictions of at least two models, a column each.")
    raw.how.append(
        f"predictions of {len(models)} models, {'with' if fold_column else 'without'} folds"
    )
    raw.warnings.extend(
        f"'{name}' is right on every row. If it is a copy of the target, list it under `ignore`."
        for name, (labels, _) in models.items()
        if len(labels) >= FEWEST_ROWS and (labels == splits.truth).all()
    )
    summary = summarise_table(dataset, raw, ignored, TableFindings())
    splits = replace(splits, weight=dataset.weights)
    return ImportedPredictions(
        splits, models, replace(summary, source=str(path), sha256=disk.sha256(path))
    )


def read_costs(path: Path, models: list[str], options: ReadOptions, cost_time: str) -> pd.DataFrame:
    """Read each model's `fit_seconds` and `predict_seconds`. A lone `seconds` counts as fitting."""
    times = ["fit_seconds", "predict_seconds"]
    with naming_file(path):
        raw = files.read(path, replace(options, worksheet=""), ["model", "seconds", *times])
        names = list(raw.frame)
        listed = raw.frame[require_column("model", names, "costs")].astype("str")
        columns = {time: column for time in times if (column := find_column(time, names))}
        if len(columns) == 1 or (not columns and cost_time != "both"):
            raise DatasetError(
                "needs both `fit_seconds` and `predict_seconds`, or just `seconds` with "
                "`cost_time: both`."
            )
        columns = columns or {"fit_seconds": require_column("seconds", names, "costs")}
        cells = replace(raw, frame=raw.frame[list(columns.values())])
        costs = read_numbers(cells, options)
        costs = (
            costs.set_axis(list(columns), axis=1)
            .set_axis(listed)
            .reindex(columns=times, fill_value=0.0)
        )
        listed_names = [find_column(model, list(listed)) for model in models]
        for model, name in zip(models, listed_names, strict=True):
            if (listed == name).sum() != 1 or not (costs.loc[name] >= 0).all():
                raise DatasetError(
                    f"needs exactly one row for '{model}', with seconds of 0 or more."
                )
    return costs.loc[listed_names].set_axis(models)


def store_predictions(
    imported: ImportedPredictions, costs: pd.DataFrame | None, path: disk.StrPath
) -> pd.DataFrame:
    """Write the predictions, and return the records that training would have."""
    folds, names = imported.folds, list(imported.models)
    with prediction_writer(path, names, folds.classes) as write:
        for fold in range(folds.count):
            rows = folds.test(fold)
            outcomes = {
                name: [FitOutcome(labels[rows], None if p is None else p[rows], 0, 0, 0)]
                for name, (labels, p) in imported.models.items()
            }
            write(fold, rows, outcomes)
    if costs is None:
        costs = pd.DataFrame(np.nan, names, ["fit_seconds", "predict_seconds"])
    fits = pd.DataFrame({"fold": range(folds.count)}).merge(
        costs.reset_index(names="learner"), "cross"
    )
    return fits.assign(
        family="given", status="ok", reason="", spent_seconds=0.0, abstained=0, processor=""
    )
