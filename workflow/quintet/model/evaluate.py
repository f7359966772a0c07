"""Score a saved model on labelled rows."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from quintet.data.checks.shift import Survey
from quintet.data.columns import ties
from quintet.data.columns.labels import read_labels
from quintet.data.columns.words import NA_WORDS, NOT_A_NUMBER, Vocabulary
from quintet.data.formats import files
from quintet.data.positive import positive_class
from quintet.data.spec import MAX_CLASSES, Reading, find_column, require_column
from quintet.ensemble.combination import Prediction
from quintet.ensemble.diagnosis import Diagnosis
from quintet.ensemble.estimate import score_of_one_model
from quintet.ensemble.metrics import METRICS
from quintet.errors import DatasetError, about_file, listed
from quintet.model.predict import answers_for
from quintet.model.saved import SavedModel
from quintet.model.sketch import Seen, seen_share


@dataclass(frozen=True)
class Evaluation:
    """`scores` has a row per metric: `value`, `low`, `high`, `commonest`, and the card's figure.

    `seen` is None for a model whose card has no sketch.
    """

    diagnosis: Diagnosis
    scores: pd.DataFrame
    notes: list[str]
    seen: Seen | None


def _codes(labels: pd.Series, known: list[str], notes: list[str]) -> tuple[np.ndarray, list[str]]:
    """Positions in the known classes, followed by those that the model never saw."""
    vocabulary, (rows, written) = Vocabulary(known), pd.factorize(labels.astype("str"))
    matches = (vocabulary.matches(w) or vocabulary.matches(w.removesuffix(".")) for w in written)
    names = [own[0] if len(own) == 1 else w for own, w in zip(matches, written, strict=True)]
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


def _scores(found: Diagnosis, groups: np.ndarray | None, card: dict[str, Any]) -> pd.DataFrame:
    given = found.truth, found.prediction, found.classes, found.positive, groups
    return pd.DataFrame(
        {"metric": name}
        | score_of_one_model(metric, *given)
        | {"expected": card.get("estimate", {}).get(name, {}).get("value", np.nan)}
        for name, metric in METRICS.items()
    )


def evaluate_file(model: SavedModel, path: Path, reading: Reading) -> Evaluation:
    """The labels are in `reading.target`, or else in the column that they were in in training."""
    card = model.quintet_card_
    known, wanted = card["classes"], reading.target or card["target"]
    with about_file(path):
        raw = files.read(path, reading, [*model.reader.features, wanted])
        column = raw.frame[require_column(wanted, list(raw.frame), "--target")]
        meaning = (
            "class"
            if column.astype("str").str.lower().isin(_na_classes(known)).any()
            else "missing"
        )
        labels = read_labels(column, raw.frame, meaning, raw.warnings).dropna()
        if labels.empty:
            raise DatasetError(f"column '{column.name}' has no labels. Fill it, or use `predict`.")
        if unlabelled := len(column) - len(labels):
            raw.warnings.append(f"{unlabelled} row(s) without a label were left out.")
        raw = replace(raw, frame=raw.frame.loc[labels.index])
        truth, classes = _codes(labels, known, raw.warnings)
        features = model.reader.read(raw, reading, survey := Survey(model.reader.expected))
        raw.warnings.extend(survey.notes(model.accept_shift))
        answers = answers_for(model, features, probabilities=True)
        group = card.get("group") and find_column(card["group"], list(raw.frame))
        groups = ties.read_groups(raw.frame[group]).to_numpy() if group else None
    said = _codes(answers.pop("prediction"), known, [])[0]
    probabilities = np.pad(answers.to_numpy(float), ((0, 0), (0, len(classes) - len(known))))
    positive = positive_class(card.get("positive") or None, truth, classes)
    found = Diagnosis(truth, Prediction(said, probabilities), classes, positive)
    seen = seen_share(card["sketch"], features) if "sketch" in card else None
    return Evaluation(found, _scores(found, groups, card), raw.warnings, seen)


def _na_classes(known: list[str]) -> set[str]:
    """Words such as `NA`, if training took them for a class."""
    return {name.lower() for name in known} & {*NA_WORDS, *NOT_A_NUMBER}
