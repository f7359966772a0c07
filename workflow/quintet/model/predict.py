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


def predict_file(
    model: Any, path: Path, reading: Reading, keep: Sequence[str] = ()
) -> tuple[pd.DataFrame, list[str]]:
    """The `keep` columns and a `prediction` per row, and notes on what was not seen in training."""
    card = model.quintet_card_
    with formats.about_file(path):
        raw = formats.read(path, reading, list(card["features"]))
        names = list(raw.frame)
        found = {name: find_column(name, names) for name in card["features"]}
        if absent := [name for name, column in found.items() if column is None]:
            raise DatasetError(
                f"lacks the column(s) {', '.join(map(repr, absent[:10]))}, which the model was "
                "trained on. Add them, with empty cells if the values are unknown."
            )
        cells = raw.frame[list(found.values())].set_axis(list(found), axis=1)
        numeric = {name: kind for name, kind in card["features"].items() if isinstance(kind, str)}
        raw.habits.update(
            card["habits"]
        )  # what the training file showed, where this one is unclear
        features = columns.typed(replace(raw, frame=cells[list(numeric)]), reading, numeric)
        kept = raw.frame[list({require_column(name, names, "--keep"): 0 for name in keep})]
    notes = list(raw.warnings)
    features = features.reindex(cells.index)
    for name, known in card["features"].items():
        if name not in numeric:
            features[name] = _as_known(cells[name], known)
            unseen = features[name].dropna().loc[lambda v, known=known: ~v.isin(known)]
            if len(unseen):
                notes.append(
                    f"Column '{name}' has {len(unseen)} value(s) not seen in training, such as "
                    f"'{unseen.iloc[0]}'. They count as unknown."
                )
    labels = pd.Series(model.predict(features), cells.index, name="prediction")
    return pd.concat(
        [kept.rename(columns={"prediction": "earlier prediction"}), labels], axis=1
    ), notes
