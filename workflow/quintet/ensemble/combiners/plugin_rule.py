"""Wrap a user's combiner as the rule of an ensemble."""

import inspect
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from quintet.plugin import Plugin, read_only


def check_combiner(combiner: Plugin) -> None:
    """Check a plugin's signature. A class is fitted to the truth, and its instance combines."""
    learns = inspect.isclass(combiner.function)
    combiner.require("combiner", "probabilities", *["truth"] * learns)


@dataclass(frozen=True)
class PluginRule:
    """A user's rule from the members' probabilities (members, rows, classes) to the ensemble's."""

    combiner: Plugin  # first, because loading it lets pickle find the class of what was `learnt`
    learnt: Any = None

    @classmethod
    def fitted(cls, name: str, probabilities: np.ndarray, truth: np.ndarray) -> "PluginRule":
        check_combiner(combiner := Plugin.load("combiner", name))
        learns = inspect.isclass(combiner.function)
        return cls(combiner, combiner(probabilities, read_only(truth)) if learns else None)

    def __call__(self, probabilities: np.ndarray) -> np.ndarray:
        combine = (
            self.combiner
            if self.learnt is None
            else replace(self.combiner, function=self.learnt, definition=None)
        )
        result, shape = combine(probabilities), probabilities.shape[1:]
        with suppress(TypeError, ValueError):
            scores = np.asarray(result, float)
            if scores.shape == shape and np.isfinite(scores).all() and (scores >= 0).all():
                scores = scores + (scores.sum(axis=1, keepdims=True) == 0)  # no preference is a tie
                return np.asarray(scores / scores.sum(axis=1, keepdims=True))
        raise combine.fault(
            f"must return an array of the shape (rows, classes), here {shape}, of finite numbers "
            f"from 0 up. It returned {' '.join(repr(result).split()):.60}."
        )
