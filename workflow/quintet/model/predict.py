"""Predict the rows of a user's file with a saved model."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from quintet.data.checks.shift import Survey
from quintet.data.columns.reader import ColumnReader
from quintet.data.formats.blocks import read_blocks
from quintet.data.raw import Raw
from quintet.data.spec import Reading, find_column, require_column
from quintet.errors import DatasetError, about_file
from quintet.model.reasons import leading
from quintet.model.saved import SavedModel

_MOST_NOTES = 50


def answers_for(model: SavedModel, features: pd.DataFrame, probabilities: bool) -> pd.DataFrame:
    """A `prediction` column, and with `probabilities` a column `p:<class>` for each class."""
    (labels, given), classes = model.answer(features, probabilities), model.quintet_card_["classes"]
    if labels.dtype == bool:  # as the training file spelt them
        labels = np.array(classes)[labels.astype(int)]
    columns = {f"p:{name}": given[:, i] for i, name in enumerate(classes) if probabilities}
    return pd.DataFrame({"prediction": labels, **columns}, features.index)


def _read_after(
    earlier: Raw, raw: Raw, reader: ColumnReader, reading: Reading, survey: Survey
) -> Any:
    """Earlier blocks were read by what they showed, and cannot be read again."""
    raw.marks.update(earlier.marks)
    raw.orders.update(earlier.orders)
    features, late = reader.read(raw, reading, survey), []
    if (
        "," in raw.marks - earlier.marks
        and "decimal" not in reader.conventions
        and not reading.decimal
    ):
        late.append(("decimal mark", "--decimal comma"))
    for name, order in raw.orders.items():
        if earlier.orders.get(name, order) != order:
            late.append((f"order of day and month in '{name}'", f"--dates {order}"))
    for what, flag in late:
        raise DatasetError(
            f"shows its {what} only after line {raw.frame.index[0] - 1:,}, when earlier rows have "
            f"been read. Add {flag}."
        )
    return features


def typed_blocks(
    reader: ColumnReader, path: Path, reading: Reading, survey: Survey, notes: list[str]
) -> Iterator[tuple[Raw, pd.DataFrame]]:
    """A file in parts: its cells, and the model's columns as the reader reads them."""
    earlier = None
    for raw in read_blocks(path, reading, list(reader.features)):
        if earlier:
            features = _read_after(earlier, raw, reader, reading, survey)
        else:
            features = reader.read(raw, reading, survey)
        earlier = raw
        notes += [one for one in raw.warnings if one not in notes][: _MOST_NOTES - len(notes)]
        yield raw, features


def predict_blocks(
    model: SavedModel,
    path: Path,
    reading: Reading,
    keep: Sequence[str],
    probabilities: bool,
    notes: list[str],
    reasons: int = 0,
) -> Iterator[pd.DataFrame]:
    """The `keep` columns and the answers of a file's rows, with so many `reasons`, in parts.

    Whether they fit the model is known after the last, and so are the `notes`.
    """
    blank, survey = list[np.ndarray](), Survey(model.reader.expected)
    with about_file(path):
        for raw, features in typed_blocks(model.reader, path, reading, survey, notes):
            kept = raw.frame[list({require_column(n, list(raw.frame), "--keep"): 0 for n in keep})]
            blank.append(features.index[features.isna().all(axis=1)].to_numpy())
            answers = answers_for(model, features, probabilities)
            if reasons:
                cells = raw.frame[[find_column(name, list(raw.frame)) for name in features]]
                answers = answers.join(leading(model.reasons_of(features), cells, reasons))
            kept = kept.rename(columns={name: f"earlier {name}" for name in answers})
            yield pd.concat([kept, answers], axis=1)
        notes += survey.notes(model.accept_shift)[:_MOST_NOTES]
    if len(lines := np.concatenate(blank)):
        notes.append(
            f"{len(lines)} row(s) have no values, the first on line {lines[0]}. Their predictions "
            "are guesses."
        )
