"""A user's own combiner, as the rule of an ensemble."""

import inspect
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from quintet.plugin import Plugin, read_only


def check_combiner(combiner: Plugin) -> None:
    """A function combines. A class first learns how, and then its instance combines."""
    learns = inspect.isclass(combiner.function)
    combiner.require("combiner", "probabilities", *["truth"] * learns)


@dataclass(frozen=True)
class PluginRule:
    """From the members' probabilities (members, rows, classes) to the ensemble's."""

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
        found, shape = combine(probabilities), probabilities.shape[1:]
        with suppress(TypeError, ValueError):
            given = np.asarray(found, float)
            if given.shape == shape and np.isfinite(given).all() and (given >= 0).all():
                given = given + (given.sum(axis=1, keepdims=True) == 0)  # no preference is a tie
                return np.asarray(given / given.sum(axis=1, keepdims=True))
        raise combine.fault(
            f"must return an array of the shape (rows, classes), here {shape}, of finite numbers "
            f"from 0 up. It returned {' '.join(repr(found).split()):.60}."
        )
