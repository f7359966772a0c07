"""Open a saved model."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from quintet import store
from quintet.errors import QuintetError, about_file, brief
from quintet.model.flag import outdated_note
from quintet.model.folder import CARD, GRAPH, PICKLE, checked_bytes
from quintet.model.saved import SavedModel
from quintet.settings import Settings


def load(
    folder: store.StrPath,
    accept_shift: bool = False,
    *,
    error_costs: Mapping[Any, float] | str | None = None,
    threshold: float | None = None,
    top: float | str | None = None,
) -> SavedModel:
    """Open a saved model.

    A model without `model.onnx` runs the code in its pickle, so load one only if you trust it.

    Args:
        folder: The model's folder, or the path of its `card.json`, `model.onnx` or `model.pkl`.
        accept_shift: Whether to answer rows that plainly do not fit those of training. By default
            they raise a `ValueError`.
        error_costs: Answer by these costs of each class, in place of the rule that was saved.
        threshold: Answer `positive` from this probability up, likewise.
        top: Answer `positive` from the probability that this share of held-out rows reached.
    """
    rule = {"error_costs": error_costs, "threshold": threshold, "top": top}
    settings, model = Settings.checked(rule, where=""), open_model(folder, accept_shift)
    if note := outdated_note(model.folder):
        warnings.warn(note, stacklevel=2)
    if any(rule.values()):
        with about_file(folder):
            model.decide_by(settings)
    return model


def open_model(folder: store.StrPath, accept_shift: bool = False) -> SavedModel:
    """As it was saved, and without a word about whether it is outdated."""
    path = Path(folder)
    path = path.parent if path.name in (CARD, GRAPH, PICKLE) else path
    if not (path / CARD).is_file():
        raise QuintetError(
            f"{folder}: no such model. Give the folder with its {CARD}, or build one with "
            "`quintet fit`."
        )
    if not (version := store.format_of(path / CARD)):
        raise QuintetError(f"{path / CARD}: is not a model's card. Copy it again, or fit again.")
    card, graph = store.read_json(path / CARD), None
    card["format"] = version
    try:
        if GRAPH in card.get("files", {}):
            if (path / GRAPH).exists() or not (path / PICKLE).exists():
                graph = checked_bytes(path / GRAPH, card)
            else:
                warnings.warn(f"{path / GRAPH} is missing, so {PICKLE} is used.", stacklevel=2)
        return SavedModel(path, card, graph, accept_shift)
    except (KeyError, TypeError) as error:
        raise QuintetError(
            f"{path / CARD}: is not a model's whole card ({brief(error)}). Copy it again, or fit "
            "again."
        ) from None
