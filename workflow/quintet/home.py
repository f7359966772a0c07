"""Locate the workflow's own files, in a checkout or an installed wheel."""

from pathlib import Path

LIBRARY = Path(__file__).resolve().parent
IN_CHECKOUT = (LIBRARY.parent / "Snakefile").exists()
HOME = LIBRARY.parents[1] if IN_CHECKOUT else LIBRARY.parent / "quintet_workflow"


def locate(path: str | Path) -> Path:
    """Find the user's file, or else the built-in one if the path starts with `resources/`."""
    path = Path(path).expanduser()
    if not path.exists() and path.parts[:1] == ("resources",) and (HOME / path).exists():
        return HOME / path
    return path
