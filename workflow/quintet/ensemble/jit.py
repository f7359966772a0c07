"""Decorators that compile a function with numba when it is first called."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

Function = Callable[..., Any]


class _Deferred:
    """Stands for a numba function until one of its module is called, so that numba, which is slow
    to load, is loaded only by those who compute."""

    def __init__(self, function: Function, decorate: Callable[[Function], Any]) -> None:
        self._function, self._decorate = function, decorate

    @cached_property
    def _decorated(self) -> Any:
        return self._decorate(self._function)

    @cached_property
    def _ready(self) -> Any:
        names = self._function.__globals__  # where numba looks up what a kernel calls
        names.update({n: v._decorated for n, v in names.items() if isinstance(v, _Deferred)})
        return self._decorated

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self._ready(*arguments, **options)


def _as_kernel(function: Function) -> Any:
    import numba

    try:
        return numba.njit(cache=True, error_model="numpy")(function)
    except RuntimeError:
        return numba.njit(error_model="numpy")(function)


def _as_step(function: Function) -> Any:
    import numba

    options: dict[str, Any] = {"forceinline": True, "_nrt": False, "error_model": "numpy"}
    return numba.njit(**options)(function)


def _as_intrinsic(function: Function) -> Any:
    from numba.extending import intrinsic

    return intrinsic(function)


def kernel(function: Function) -> Any:
    """Compile on first use. The result is cached on disk if any cache folder is writable."""
    return _Deferred(function, _as_kernel)


def step(function: Function) -> Any:
    """A part of a kernel, inlined into it and cached with it. It cannot make or return arrays.

    Reference counting is off: counting each array of a tuple at each call triples a search's time.
    """
    return _Deferred(function, _as_step)


def _popcount(context: Any, word: Any) -> Any:
    import numba

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.uint64), generate


popcount: Any = _Deferred(_popcount, _as_intrinsic)
