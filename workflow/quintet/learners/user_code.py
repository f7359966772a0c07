"""Find the user's own modules that a study runs, so that editing one reruns what uses it."""

import ast
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from quintet import disk


def classes_named(value: Any) -> Iterator[str]:
    """Yield the import paths under `class`, at any depth of a learner's `params` and `steps`."""
    if isinstance(value, dict):
        if isinstance(value.get("class"), str):
            yield value["class"]
        value = list(value.values())
    for item in value if isinstance(value, list) else []:
        yield from classes_named(item)


def _module_files(name: str, folder: Path) -> Iterator[Path]:
    """Yield the files under `folder` that importing a dotted name runs."""
    for part in filter(None, name.replace(":", ".").split(".")):
        yield from filter(Path.is_file, (folder / f"{part}.py", folder / part / "__init__.py"))
        folder /= part


def _imported_files(module: Path, folder: Path) -> Iterator[Path]:
    with suppress(SyntaxError, ValueError):  # the pool's check says so, and names the learner
        for node in ast.walk(ast.parse(module.read_bytes())):
            if isinstance(node, ast.Import):
                for alias in node.names:
                    yield from _module_files(alias.name, folder)
            elif isinstance(node, ast.ImportFrom):
                start = module.parents[: node.level][-1] if node.level else folder
                for alias in node.names:
                    yield from _module_files(f"{node.module or ''}.{alias.name}", start)


def user_modules(names: Iterable[str], folder: Path) -> set[Path]:
    """Find the files under `folder` that these import paths run, directly or through imports."""
    modules, pending = set(), [file for name in names for file in _module_files(name, folder)]
    while pending:
        if (module := pending.pop()) not in modules:
            modules.add(module)
            pending += _imported_files(module, folder)
    return modules


def user_module_files(names: Iterable[str]) -> dict[str, Path]:
    """Find the files that these imported names run, leaving out those of installed releases."""
    by_name: dict[str, Path] = {}
    for name in names:
        top = sys.modules[name.partition(".")[0]]
        paths = list(getattr(top, "__path__", [])) or [getattr(top, "__file__", "")]
        for folder in (Path(path).parent for path in paths):
            if not {"site-packages", "dist-packages"} & set(folder.parts):
                files = user_modules([name], folder)
                by_name |= {str(file.relative_to(folder)): file for file in files}
    return dict(sorted(by_name.items()))


def user_module_checksums(names: Iterable[str]) -> dict[str, str]:
    return {name: disk.sha256(file) for name, file in user_module_files(names).items()}


def make_importable(folder: str) -> None:
    if folder and folder not in sys.path:
        sys.path.append(folder)
