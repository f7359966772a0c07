"""The class of interest."""

from collections.abc import Sequence

import numpy as np

from quintet.data.columns.words import label_position, plain_word
from quintet.errors import DatasetError, suggest

_NO_AND_YES = (["0", "1"], ["false", "true"], ["no", "yes"])


def rarer_class(truth: np.ndarray, classes: int, weights: np.ndarray | None = None) -> int | None:
    """Give the code of the rarer of two classes, or of the second if they are level."""
    counts = np.bincount(truth, weights, classes)
    return int(counts[1] <= counts[0]) if classes == 2 else None


def positive_class(
    wanted: object,
    truth: np.ndarray,
    names: Sequence[str],
    weights: np.ndarray | None = None,
    by_label: bool = True,
) -> int | None:
    """Give the code of the label `wanted`. By default that is 1, true or yes, or else the rarer."""
    if wanted is None:
        words = [plain_word(name).casefold() for name in names]
        if by_label and sorted(words) in _NO_AND_YES:
            return words.index(max(words))
        return rarer_class(truth, len(names), weights)
    if (code := label_position(wanted, names)) is None:
        raise DatasetError(f"has no class '{wanted}' (`positive`). {suggest(wanted, names)}")
    return code
