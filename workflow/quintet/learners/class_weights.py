"""Translate class weights from the user's labels to the codes that learners are fitted on."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from quintet.data.columns.words import label_position
from quintet.errors import quoted_list


def _weights_by_position(weights: Mapping[Any, float], names: Sequence[str]) -> dict[int, float]:
    """Read the keys as labels if they all can be, and else as positions among the sorted labels."""
    by_label = {label_position(key, names): weight for key, weight in weights.items()}
    if None not in by_label:
        return {position or 0: weight for position, weight in by_label.items()}
    if all(key in range(len(names)) for key in weights):
        return {int(key): weight for key, weight in weights.items()}
    raise ValueError(
        f"class_weight has the keys {list(weights)}; the labels are {quoted_list(names)}"
    )


def recoded_weights(
    params: Mapping[str, Any], names: Sequence[str], seen: np.ndarray
) -> dict[str, dict[int, float]]:
    """Return the class-weight parameters to set for a fit whose codes are positions in `seen`."""
    changes = {}
    for key, value in params.items():
        if key.endswith(("class_weight", "class_weights")) and isinstance(value, Mapping):
            weights = _weights_by_position(value, names)
            changes[key] = {code: weights.get(int(c), 1.0) for code, c in enumerate(seen)}
    return changes
