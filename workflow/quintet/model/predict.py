"""Predict the rows of a user's file with a saved model."""

import pickle
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import InconsistentVersionWarning

from quintet import store
from quintet.data import formats
from quintet.data.prepare import require_column
from quintet.data.record import Columns
from quintet.data.spec import Reading
from quintet.errors import QuintetError, brief, listed
from quintet.model.classifier import EnsembleClassifier
from quintet.model.flag import outdated_note
from quintet.versions import mismatch


def load_model(path: Path) -> Any:
    """A model file, or the folder that holds it. Loading runs its code, so trust it first."""
    path = path / "model.pkl" if path.is_dir() else path
    if not path.is_file():
        raise QuintetError(f"{path}: no such model. Build one with the `model` target.")
    try:
        model = pickle.loads(path.read_bytes())
        version = model.quintet_card_["format"]
    except Exception as error:  # unpickling can raise anything
        raise QuintetError(
            f"{path}: is not a model that loads here ({brief(error)}). Install the versions in "
            "its card.json and any learners of your own, or build it again."
        ) from None
    if version > store.FORMAT:
        raise QuintetError(
            f"{path}: has format {version}, newer than {store.FORMAT}. Upgrade Quintet."
        )
    return model


def load_with_doubts(path: Path) -> tuple[Any, list[str]]:
    """Also whether its study has moved on, and whether it was built with other versions."""
    folder = path if path.is_dir() else path.parent
    if store.format_of(folder / "card.json"):
        store.read_json(folder / "card.json")  # says why, if the data set was skipped
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        model = load_model(path)  # one sentence below stands for a warning per estimator
    doubts = outdated_note(folder), mismatch(model.quintet_card_["versions"])
    return model, [doubt for doubt in doubts if doubt]


def load(folder: store.StrPath) -> Any:
    """A saved model. `predict` and `predict_proba` take a frame, or one row as a dict.

    Loading runs the model's code, so load only what you trust.
    """
    model, doubts = load_with_doubts(Path(folder))
    for doubt in doubts:
        warnings.warn(doubt, stacklevel=2)
    return model


def _split(model: Any) -> tuple[Columns, Any]:
    """How the model reads columns, and the rest of it. Format 1 has that record in its card."""
    if isinstance(model["columns"], Columns):
        return model["columns"], model["ensemble"]
    card = model.quintet_card_
    return Columns(card["features"], card["habits"], card.get("empty_features", []), []), model


def _answers(classifier: Any, features: pd.DataFrame, classes: list[str], both: bool) -> Any:
    """A `prediction` column, and with `both` one of probabilities for each of the `classes`."""
    chances: Any
    if isinstance(classifier, EnsembleClassifier):
        labels, chances = classifier.answer(features)
    elif both and not hasattr(classifier, "predict_proba"):
        raise QuintetError("This model of format 1 gives no probabilities. Build it again.")
    else:
        labels, chances = classifier.predict(features), both and classifier.predict_proba(features)
    if labels.dtype == bool:  # as the training file spelt them
        labels = np.array(classes)[labels.astype(int)]
    columns = {f"p:{name}": chances[:, i] for i, name in enumerate(classes)} if both else {}
    return pd.DataFrame({"prediction": labels, **columns}, features.index)


def _gaps(features: pd.DataFrame, unused: list[str]) -> list[str]:
    """Notes on the columns and rows that gave the model nothing to go by."""
    missing, notes = features.drop(columns=unused).isna(), []
    if empty := list(missing.columns[missing.all()]):
        notes.append(
            f"Column(s) {listed(empty)} are empty in every row, so the predictions may be poor."
        )
    if len(lines := missing.index[missing.all(axis=1)]):
        notes.append(
            f"{len(lines)} row(s) have no values, the first on line {lines[0]}. Their predictions "
            "are guesses."
        )
    return notes


def answer_cells(model: Any, raw: formats.Raw, reading: Reading, probabilities: bool) -> Any:
    """The model's answers for a file's cells. Notes on them go to `raw.warnings`."""
    columns, classifier = _split(model)
    features = columns.read(raw, reading)
    raw.warnings.extend(_gaps(features, columns.empty))
    return _answers(classifier, features, model.quintet_card_["classes"], probabilities)


def predict_file(
    model: Any, path: Path, reading: Reading, keep: Sequence[str] = (), probabilities: bool = False
) -> tuple[pd.DataFrame, list[str]]:
    """The `keep` columns and a `prediction` per row, and notes on what was not seen in training.

    `probabilities` adds a column `p:<class>` for each class.
    """
    with formats.about_file(path):
        raw = formats.read(path, reading, list(model.quintet_card_["features"]), keep_empty=True)
        kept = raw.frame[list({require_column(n, list(raw.frame), "--keep"): 0 for n in keep})]
        answers = answer_cells(model, raw, reading, probabilities)
    kept = kept.rename(columns={name: f"earlier {name}" for name in answers})
    return pd.concat([kept, answers], axis=1), raw.warnings
