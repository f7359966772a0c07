"""Checksum the code that a stage uses, so that editing it reruns that stage and no other."""

import ast
import hashlib
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from quintet import store
from quintet.errors import QuintetError
from quintet.home import HOME, LIBRARY

_SCRIPTS = HOME / "workflow" / "scripts"
# Every stage stands on these, whether it imports them or not.
_FOUNDATION = {
    LIBRARY / f"{name}.py"
    for name in (
        "csv_io",
        "disk",
        "errors",
        "format_version",
        "home",
        "pipeline/job",
        "store",
        "versions",
    )
}
# A job's settings are recorded by value. How records and earlier files are kept decides nothing.
_NOT_FOLLOWED = _FOUNDATION | {
    LIBRARY / f"{name}.py"
    for name in ("settings", "setting_types", "pipeline/provenance", "pipeline/set_aside")
}
_NOT_FOLLOWED |= {*LIBRARY.glob("migrations/*.py")}


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Yield the statements at any depth. `ast.walk` would spend most of its time in expressions."""
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        for child in getattr(node, field, []):
            yield child
            yield from _statements(child)


@cache
def _read_source(path: Path) -> bytes:
    """Read a file only once, so that a checksum is saved for the very text that gave it."""
    return path.read_bytes()


@cache
def _parsed(path: Path) -> tuple[str, frozenset[Path]]:
    """Return a module's code without comments, docstrings or layout, and the modules it imports."""
    tree = ast.parse(_read_source(path))
    names: set[str] = set()
    for node in _statements(tree):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("quintet"):
            names |= {str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = None
    files = (LIBRARY.joinpath(*name.split(".")[1:]).with_suffix(".py") for name in names)
    return ast.unparse(tree), frozenset(f for f in files if f not in _NOT_FOLLOWED and f.is_file())


def modules(script: str) -> set[Path]:
    """Find a script and the library modules it imports, directly or not, above the foundation."""
    visited, pending = set(), [_SCRIPTS / f"{script}.py"]
    while pending:
        if (path := pending.pop()) not in visited:
            visited.add(path)
            pending += _parsed(path)[1]
    return visited


@cache
def _library_checksum() -> str:
    """Checksum every byte of the library and the scripts, and the Python that parses them."""
    checksum = hashlib.sha256(sys.version.encode())
    for path in sorted([*LIBRARY.rglob("*.py"), *_SCRIPTS.glob("*.py")]):
        if path.is_file():  # an editor's lock can be a link to nothing
            checksum.update(b"%b\0%b\0" % (bytes(path), _read_source(path)))
    return checksum.hexdigest()


@cache
def fingerprint(script: str) -> str:
    """Checksum the code that a script uses.

    Parsing takes seconds, so the result is saved beside Python's compiled code if that is writable.
    """
    cache_path = LIBRARY / "__pycache__" / f"{script}.fingerprint.json"
    with suppress(QuintetError, KeyError):
        return str(store.read_json(cache_path)[_library_checksum()])
    sources = sorted(_parsed(path)[0] for path in modules(script) | _FOUNDATION)
    checksum = hashlib.sha256("\n".join(sources).encode()).hexdigest()[:16]
    with suppress(QuintetError):
        store.write_json(cache_path, {_library_checksum(): checksum})
    return checksum
