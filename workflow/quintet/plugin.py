"""Selectors, measures, combiners and metrics in a user's file, named by import path."""

import inspect
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib import invalidate_caches
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeVar

from quintet.errors import QuintetError, brief, suggest
from quintet.settings import METHOD_KEYS

Entry = TypeVar("Entry")
Function = TypeVar("Function", bound=Callable[..., Any])
_PATH = re.compile(r"[^\W\d]\w*(\.[^\W\d]\w*)+")
_MARK = "quintet_method"
_DEFINED: dict[object, Mapping[str, Any]] = {}


def _marking(kind: str, best: str) -> Callable[[Function], Function]:
    if best not in ("highest", "lowest"):
        raise QuintetError(f'Write @quintet.{kind}(best="highest") or best="lowest".')

    def mark(function: Function) -> Function:
        setattr(function, _MARK, (kind, 1 if best == "highest" else -1))
        return function

    return mark


def measure(best: str) -> Callable[[Function], Function]:
    """A decorator that makes a function usable as a diversity measure.

    The function is `f(a, b, truth)` of two learners' labels, or `f(labels, truth)` of all the
    members' labels, and returns a number.

    Args:
        best: Whether a selector should seek its "highest" or its "lowest" value.
    """
    return _marking("measure", best)


def metric(best: str) -> Callable[[Function], Function]:
    """A decorator that makes `f(truth, labels, probabilities)` usable as a metric.

    If rows have weights, the function needs the further argument `weights=None`.

    Args:
        best: Whether the "highest" or the "lowest" value is the best.
    """
    return _marking("metric", best)


def is_path(name: object) -> bool:
    return isinstance(name, str) and bool(_PATH.fullmatch(name))


def define(methods: Mapping[str, Mapping[str, Any]]) -> None:
    """Let the names of a config's `methods` stand for their functions, in this process."""
    _DEFINED.update(methods)


def is_plugin(name: object) -> bool:
    return is_path(name) or name in _DEFINED


def plugin_names(config: Mapping[str, Any], keys: Iterable[str] = METHOD_KEYS) -> list[str]:
    """Those that these settings name."""
    values = (config.get(key) for key in keys if key in METHOD_KEYS)
    names = (
        name for value in values for name in (value if isinstance(value, list | tuple) else [value])
    )
    return [str(name) for name in names if is_path(name) or name in config.get("methods", ())]


def path_of(name: str) -> str:
    return str(_DEFINED[name]["function"]) if name in _DEFINED else name


@dataclass(frozen=True)
class Plugin:
    """A user's function. Whatever goes wrong with it is an error that names it."""

    kind: str
    name: str
    function: Callable[..., Any]
    definition: Mapping[str, Any] | None = None  # among a config's `methods`

    @classmethod
    def load(cls, kind: str, name: str, definition: Mapping[str, Any] | None = None) -> "Plugin":
        """From an installed module, or one in the working folder."""
        definition = definition or _DEFINED.get(name)
        if (folder := str(Path.cwd())) not in sys.path:
            sys.path.append(folder)
            invalidate_caches()
        try:
            function = resolve_name(definition["function"] if definition else name)
        except Exception as error:  # importing runs the user's code
            raise QuintetError(
                f"The {kind} '{name}' cannot be imported ({brief(error)}). Its file must be in "
                "the working folder, or installed."
            ) from None
        return cls(getattr(function, _MARK, [kind])[0], name, function, definition)

    def __reduce__(self) -> tuple[Any, ...]:
        return Plugin.load, (self.kind, self.name, self.definition)

    @property
    def params(self) -> Mapping[str, Any]:
        return (self.definition or {}).get("params", {})

    @property
    def sign(self) -> int:
        """1 if a measure's or a metric's highest value is the best, and else -1."""
        return int(getattr(self.function, _MARK)[1])

    def fault(self, what: str) -> QuintetError:
        return QuintetError(f"The {self.kind} '{self.name}' {what}")

    def takes(self, count: int) -> bool:
        with suppress(TypeError, ValueError):
            seed = {"seed": 0} if self.kind == "selector" and self.has("seed") else {}
            inspect.signature(self.function).bind(*range(count), **self.params, **seed)
            return True
        return False

    def has(self, argument: str) -> bool:
        """Whether it takes this one, and the config gives it no value."""
        return argument in inspect.signature(self.function).parameters.keys() - self.params

    def require(self, kind: str, *arguments: str) -> None:
        if kind in ("measure", "metric") and not hasattr(self.function, _MARK):
            raise self.fault(f'needs @quintet.{kind}(best="highest") or "lowest" above it.')
        if self.kind != kind:
            raise self.fault(f"is named as a {kind}. Name it under its own setting.")
        if not self.takes(len(arguments)):
            raise self.fault(f"must be a function of ({', '.join([*arguments, *self.params])}).")

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        try:
            return self.function(*arguments, **named, **self.params)
        except Exception as error:  # it can raise anything
            raise self.fault(f"failed ({brief(error)}).") from error

    def number(self, *arguments: Any, **named: Any) -> float:
        found = self(*arguments, **named)
        if (
            isinstance(found, str)
            or getattr(found, "shape", ()) != ()
            or not hasattr(found, "__float__")
        ):
            raise self.fault(f"returned {found!r:.60}. It must return one number.")
        return float(found)


def read_only(array: Any) -> Any:
    """A view, so that a user's function cannot change what other methods see."""
    view = array.view()
    view.flags.writeable = False
    return view


class Registry(dict[str, Entry]):
    """The built-in methods of one kind. An import path gives what `adopt` makes of the function."""

    def __init__(
        self, kind: str, entries: Mapping[str, Entry], adopt: Callable[[Plugin], Entry]
    ) -> None:
        super().__init__(entries)
        self._kind, self._adopt = kind, adopt

    def __missing__(self, name: str) -> Entry:
        if not is_plugin(name):
            raise KeyError(name)
        return self._adopt(Plugin.load(self._kind, name))


def require(kind: str, name: str, choices: Any) -> None:
    """A user's own method is imported and checked."""
    if isinstance(choices, Registry) and is_plugin(name):
        choices[name]
    elif name not in choices:
        raise QuintetError(f"Unknown {kind} '{name}'. {suggest(name, choices)}")
