"""Keep a note beside a saved model when its study has changed since it was built."""

from pathlib import Path

from quintet import disk

_NOTE = "OUTDATED.txt"
_NOTE_PREFIX = "This model is outdated: "
_NOTE_SUFFIX = ". Build it again, or copy it out of the results folder to keep it as it is."


def flag_outdated(folder: Path, reason: str) -> None:
    """Put the note in a model's folder, or take it out if there is no reason."""
    text = f"{_NOTE_PREFIX}{reason}{_NOTE_SUFFIX}\n"
    if not reason:
        (folder / _NOTE).unlink(missing_ok=True)
    elif outdated_note(folder) != text.strip():
        disk.write_text(folder / _NOTE, text)


def outdated_note(folder: Path) -> str:
    """Read the note in a model's folder, or return "" if the model is current."""
    return (folder / _NOTE).read_text("utf-8").strip() if (folder / _NOTE).is_file() else ""


def outdated_reason(folder: Path) -> str:
    return outdated_note(folder).removeprefix(_NOTE_PREFIX).removesuffix(_NOTE_SUFFIX)
