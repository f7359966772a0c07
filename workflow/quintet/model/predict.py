"""Predict the rows of a user's file with a saved model."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from quintet.data import formats
from quintet.data.blocks import read_blocks
from quintet.data.reader import ColumnReader
from quintet.data.spec import Reading, require_column
from quintet.errors import DatasetError, QuintetError, listed
from quintet.model.compiled import CompiledModel, reader_of
from quintet.model.loading import load_model as load_model

_MOST_NOTES = 50


def _split(model: Any) -> tuple[ColumnReader, Any]:
    """How the model reads columns, and the rest of it. Format 1 has that record in its card."""
    if isinstance(model, CompiledModel):
        return model.runtime.reader, model.runtime
    if isinstance(model["columns"], ColumnReader):
        return model["columns"], model["ensemble"]
    return reader_of(model.quintet_card_), model


def _answers(classifier: Any, features: pd.DataFrame, classes: list[str], both: bool) -> Any:
    """A `prediction` column, and with `both` one of probabilities for each of the `classes`."""
    chances: Any
    if hasattr(classifier, "answer") and (both or not hasattr(classifier, "predict")):
        labels, chances = classifier.answer(features)
    elif both and not hasattr(classifier, "predict_proba"):
        raise QuintetError("This model of format 1 gives no probabilities. Build it again.")
    else:
        labels, chances = classifier.predict(features), both and classifier.predict_proba(features)
    if labels.dtype == bool:  # as the training file spelt them
        labels = np.array(classes)[labels.astype(int)]
    columns = {f"p:{name}": chances[:, i] for i, name in enumerate(classes)} if both else {}
    return pd.DataFrame({"prediction": labels, **columns}, features.index)


class _Gaps:
    """Counts, over all blocks of a file, what gave the model nothing to go by."""

    def __init__(self, reader: ColumnReader) -> None:
        self._reader = reader
        self._empty = [name for name in reader.features if name not in reader.empty]
        self._unseen: Counter[str] = Counter()
        self._examples: dict[str, str] = {}
        self._blank_rows = self._first_blank = 0

    def add(self, features: pd.DataFrame) -> None:
        missing = features.drop(columns=self._reader.empty).isna()
        wholly = missing.all()
        self._empty = [name for name in self._empty if wholly[name]]
        if len(lines := missing.index[missing.all(axis=1)]):
            self._blank_rows += len(lines)
            self._first_blank = self._first_blank or lines[0]
        for name, known in self._reader.features.items():
            if not isinstance(known, str) and len(
                new := features[name].cat.categories[len(known) :]
            ):
                self._unseen[name] += int((features[name].cat.codes >= len(known)).sum())
                self._examples.setdefault(name, new[0])

    def notes(self) -> Iterator[str]:
        for name, count in self._unseen.items():
            yield (
                f"Column '{name}' has {count} value(s) not seen in training, such as "
                f"'{self._examples[name]}'. They count as unknown."
            )
        if empty := listed(self._empty):
            yield f"Column(s) {empty} are empty in every row, so the predictions may be poor."
        if self._blank_rows:
            yield (
                f"{self._blank_rows} row(s) have no values, the first on line {self._first_blank}. "
                "Their predictions are guesses."
            )


def answer_cells(model: Any, raw: formats.Raw, reading: Reading, probabilities: bool) -> Any:
    """The model's answers for a file's cells. Notes on them go to `raw.warnings`."""
    reader, classifier = _split(model)
    features, gaps = reader.read(raw, reading), _Gaps(reader)
    gaps.add(features)
    raw.warnings.extend(gaps.notes())
    return _answers(classifier, features, model.quintet_card_["classes"], probabilities)


def _read_after(
    earlier: formats.Raw, raw: formats.Raw, reader: ColumnReader, reading: Reading
) -> Any:
    """Earlier blocks were read by what they showed, and cannot be read again."""
    raw.marks.update(earlier.marks)
    raw.orders.update(earlier.orders)
    features, late = reader.read(raw, reading), []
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


def predict_blocks(
    model: Any,
    path: Path,
    reading: Reading,
    keep: Sequence[str],
    probabilities: bool,
    notes: list[str],
) -> Iterator[pd.DataFrame]:
    """The table of `predict_file` in parts. `notes` are complete after the last."""
    (reader, classifier), card = _split(model), model.quintet_card_
    gaps, earlier = _Gaps(reader), None
    with formats.about_file(path):
        for raw in read_blocks(path, reading, list(card["features"])):
            kept = raw.frame[list({require_column(n, list(raw.frame), "--keep"): 0 for n in keep})]
            features = (
                _read_after(earlier, raw, reader, reading) if earlier else reader.read(raw, reading)
            )
            earlier = raw
            gaps.add(features)
            notes += [note for note in raw.warnings if note not in notes][
                : _MOST_NOTES - len(notes)
            ]
            answers = _answers(classifier, features, card["classes"], probabilities)
            kept = kept.rename(columns={name: f"earlier {name}" for name in answers})
            yield pd.concat([kept, answers], axis=1)
    notes += gaps.notes()


def predict_file(
    model: Any, path: Path, reading: Reading, keep: Sequence[str] = (), probabilities: bool = False
) -> tuple[pd.DataFrame, list[str]]:
    """The `keep` columns and a `prediction` per row, and notes on what was not seen in training.

    `probabilities` adds a column `p:<class>` for each class.
    """
    notes: list[str] = []
    return pd.concat(predict_blocks(model, path, reading, keep, probabilities, notes)), notes
