"""Open a saved model by the fastest way that gives its answers."""

import pickle
import warnings
from pathlib import Path
from typing import Any

from quintet import store
from quintet.errors import QuintetError, brief
from quintet.model.flag import outdated_note
from quintet.model.folder import read_compiled


def _pickle_at(path: Path) -> Path:
    if path.is_dir():
        return path / "model.pkl"
    return path.with_suffix(".pkl") if path.suffix == ".onnx" else path


def load_model(path: Path) -> Any:
    """A model file, or the folder that holds it. Loading runs its code, so trust it first."""
    path = _pickle_at(path)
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


def _in_python(path: Path) -> tuple[Any, str | None]:
    from sklearn.exceptions import InconsistentVersionWarning

    from quintet.versions import mismatch

    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        model = load_model(path)  # one sentence stands for a warning per estimator
    return model, mismatch(model.quintet_card_["versions"])


def load_with_doubts(path: Path) -> tuple[Any, list[str]]:
    """Also whether its study has moved on, and whether it was built with other versions."""
    path, card = _pickle_at(path), dict[str, Any]()
    if version := store.format_of(beside := path.with_name("card.json")):
        card = store.read_json(beside) | {"format": version}  # says why, if the data was skipped
    doubts: list[str | None] = [outdated_note(path.parent)]
    if files := read_compiled(path, card):
        from quintet.model.compiled import CompiledModel

        return CompiledModel(card, *files), list(filter(None, doubts))
    model, other_versions = _in_python(path)
    if path.suffix == ".pkl" and {path.name, f"{path.stem}.onnx"} <= set(card.get("files", [])):
        doubts.append(
            f"{path.stem}.onnx is missing, or is not the one saved with {path.name}. The slower "
            "Python model is used."
        )
    return model, list(filter(None, [*doubts, other_versions]))


def load(folder: store.StrPath) -> Any:
    """A saved model. `predict` and `predict_proba` take a frame, or one row as a dict.

    Loading runs the model's code, so load only what you trust.
    """
    model, doubts = load_with_doubts(Path(folder))
    for doubt in doubts:
        warnings.warn(doubt, stacklevel=2)
    return model
