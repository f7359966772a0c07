"""Compile functions with numba when they are first called."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

Function = Callable[..., Any]


class _Deferred:
    """A placeholder for a numba function, which puts off numba's slow import until it is needed.

    The first call replaces all the placeholders of the function's module.
    """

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


def _compile_kernel(function: Function) -> Any:
    import numba

    try:
        return numba.njit(cache=True, error_model="numpy")(function)
    except RuntimeError:
        return numba.njit(error_model="numpy")(function)


def _compile_step(function: Function) -> Any:
    import numba

    options: dict[str, Any] = {"forceinline": True, "_nrt": False, "error_model": "numpy"}
    return numba.njit(**options)(function)


def _compile_intrinsic(function: Function) -> Any:
    from numba.extending import intrinsic

    return intrinsic(function)


def kernel(function: Function) -> Any:
    """Compile a function on first use, and cache it on disk if any cache folder is writable."""
    return _Deferred(function, _compile_kernel)


def step(function: Function) -> Any:
    """Compile a helper to be inlined into kernels and cached. It cannot make or return arrays.

    Reference counting is off: counting each array of a tuple at each call triples a search's time.
    """
    return _Deferred(function, _compile_step)


def _popcount(context: Any, word: Any) -> Any:
    import numba

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.uint64), generate


popcount: Any = _Deferred(_popcount, _compile_intrinsic)
