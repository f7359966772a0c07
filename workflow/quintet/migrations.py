"""What models and estimators of earlier formats need in order to open.

A pickle names each of its classes by module. Format 2 also carries the source of some of them.
"""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

MOVED_MODULES = {
    "quintet.analysis.diagnosis": "quintet.ensemble.diagnosis",
    "quintet.combiners.own": "quintet.ensemble.combiners.plugins",
    "quintet.combiners.weka_meta": "quintet.ensemble.combiners.weka_meta",
    "quintet.ensemble": "quintet.ensemble.combination",  # its package calls `moved` itself
    "quintet.estimator": "quintet.automl.selector",
    "quintet.own": "quintet.plugins",
    "quintet.racing_estimator": "quintet.automl.classifier",
    "quintet.selection.choice": "quintet.ensemble.selectors.choice",
    "quintet.serving.runtime": "quintet.model.serving.runtime",
}
_PACKAGES = {name.rpartition(".")[0] for name in MOVED_MODULES}

# What an estimator that was pickled in format 2 lacks, to be saved as a folder.
FORMAT_2_ABOUT: dict[str, Any] = {"giveaways": {}, "leaks": {}, "warnings": []}
_LATER_KEYS: dict[str, Any] = {
    **{key: [] for key in ("identifiers", "giveaways", "copies_rows")},
    **{key: {} for key in ("estimate", "error_costs", "monotone")},
    **dict.fromkeys(("positive", "threshold", "top", "group", "weight", "latest")),
    **dict.fromkeys(("reference", "held_out", "sketch")),
    "group_guessed": False,
}


def todays_card(card: dict[str, Any]) -> dict[str, Any]:
    """A model's card of any format, with the keys that it lacks."""
    rule = "likeliest" if card.get("threshold") is None else "fitted"
    return card | {k: value for k, value in (_LATER_KEYS | {"rule": rule}).items() if k not in card}


def moved(module: str, name: str) -> Any:
    """A class by the module that it was in."""
    if module not in MOVED_MODULES or not name[:1].isupper():
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    return getattr(import_module(MOVED_MODULES[module]), name)


class _MovedModules:
    """Stands in for those modules and their packages, once Python has found nothing else."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        known = name in MOVED_MODULES or name in _PACKAGES
        return ModuleSpec(name, self, is_package=name in _PACKAGES) if known else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = lambda name: moved(module.__name__, name)


def find_moved_modules() -> None:
    sys.meta_path.append(_MovedModules())
