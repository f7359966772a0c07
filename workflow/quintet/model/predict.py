"""Predict the rows of a user's file with a saved model."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from quintet.data.checks.shift import ShiftChecker
from quintet.data.columns.schema import TypedRows
from quintet.data.raw import RawTable
from quintet.data.spec import ReadOptions, require_column
from quintet.errors import QuintetError, naming_file, quoted_list
from quintet.model.best import Quota, choose_best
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


def _checked_blocks(
    model: Model, path: Path, options: ReadOptions, notes: list[str]
) -> Iterator[tuple[RawTable, TypedRows]]:
    """Read a file in parts, and after the last, note or refuse rows that do not fit the model."""
    checker = model.reader.with_options(options).checker()
    yield from typed_blocks(model, path, options, checker, notes)
    notes += checker.notes(model.accept_shift)[:_MOST_NOTES]


def _answers(
    model: Model, cells: pd.DataFrame, rows: TypedRows, probabilities: bool, reasons: int
) -> pd.DataFrame:
    """Tabulate the answers of some rows, with so many `reasons`. An empty row's are gaps."""
    answers = prediction_table(model, rows, probabilities)
    if reasons:
        cells = cells[rows.schema.find_columns(list(cells))].astype("str")
        words = partial(model.explain_words, rows) if rows.schema.names_of("text") else None
        answers = answers.join(top_reasons(model.explain_rows(rows), cells, reasons, words))
    return answers[~rows.blank].reindex(rows.index) if rows.blank.any() else answers


def _kept_cells(raw: RawTable, keep: Sequence[str]) -> pd.DataFrame:
    names = dict.fromkeys(require_column(name, list(raw.frame), "--keep") for name in keep)
    return (raw.frame if raw.verbatim is None else raw.verbatim)[list(names)]


def _side_by_side(kept: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """Put the `kept` columns before the `answers`. One whose name is taken becomes `earlier`."""
    for name in kept.columns.intersection(answers.columns):
        free = f"earlier {name}"
        while free in kept:
            free = f"earlier {free}"
        kept = kept.rename(columns={name: free})
    return pd.concat([kept, answers], axis=1)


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
    with naming_file(path):
        for raw, rows in _checked_blocks(model, path, options, notes):
            kept = _kept_cells(raw, keep)
            yield _side_by_side(kept, _answers(model, raw.frame, rows, probabilities, reasons))


def predict_best(
    quota: Quota,
    model: Model,
    path: Path,
    options: ReadOptions,
    keep: Sequence[str],
    probabilities: bool,
    notes: list[str],
    reasons: int = 0,
) -> Iterator[pd.DataFrame]:
    """Give what `predict_blocks` does for the rows likeliest to be positive, best first.

    Each has its `rank`, `line` and probability too. The file is read once to choose the rows, and
    again to fetch them, so that no other row's cells are held or explained.
    """
    positive, reader = model.card.positive, model.reader.with_options(options)
    if model.positive is None:
        raise QuintetError(
            "--best ranks rows by the probability of the `positive` class, and this model has "
            f"none. Fit it again with --positive and one of {quoted_list(model.card.classes)}."
        )

    def positive_probabilities() -> Iterator[pd.Series]:
        for raw, rows in _checked_blocks(model, path, options, notes):
            _kept_cells(raw, keep)  # a wrong name should not wait for the end of the file
            yield pd.Series(model.answer_rows(rows)[1][:, model.positive], rows.index)[~rows.blank]

    with naming_file(path):
        best, kept, answers = choose_best(positive_probabilities(), quota, notes), [], []
        for raw, _ in reader.read_file(path, options, reader.checker()):
            if (chosen := raw.frame.index.isin(best.index)).any():
                rows = reader.read_block(raw.inputs[chosen], reader.checker())
                kept.append(_kept_cells(raw, keep)[chosen])
                answers.append(_answers(model, raw.frame[chosen], rows, True, reasons))
    table = pd.concat(answers).loc[best.index].assign(**{f"p:{positive}": best})
    if not probabilities:
        table = table.drop(columns=[f"p:{name}" for name in model.card.classes if name != positive])
    if others := (~table["prediction"].isin([positive, model.classes_[model.positive]])).sum():
        notes.append(
            f"{others:,} of the {len(best):,} rows are not predicted '{positive}'. --best goes by "
            "probability alone, and does not change a row's prediction."
        )
    ranks = {"rank": range(1, len(best) + 1), "line": best.index}
    table = _side_by_side(pd.concat(kept).loc[best.index], table.assign(**ranks))
    yield table[[*ranks, *table.columns.drop(list(ranks))]]
