"""Predict the rows of a user's file with a saved model."""

import pickle
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from quintet import store
from quintet.data import columns, formats
from quintet.data.prepare import require_column
from quintet.data.spec import Reading, find_column
from quintet.errors import DatasetError, QuintetError, brief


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


def _listed(names: list[str]) -> str:
    return ", ".join(map(repr, names[:10])) + (", ..." if names[10:] else "")


def _as_known(column: pd.Series, known: list[str]) -> pd.Series:
    """Each value as it was spelt in training, if only case or number format differs."""

    def key(text: pd.Series) -> pd.Series:
        return columns.plain_words(text).str.casefold()

    text, seen = column.astype("str"), pd.Series(known, dtype="str")
    spelling = seen.set_axis(key(seen))
    spelling = spelling[~spelling.index.duplicated(keep=False)]
    cleaned = columns.as_categories(text).astype("str")
    respelt = key(cleaned).map(spelling).astype("str").fillna(cleaned)
    return text.where(text.isin(known), respelt).astype("category")


def _features(raw: formats.Raw, card: dict[str, Any], reading: Reading) -> pd.DataFrame:
    """The model's columns, read as in training. Doubts go to `raw.warnings`."""
    names = list(raw.frame)
    found = {name: find_column(name, names) for name in card["features"]}
    if absent := [name for name, column in found.items() if column is None]:
        raise DatasetError(
            f"lacks the column(s) {_listed(absent)}, which the model was trained on. Add them, "
            "with empty cells if the values are unknown."
        )
    cells = raw.frame[list(found.values())].set_axis(list(found), axis=1)
    unused = card.get("empty_features", [])
    if filled := [name for name in unused if columns.as_categories(cells[name]).count()]:
        raw.warnings.append(
            f"Column(s) {_listed(filled)} were empty in training, so their values are not used."
        )
    cells[unused] = ""
    kinds = {name: kind for name, kind in card["features"].items() if isinstance(kind, str)}
    raw.habits.update(card["habits"])  # what the training file showed, where this one is unclear
    features = columns.typed(replace(raw, frame=cells[list(kinds)]), reading, kinds)
    for name, known in card["features"].items():
        if name not in kinds:
            features[name] = _as_known(cells[name], known)
            unseen = features[name].dropna().loc[lambda v, known=known: ~v.isin(known)]
            if len(unseen):
                raw.warnings.append(
                    f"Column '{name}' has {len(unseen)} value(s) not seen in training, such as "
                    f"'{unseen.iloc[0]}'. They count as unknown."
                )
    return features


def _gaps(features: pd.DataFrame, unused: list[str]) -> list[str]:
    """Notes on the columns and rows that gave the model nothing to go by."""
    missing, notes = features.drop(columns=unused).isna(), []
    if empty := list(missing.columns[missing.all()]):
        notes.append(
            f"Column(s) {_listed(empty)} are empty in every row, so the predictions may be poor."
        )
    if len(lines := missing.index[missing.all(axis=1)]):
        notes.append(
            f"{len(lines)} row(s) have no values, the first on line {lines[0]}. Their predictions "
            "are guesses."
        )
    return notes


def predict_file(
    model: Any, path: Path, reading: Reading, keep: Sequence[str] = ()
) -> tuple[pd.DataFrame, list[str]]:
    """The `keep` columns and a `prediction` per row, and notes on what was not seen in training."""
    card = model.quintet_card_
    with formats.about_file(path):
        raw = formats.read(path, reading, list(card["features"]), keep_empty=True)
        features = _features(raw, card, reading)
        kept = raw.frame[list({require_column(n, list(raw.frame), "--keep"): 0 for n in keep})]
    labels = pd.Series(model.predict(features), features.index, name="prediction")
    table = pd.concat([kept.rename(columns={"prediction": "earlier prediction"}), labels], axis=1)
    return table, raw.warnings + _gaps(features, card.get("empty_features", []))
