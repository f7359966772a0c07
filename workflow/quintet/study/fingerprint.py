"""A checksum of the code a stage uses, so that editing it reruns that stage and no other."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from quintet.home import HOME, LIBRARY

# Every stage stands on these, whether it imports them or not.
_FOUNDATION = {
    LIBRARY / f"{name}.py" for name in ("errors", "home", "job", "portable", "store", "versions")
}
_APART = _FOUNDATION | {LIBRARY / "settings.py"}  # a job's settings are recorded by value


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """At any depth. `ast.walk` would spend most of its time in expressions."""
    for field in ("body", "orelse", "finalbody", "handlers", "cases"):
        for child in getattr(node, field, []):
            yield child
            yield from _statements(child)


@cache
def _parsed(path: Path) -> tuple[str, frozenset[Path]]:
    """A module's code without comments, docstrings or layout, and the modules it imports."""
    tree = ast.parse(path.read_bytes())
    names: set[str] = set()
    for node in _statements(tree):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("quintet"):
            names |= {str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = None
    files = (LIBRARY.joinpath(*name.split(".")[1:]).with_suffix(".py") for name in names)
    return ast.unparse(tree), frozenset(f for f in files if f not in _APART and f.is_file())


def modules(script: str) -> set[Path]:
    """A script and the library modules that it imports, directly or not, above the foundation."""
    found, pending = set(), [HOME / "workflow" / "scripts" / f"{script}.py"]
    while pending:
        if (path := pending.pop()) not in found:
            found.add(path)
            pending += _parsed(path)[1]
    return found


@cache
def fingerprint(script: str) -> str:
    sources = sorted(_parsed(path)[0] for path in modules(script) | _FOUNDATION)
    return hashlib.sha256("\n".join(sources).encode()).hexdigest()[:16]
