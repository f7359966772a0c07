"""Labelled rows from a file or a frame, and a saved model's answers for them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from quintet.data.columns import row_metadata
from quintet.data.columns.frames import as_frame, declared_cells
from quintet.data.columns.labels import read_labels
from quintet.data.columns.words import NA_WORDS, NOT_A_NUMBER, Vocabulary
from quintet.data.formats import files
from quintet.data.positive import positive_class
from quintet.data.raw import KeptRows, RawTable
from quintet.data.spec import MAX_CLASSES, NO_COLUMN, ReadOptions, find_column, require_column
from quintet.ensemble.combination import Prediction
from quintet.ensemble.labelled_predictions import LabelledPredictions
from quintet.errors import DatasetError, listed
from quintet.model.card import Card
from quintet.model.model import Model


def is_file(rows: Any) -> bool:
    return isinstance(rows, str | os.PathLike)


def name_of(rows: Any) -> str:
    """For a message."""
    return str(rows) if is_file(rows) else "X"


def as_known(written: Sequence[str], known: Sequence[str]) -> list[str]:
    """Each label as it is spelt among the `known`, or else as it is."""
    vocabulary = Vocabulary(known)
    matches = (vocabulary.matches(w) or vocabulary.matches(w.removesuffix(".")) for w in written)
    return [own[0] if len(own) == 1 else w for own, w in zip(matches, written, strict=True)]


def _codes(labels: pd.Series, known: list[str], notes: list[str]) -> tuple[np.ndarray, list[str]]:
    """Positions in the known classes, followed by those that the model never saw."""
    rows, written = pd.factorize(labels.astype("str"))
    names = as_known(list(written), known)
    new = [name for name in dict.fromkeys(names) if name not in known]
    if len(new) == len(set(names)) or len(new) > MAX_CLASSES:
        raise DatasetError(
            f"column '{labels.name}' has labels such as {listed(new[:3])}, but the model's are "
            f"{listed(known)}. Spell them alike, or name another column with --target."
        )
    classes = [*known, *new]
    codes = pd.Index(classes).get_indexer(names)[rows]
    if new:
        notes.append(
            f"{(codes >= len(known)).sum()} row(s) have a label that the model never saw "
            f"({listed(new)}). They count as errors."
        )
    return codes, classes


def _labels(raw: RawTable, wanted: str, known: list[str]) -> pd.Series:
    """A word such as `NA` is a class if training took it for one."""
    column = raw.frame[require_column(wanted, list(raw.frame), "--target")]
    words = {name.lower() for name in known} & {*NA_WORDS, *NOT_A_NUMBER}
    meaning = "class" if column.astype("str").str.lower().isin(words).any() else "missing"
    labels = read_labels(column, raw.frame, meaning, raw.warnings).dropna()
    if labels.empty:
        raise DatasetError(f"column '{column.name}' has no labels. Fill it, or use `predict`.")
    if unlabelled := len(column) - len(labels):
        raw.warnings.append(f"{unlabelled} row(s) without a label were left out.")
    return labels


def _weights(
    raw: RawTable, rows: pd.Index, reading: ReadOptions, trained: str | None
) -> pd.Series | None:
    """From the column that is named, or else the one of training, or else an ARFF file's own."""
    names, weights = list(raw.frame), raw.weights
    if reading.weight == NO_COLUMN and NO_COLUMN not in names:
        return None
    name = require_column(reading.weight, names, "weight") if reading.weight else None
    if name := name or (trained and find_column(trained, names)):
        weights = row_metadata.read_weights(raw.frame.loc[rows, name], raw, reading)
    if weights is not None:
        raw.warnings.append(
            f"Rows count by '{weights.name}', in the scores and in each class's rows."
        )
    elif trained:
        raw.warnings.append(f"The model's rows counted by '{trained}'. These count once each.")
    return None if weights is None else weights[rows]


@dataclass(frozen=True)
class LabelledRows:
    """The cells of the rows that have a label and a weight. `truth` is positions in `classes`.

    `inputs` are the same rows in the types that the user gave.
    """

    raw: RawTable
    reading: ReadOptions
    inputs: pd.DataFrame
    truth: np.ndarray
    classes: list[str]
    positive: int | None
    weights: np.ndarray | None
    groups: np.ndarray | None

    @classmethod
    def read(
        cls, rows: Any, y: Any, reading: ReadOptions, card: Card, known: list[str]
    ) -> "LabelledRows":
        """The labels are `y`, or in `reading.target`, or in the column that the `card` names."""
        wanted = reading.target or card.target
        if is_file(rows):
            keep, frame = KeptRows(subheaders=not card.table_schema.subheaders), None
            raw = files.read(Path(rows), reading, [*card.columns, wanted], keep)
        else:
            frame = as_frame(rows)
            raw = RawTable(declared_cells(frame.infer_objects()))
        if y is not None:
            if len(y) != len(raw.frame):
                raise DatasetError(f"has {len(raw.frame)} rows, and y {len(y)}. Give one each.")
            raw.frame[wanted] = declared_cells(pd.DataFrame({"y": list(y)}))["y"].array
        labels = _labels(raw, wanted, known)
        if (weights := _weights(raw, labels.index, reading, card.weight)) is not None:
            labels, weights = labels[weights > 0], weights[weights > 0].to_numpy()
        inputs = (raw.inputs if frame is None else frame.set_axis(raw.frame.index)).loc[
            labels.index
        ]
        raw = replace(raw, frame=raw.frame.loc[labels.index])
        truth, classes = _codes(labels, known, raw.warnings)
        group = card.group and find_column(card.group, list(raw.frame))
        groups = row_metadata.read_groups(raw.frame[group]).to_numpy() if group else None
        positive = positive_class(card.positive, truth, classes)
        return cls(raw, reading, inputs, truth, classes, positive, weights, groups)

    def answered(self, model: Model) -> tuple[LabelledPredictions, pd.DataFrame]:
        """With the model's columns as it read them."""
        reader = model.reader.overridden(self.reading)
        features = reader.read_block(self.inputs, checker := reader.checker()).features
        notes = checker.notes(model.accept_shift)
        self.raw.warnings.extend(note for note in notes if note not in self.raw.warnings)
        labels, given = model.answer(features)
        codes = pd.Index(self.classes).get_indexer(as_known(model.card.classes, self.classes))
        said = Prediction(
            codes[pd.Index(model.classes_).get_indexer(labels)],
            given @ np.eye(len(self.classes))[codes],
        )
        found = LabelledPredictions(
            self.truth, said, self.classes, self.positive, self.weights, self.groups
        )
        return found, features
