"""Let a pickled model load where Quintet is not installed.

A `Portable` object is pickled with the source of the modules in `CARRIED`. It loads as Quintet's
own class if Quintet can be imported, and otherwise from that source, as a private package. These
modules may import only each other, NumPy, pandas and scikit-learn, and pyarrow to parse text.
Saved models name the portable classes and their attributes, so neither may be renamed.
"""

import hashlib
import sys
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

CARRIED = (
    *("ensemble", "errors", "portable", "combiners.label_tree", "combiners.meta_models"),
    *("data.cells", "data.columns", "data.frames", "data.numbers", "data.raw", "data.record"),
    *("data.spec", "data.times", "data.words", "learners.member", "model.classifier"),
    *("data.reader", "model.memory"),
)
_REVIVE = "exec(sources['portable'], scope) or scope['Reviver'](sources)"


class Reviver:
    """Makes empty instances for pickle to fill, and imports from the carried source if need be."""

    def __init__(self, sources: dict[str, str]) -> None:
        self.sources = sources
        self.package = "_quintet_" + hashlib.sha256(repr(sources).encode()).hexdigest()[:12]

    def __reduce__(self) -> tuple[Any, ...]:
        return eval, (_REVIVE, {"sources": self.sources, "scope": {"__name__": "quintet_reviver"}})

    def __call__(self, module: str, name: str) -> Any:
        installed = find_spec("quintet") and find_spec("quintet.portable")
        if not installed and self.package not in sys.modules:
            sys.meta_path.append(self)
        package = "quintet" if installed else self.package
        return object.__new__(getattr(import_module(f"{package}.{module}"), name))

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        package, _, module = name.partition(".")
        folders = {"", *(carried.rpartition(".")[0] for carried in self.sources)}
        if package != self.package or module not in {*self.sources, *folders}:
            return None
        return ModuleSpec(name, self, is_package=module in folders)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        source = self.sources.get(module.__name__.partition(".")[2], "")
        source = source.replace("from quintet.", f"from {self.package}.")
        exec(compile(source, module.__name__, "exec"), vars(module))


@cache
def _reviver() -> Reviver:
    if carried := getattr(__spec__.loader, "sources", None):
        return Reviver(carried)
    files = {name: Path(__file__).parent.joinpath(*name.split(".")) for name in CARRIED}
    return Reviver(
        {name: path.with_suffix(".py").read_text("utf-8") for name, path in files.items()}
    )


class Portable:
    """A subclass outside the carried modules is pickled as usual, and needs Quintet to load."""

    def __reduce_ex__(self, protocol: Any) -> Any:
        module = type(self).__module__.partition(".")[2]
        if module not in CARRIED:
            return super().__reduce_ex__(protocol)
        return _reviver(), (module, type(self).__name__), self.__getstate__()
