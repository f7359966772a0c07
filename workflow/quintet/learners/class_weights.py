"""Learners are fitted on class codes, so weights keyed by the user's labels are translated."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from quintet.data.columns.words import label_position
from quintet.errors import listed


def _by_position(weights: Mapping[Any, float], names: Sequence[str]) -> dict[int, float]:
    """Keys are labels if they all can be, and else positions among the sorted labels."""
    found = {label_position(key, names): weight for key, weight in weights.items()}
    if None not in found:
        return {position or 0: weight for position, weight in found.items()}
    if all(key in range(len(names)) for key in weights):
        return {int(key): weight for key, weight in weights.items()}
    raise ValueError(f"class_weight has the keys {list(weights)}; the labels are {listed(names)}")


def recoded_weights(
    params: Mapping[str, Any], names: Sequence[str], seen: np.ndarray
) -> dict[str, dict[int, float]]:
    """The parameters to change, for a fit on positions in `seen`."""
    changes = {}
    for key, value in params.items():
        if key.endswith(("class_weight", "class_weights")) and isinstance(value, Mapping):
            weights = _by_position(value, names)
            changes[key] = {code: weights.get(int(c), 1.0) for code, c in enumerate(seen)}
    return changes
