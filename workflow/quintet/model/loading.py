"""Open a saved model."""

import warnings
from pathlib import Path

from quintet import store
from quintet.errors import QuintetError, brief
from quintet.model.flag import outdated_note
from quintet.model.folder import CARD, GRAPH, PICKLE, checked_bytes
from quintet.model.saved import SavedModel


def load(folder: store.StrPath, accept_shift: bool = False) -> SavedModel:
    """Open a saved model.

    A model without `model.onnx` runs the code in its pickle, so load one only if you trust it.

    Args:
        folder: The model's folder, or the path of its `card.json`, `model.onnx` or `model.pkl`.
        accept_shift: Whether to answer rows that plainly do not fit those of training. By default
            they raise a `ValueError`.
    """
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
    if note := outdated_note(path):
        warnings.warn(note, stacklevel=2)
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
