"""The note beside a saved model that its study has moved on."""

from pathlib import Path

from quintet import store

_NOTE = "OUTDATED.txt"


def flag_outdated(folder: Path, reason: str) -> None:
    """Put the note in a model's folder, or take it out if there is no reason."""
    text = (
        f"This model is outdated: {reason}. Build it again with `--model`, or copy it out of the "
        "results folder to keep it as it is.\n"
    )
    if not reason:
        (folder / _NOTE).unlink(missing_ok=True)
    elif outdated_note(folder) != text.strip():
        store.write_text(folder / _NOTE, text)


def outdated_note(folder: Path) -> str:
    """The note's text, or nothing if the model is current."""
    return (folder / _NOTE).read_text("utf-8").strip() if (folder / _NOTE).is_file() else ""
