"""The class of interest."""

from collections.abc import Sequence

import numpy as np

from quintet.data.columns.words import label_position
from quintet.errors import DatasetError, suggest


def positive_class(
    wanted: object, truth: np.ndarray, names: Sequence[str], weights: np.ndarray | None = None
) -> int | None:
    """The code of the label `wanted`. By default the rarer of two, and the second if level."""
    if wanted is None:
        counts = np.bincount(truth, weights, len(names))
        return int(counts[1] <= counts[0]) if len(names) == 2 else None
    if (code := label_position(wanted, names)) is None:
        raise DatasetError(f"has no class '{wanted}' (`positive`). {suggest(wanted, names)}")
    return code
