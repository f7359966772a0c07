"""Load and check a user's selectors, measures, combiners and metrics, named by import path."""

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
_IMPORT_PATH = re.compile(r"[^\W\d]\w*(\.[^\W\d]\w*)+")
_MARK_ATTRIBUTE = "quintet_method"
_DEFINITIONS: dict[object, Mapping[str, Any]] = {}


def _make_decorator(kind: str, best: str) -> Callable[[Function], Function]:
    if best not in ("highest", "lowest"):
        raise QuintetError(f'Write @quintet.{kind}(best="highest") or best="lowest".')

    def mark(function: Function) -> Function:
        setattr(function, _MARK_ATTRIBUTE, (kind, 1 if best == "highest" else -1))
        return function

    return mark


def measure(best: str) -> Callable[[Function], Function]:
    """Decorate a function so that it can be used as a diversity measure.

    The function is `f(a, b, truth)` of two learners' labels, or `f(labels, truth)` of all the
    members' labels, and returns a number.

    Args:
        best: Whether a selector should seek its "highest" or its "lowest" value.
    """
    return _make_decorator("measure", best)


def metric(best: str) -> Callable[[Function], Function]:
    """Decorate `f(truth, labels, probabilities)` so that it can be used as a metric.

    If rows have weights, the function needs the further argument `weights=None`.

    Args:
        best: Whether the "highest" or the "lowest" value is the best.
    """
    return _make_decorator("metric", best)


def is_import_path(name: object) -> bool:
    return isinstance(name, str) and bool(_IMPORT_PATH.fullmatch(name))


def define_plugins(methods: Mapping[str, Mapping[str, Any]]) -> None:
    """Let the names of a config's `methods` stand for their functions, in this process."""
    _DEFINITIONS.update(methods)


def is_plugin(name: object) -> bool:
    return is_import_path(name) or name in _DEFINITIONS


def plugin_names(config: Mapping[str, Any], keys: Iterable[str] = METHOD_KEYS) -> list[str]:
    """List the user's own methods that the settings in `keys` name."""
    values = (config.get(key) for key in keys if key in METHOD_KEYS)
    names = (
        name for value in values for name in (value if isinstance(value, list | tuple) else [value])
    )
    return [
        str(name) for name in names if is_import_path(name) or name in config.get("methods", ())
    ]


def import_path_of(name: str) -> str:
    return str(_DEFINITIONS[name]["function"]) if name in _DEFINITIONS else name


@dataclass(frozen=True)
class Plugin:
    """A user's function. Whatever goes wrong with it is an error that names it."""

    kind: str
    name: str
    function: Callable[..., Any]
    definition: Mapping[str, Any] | None = None  # its entry in a config's `methods`

    @classmethod
    def load(cls, kind: str, name: str, definition: Mapping[str, Any] | None = None) -> "Plugin":
        """Import a plugin from an installed module, or from one in the working folder."""
        definition = definition or _DEFINITIONS.get(name)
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
        return cls(getattr(function, _MARK_ATTRIBUTE, [kind])[0], name, function, definition)

    def __reduce__(self) -> tuple[Any, ...]:
        return Plugin.load, (self.kind, self.name, self.definition)

    @property
    def params(self) -> Mapping[str, Any]:
        return (self.definition or {}).get("params", {})

    @property
    def sign(self) -> int:
        """The direction of a measure or a metric: 1 if its highest value is best, else -1."""
        return int(getattr(self.function, _MARK_ATTRIBUTE)[1])

    def fault(self, problem: str) -> QuintetError:
        return QuintetError(f"The {self.kind} '{self.name}' {problem}")

    def takes(self, argument_count: int) -> bool:
        with suppress(TypeError, ValueError):
            seed = {"seed": 0} if self.kind == "selector" and self.has("seed") else {}
            inspect.signature(self.function).bind(*range(argument_count), **self.params, **seed)
            return True
        return False

    def has(self, argument: str) -> bool:
        """Say whether the function takes an argument to which the config gives no value."""
        return argument in inspect.signature(self.function).parameters.keys() - self.params

    def require(self, kind: str, *arguments: str) -> None:
        if kind in ("measure", "metric") and not hasattr(self.function, _MARK_ATTRIBUTE):
            raise self.fault(f'needs @quintet.{kind}(best="highest") or "lowest" above it.')
        if self.kind != kind:
            raise self.fault(f"is named as a {kind}. Name it under its own setting.")
        if not self.takes(len(arguments)):
            raise self.fault(f"must be a function of ({', '.join([*arguments, *self.params])}).")

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        try:
            return self.function(*arguments, **keywords, **self.params)
        except Exception as error:  # it can raise anything
            raise self.fault(f"failed ({brief(error)}).") from error

    def number(self, *arguments: Any, **keywords: Any) -> float:
        result = self(*arguments, **keywords)
        if (
            isinstance(result, str)
            or getattr(result, "shape", ()) != ()
            or not hasattr(result, "__float__")
        ):
            raise self.fault(f"returned {result!r:.60}. It must return one number.")
        return float(result)


def read_only(array: Any) -> Any:
    """Return a read-only view, so that a user's function cannot change what other methods see."""
    view = array.view()
    view.flags.writeable = False
    return view


class Registry(dict[str, Entry]):
    """The built-in methods of one kind. A plugin is loaded on lookup and wrapped by `adopt`."""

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
    """Raise unless `name` is among the choices, or is a plugin that loads and passes its checks."""
    if isinstance(choices, Registry) and is_plugin(name):
        choices[name]
    elif name not in choices:
        raise QuintetError(f"Unknown {kind} '{name}'. {suggest(name, choices)}")
