"""Read labelled rows from a file or a frame, and get a saved model's predictions for them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from quintet.data.columns import row_metadata
from quintet.data.columns.frames import as_file_cells, as_frame
from quintet.data.columns.labels import read_labels
from quintet.data.columns.words import NA_WORDS, NOT_A_NUMBER, Vocabulary
from quintet.data.formats import files
from quintet.data.positive import positive_class
from quintet.data.raw import KeptRows, RawTable
from quintet.data.spec import MAX_CLASSES, NO_COLUMN, ReadOptions, find_column, require_column
from quintet.ensemble.combination import Prediction
from quintet.ensemble.labelled_predictions import LabelledPredictions
from quintet.errors import DatasetError, quoted_list
from quintet.model.card import Card
from quintet.model.model import Model


def is_file(rows: Any) -> bool:
    return isinstance(rows, str | os.PathLike)


def source_name(rows: Any) -> str:
    """Name a file or a table for an error message."""
    return str(rows) if is_file(rows) else "X"


def match_labels(labels: Sequence[str], classes: Sequence[str]) -> list[str]:
    """Respell each label as the class that it matches, and leave any other as it is."""
    vocabulary = Vocabulary(classes)
    matches = (vocabulary.matches(w) or vocabulary.matches(w.removesuffix(".")) for w in labels)
    return [match[0] if len(match) == 1 else w for match, w in zip(matches, labels, strict=True)]


def _encode_labels(
    labels: pd.Series, known_classes: list[str], notes: list[str]
) -> tuple[np.ndarray, list[str]]:
    """Encode labels as positions in the known classes, followed by any that the model never saw."""
    distinct_codes, distinct = pd.factorize(labels.astype("str"))
    names = match_labels(list(distinct), known_classes)
    unseen = [name for name in dict.fromkeys(names) if name not in known_classes]
    if len(unseen) == len(set(names)) or len(unseen) > MAX_CLASSES:
        raise DatasetError(
            f"column '{labels.name}' has labels such as {quoted_list(unseen[:3])}, but the "
            f"model's are {quoted_list(known_classes)}. Spell them alike, or name another column "
            "with --target."
        )
    classes = [*known_classes, *unseen]
    codes = pd.Index(classes).get_indexer(names)[distinct_codes]
    if unseen:
        notes.append(
            f"{(codes >= len(known_classes)).sum()} row(s) have a label that the model never saw "
            f"({quoted_list(unseen)}). They count as errors."
        )
    return codes, classes


def _read_target(raw: RawTable, target: str, classes: list[str]) -> pd.Series:
    """Read the labels that are present. A word such as `NA` is a class if it was in training."""
    column = raw.frame[require_column(target, list(raw.frame), "--target")]
    words = {name.lower() for name in classes} & {*NA_WORDS, *NOT_A_NUMBER}
    meaning = "class" if column.astype("str").str.lower().isin(words).any() else "missing"
    labels = read_labels(column, raw.frame, meaning, raw.warnings).dropna()
    if labels.empty:
        raise DatasetError(f"column '{column.name}' has no labels. Fill it, or use `predict`.")
    if unlabelled := len(column) - len(labels):
        raw.warnings.append(f"{unlabelled} row(s) without a label were left out.")
    return labels


def _read_weights(
    raw: RawTable, rows: pd.Index, options: ReadOptions, trained: str | None
) -> pd.Series | None:
    """Read weights from the named column, or else that of training, or else an ARFF file's own."""
    names, weights = list(raw.frame), raw.weights
    if options.weight == NO_COLUMN and NO_COLUMN not in names:
        return None
    name = require_column(options.weight, names, "weight") if options.weight else None
    if name := name or (trained and find_column(trained, names)):
        weights = row_metadata.read_weights(raw.frame.loc[rows, name], raw, options)
    if weights is not None:
        raw.warnings.append(
            f"Rows count by '{weights.name}', in the scores and in each class's rows."
        )
    elif trained:
        raw.warnings.append(f"The model's rows counted by '{trained}'. These count once each.")
    return None if weights is None else weights[rows]


@dataclass(frozen=True)
class LabelledRows:
    """The rows to score: those with a label and, if they are weighted, a weight above zero."""

    raw: RawTable
    options: ReadOptions
    inputs: pd.DataFrame  # the same rows, in the types that the user gave
    truth: np.ndarray  # positions in `classes`
    classes: list[str]
    positive: int | None
    weights: np.ndarray | None
    groups: np.ndarray | None

    @classmethod
    def read(
        cls, rows: Any, y: Any, options: ReadOptions, card: Card, known_classes: list[str]
    ) -> "LabelledRows":
        """Read a file or a frame, labelled by `y`, `options.target` or else the card's target."""
        target = options.target or card.target
        if is_file(rows):
            keep, frame = KeptRows(subheaders=not card.table_schema.subheaders), None
            raw = files.read(Path(rows), options, [*card.columns, target], keep)
        else:
            frame = as_frame(rows)
            raw = RawTable(as_file_cells(frame.infer_objects()))
        if y is not None:
            if len(y) != len(raw.frame):
                raise DatasetError(f"has {len(raw.frame)} rows, and y {len(y)}. Give one each.")
            raw.frame[target] = as_file_cells(pd.DataFrame({"y": list(y)}))["y"].array
        labels = _read_target(raw, target, known_classes)
        if (weights := _read_weights(raw, labels.index, options, card.weight)) is not None:
            labels, weights = labels[weights > 0], weights[weights > 0].to_numpy()
        inputs = raw.inputs if frame is None else frame.set_axis(raw.frame.index)
        inputs = inputs.loc[labels.index]
        raw = replace(raw, frame=raw.frame.loc[labels.index])
        truth, classes = _encode_labels(labels, known_classes, raw.warnings)
        group = card.group and find_column(card.group, list(raw.frame))
        groups = row_metadata.read_groups(raw.frame[group]).to_numpy() if group else None
        positive = positive_class(card.positive, truth, classes)
        return cls(raw, options, inputs, truth, classes, positive, weights, groups)

    def predict_with(self, model: Model) -> tuple[LabelledPredictions, pd.DataFrame]:
        """Return a model's predictions for these rows, and the features as it read them."""
        reader = model.reader.with_options(self.options)
        features = reader.read_block(self.inputs, checker := reader.checker()).features
        notes = checker.notes(model.accept_shift)
        self.raw.warnings.extend(note for note in notes if note not in self.raw.warnings)
        labels, probabilities = model.answer(features)
        codes = pd.Index(self.classes).get_indexer(match_labels(model.card.classes, self.classes))
        prediction = Prediction(
            codes[pd.Index(model.classes_).get_indexer(labels)],
            probabilities @ np.eye(len(self.classes))[codes],
        )
        labelled = LabelledPredictions(
            self.truth, prediction, self.classes, self.positive, self.weights, self.groups
        )
        return labelled, features
