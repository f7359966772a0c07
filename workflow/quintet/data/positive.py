"""Choose the positive class, which is the class of interest."""

from collections.abc import Sequence

import numpy as np

from quintet.data.columns.words import label_position, normalise_word
from quintet.errors import DatasetError, suggest

_NO_AND_YES = (["0", "1"], ["false", "true"], ["no", "yes"])


def rarer_class(truth: np.ndarray, classes: int, weights: np.ndarray | None = None) -> int | None:
    """Give the code of the rarer of two classes, or of the second if they are level."""
    counts = np.bincount(truth, weights, classes)
    return int(counts[1] <= counts[0]) if classes == 2 else None


def positive_class(
    label: object,
    truth: np.ndarray,
    names: Sequence[str],
    weights: np.ndarray | None = None,
    by_label: bool = True,
) -> int | None:
    """Give the code of `label`. By default that is 1, true or yes, or else the rarer class."""
    if label is None:
        words = [normalise_word(name).casefold() for name in names]
        if by_label and sorted(words) in _NO_AND_YES:
            return words.index(max(words))
        return rarer_class(truth, len(names), weights)
    if (code := label_position(label, names)) is None:
        raise DatasetError(f"has no class '{label}' (`positive`). {suggest(label, names)}")
    return code
