"""Replace the files of a saved model together, and check them against its card."""

import hashlib
import shutil
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path

from quintet import disk, store
from quintet.errors import QuintetError, SkippedDatasetError
from quintet.model.card import Card, FileRecord

CARD, GRAPH, PICKLE, PAGE = FILES = "card.json", "model.onnx", "model.pkl", "report.html"


def file_record(content: bytes) -> FileRecord:
    return FileRecord(bytes=len(content), sha256=hashlib.sha256(content).hexdigest())


def checked_bytes(path: Path, card: Card) -> bytes:
    """Read one of a model's files, if it is the one on the card."""
    if not path.is_file():
        raise QuintetError(f"{path}: is missing. Copy the model's folder again, or fit again.")
    content = path.read_bytes()
    if card.files.get(path.name) != file_record(content):
        raise QuintetError(
            f"{path}: is damaged, or is not the one saved with {CARD}. Copy the model's folder "
            "again, or fit again."
        )
    return content


def holds_model(folder: Path) -> bool:
    """Say whether a folder has any file of a model, whole or not, other than placeholders."""
    with suppress(QuintetError):
        try:
            store.read_json(folder / CARD)
        except SkippedDatasetError:
            return False
    return any((folder / name).is_file() for name in (CARD, GRAPH, PICKLE))


def _archive_model(folder: Path, archive: Path) -> Path:
    """Copy a model to a new folder in the `archive`, named by when the model was made."""
    present = [folder / name for name in FILES if (folder / name).is_file()]
    stamp = time.strftime("%Y-%m-%d-%H%M%S", time.gmtime(present[0].stat().st_mtime))
    candidates = (archive / (f"{stamp}-{number}" if number else stamp) for number in count())
    destination = next(destination for destination in candidates if not destination.exists())
    with disk.writing(destination):
        scratch = destination.with_name(f"{disk.SCRATCH_PREFIX}{destination.name}")
        scratch.mkdir(parents=True, exist_ok=True)
        for file in present:
            shutil.copy2(file, scratch)
        return scratch.rename(destination)


def write_model(folder: Path, files: Mapping[str, bytes], earlier: Path) -> Path | None:
    """Put these files in place of the folder's model, none of them before all are written.

    Returns where in `earlier` that model was kept, if there was one.
    """
    replaced = holds_model(folder)
    with ExitStack() as staged:
        for name in (name for name in FILES if name in files):  # so the card is renamed last
            staged.enter_context(disk.atomic(folder / name)).write_bytes(files[name])
        archived = _archive_model(folder, earlier) if replaced else None
    for name in (name for name in FILES if replaced and name not in files):
        (folder / name).unlink(missing_ok=True)
    return archived
