"""Predict the rows of a user's file with a saved model."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from quintet.data.checks.shift import ShiftChecker
from quintet.data.columns.schema import TypedRows
from quintet.data.raw import RawTable
from quintet.data.spec import ReadOptions, require_column
from quintet.errors import naming_file
from quintet.model.model import Model
from quintet.model.reasons import top_reasons

_MOST_NOTES = 50  # keeps a messy file from flooding the terminal; chosen by judgement


def prediction_table(model: Model, rows: TypedRows, probabilities: bool) -> pd.DataFrame:
    """Make a `prediction` column, and with `probabilities` a column `p:<class>` for each class."""
    (labels, distributions), classes = model.answer_rows(rows, probabilities), model.card.classes
    if labels.dtype == bool:  # as the training file spelt them
        labels = np.array(classes, object)[labels.astype(int)]
    columns = {f"p:{name}": distributions[:, i] for i, name in enumerate(classes) if probabilities}
    return pd.DataFrame({"prediction": pd.array(labels), **columns}, rows.index)


def typed_blocks(
    model: Model, path: Path, options: ReadOptions, checker: ShiftChecker, notes: list[str]
) -> Iterator[tuple[RawTable, TypedRows]]:
    """Read a file in parts, each as its cells and as typed rows. Warnings go to the `notes`."""
    for raw, rows in model.reader.with_options(options).read_file(path, options, checker):
        notes += [note for note in raw.warnings if note not in notes][: _MOST_NOTES - len(notes)]
        yield raw, rows


def predict_blocks(
    model: Model,
    path: Path,
    options: ReadOptions,
    keep: Sequence[str],
    probabilities: bool,
    notes: list[str],
    reasons: int = 0,
) -> Iterator[pd.DataFrame]:
    """Give the `keep` columns and the answers of a file's rows, with so many `reasons`, in parts.

    Whether the rows fit the model is known after the last part, and so are the `notes`.
    """
    checker = model.reader.with_options(options).checker()
    with naming_file(path):
        for raw, rows in typed_blocks(model, path, options, checker, notes):
            names, answers = list(raw.frame), prediction_table(model, rows, probabilities)
            if reasons:
                cells = raw.frame[rows.schema.find_columns(names)].astype("str")
                answers = answers.join(top_reasons(model.explain_rows(rows), cells, reasons))
            if rows.blank.any():
                answers = answers[~rows.blank].reindex(rows.index)
            kept_columns = dict.fromkeys(require_column(name, names, "--keep") for name in keep)
            cells = (raw.frame if raw.verbatim is None else raw.verbatim)[list(kept_columns)]
            cells = cells.rename(columns={name: f"earlier {name}" for name in answers})
            yield pd.concat([cells, answers], axis=1)
        notes += checker.notes(model.accept_shift)[:_MOST_NOTES]
