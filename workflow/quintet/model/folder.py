"""The files of a saved model, and the card's record of which belong together."""

import hashlib
from pathlib import Path
from typing import Any

from quintet import store

PRODUCER = "quintet"  # stands in the first bytes of an ONNX file


def _record(content: bytes) -> dict[str, Any]:
    return {"bytes": len(content), "sha256": hashlib.sha256(content).hexdigest()}


def compiled_path(pickled: store.StrPath) -> Path:
    return Path(pickled).with_suffix(".onnx")


def write_model(
    path: Path, card_path: Path, card: dict[str, Any], pickled: bytes, compiled: bytes | None
) -> dict[str, Any]:
    """Returns the card as written. An earlier model's compiled file does not outlast it."""
    files, beside = {path: pickled}, compiled_path(path)
    if compiled is not None:
        files[beside] = compiled
    elif beside.is_file() and PRODUCER.encode() in beside.read_bytes()[:32]:
        beside.unlink()
    for file, content in files.items():
        with store.atomic(file) as scratch:
            scratch.write_bytes(content)
    card = card | {"files": {file.name: _record(content) for file, content in files.items()}}
    store.write_json(card_path, card)
    return card


def read_compiled(path: Path, card: dict[str, Any]) -> tuple[bytes, bytes] | None:
    """The pickle at `path` and its compiled twin, if both are as the card has them."""
    files = [file for file in (path, compiled_path(path)) if file.name in card.get("files", {})]
    if len(set(files)) < 2 or not all(file.is_file() for file in files):
        return None
    pickled, compiled = (file.read_bytes() for file in files)
    recorded = [card["files"][file.name] for file in files]
    return (pickled, compiled) if recorded == [_record(pickled), _record(compiled)] else None
