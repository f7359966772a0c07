"""Predictions as bit sets, 64 examples to a word, and the means to compile code over them."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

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


class PackedLabels(NamedTuple):
    """Examples are grouped by weight, and each group is padded to whole words.

    On a padding bit every learner is right and the truth is class 0, so no vote is lost there.
    """

    right: np.ndarray  # (learners, words): predicted the truth
    planes: np.ndarray  # (learners, label bits, words): the predicted label in binary
    earlier: np.ndarray  # (learners, words): predicted a label that beats the truth in a tie
    first: np.ndarray  # (words,): the truth is class 0, which wins every tie
    weight: np.ndarray  # (words,): of each example in the word
    padding: int


def pack(labels: np.ndarray, truth: np.ndarray, weights: np.ndarray | None = None) -> PackedLabels:
    """Pack class codes of shape (learners, examples). `weights` are whole numbers."""
    weights = np.ones(len(truth), np.int64) if weights is None else weights
    values, counts = np.unique(weights, return_counts=True)
    words = -(-counts // 64)
    slots = np.empty(len(truth), np.intp)
    offsets = 64 * (words.cumsum() - words) - (counts.cumsum() - counts)
    slots[np.argsort(weights, kind="stable")] = np.arange(len(truth)) + offsets.repeat(counts)
    highest = int(max(labels.max(), truth.max()))
    narrowest = np.min_scalar_type(-highest - 1)
    padded = np.zeros((len(labels) + 1, 64 * words.sum()), narrowest)
    padded[:-1, slots], padded[-1, slots] = labels.astype(narrowest, copy=False), truth
    votes, truths = padded[:-1], padded[-1]

    def bits(flags: np.ndarray) -> np.ndarray:
        return np.packbits(flags, axis=-1, bitorder="little").view(np.uint64)

    depth = max(1, highest.bit_length())
    planes = np.stack([bits(votes & (1 << bit) != 0) for bit in range(depth)], axis=1)
    weight = values.repeat(words).astype(np.int64)
    padding = len(truths) - len(truth)
    return PackedLabels(
        bits(votes == truths), planes, bits(votes < truths), bits(truths == 0), weight, padding
    )
