"""Hold a learner to the directions in which some columns may move its answer."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from quintet.data.spec import require_column
from quintet.errors import DatasetError
from quintet.learners.learner import Learner

_CONSTRAINT_PARAMETER = "monotonic_cst"  # of scikit-learn's trees, forests and boosting


def directions(
    monotone: Mapping[str, str] | None, features: pd.DataFrame, classes: int, positive: int | None
) -> dict[str, int]:
    """Turn the setting `monotone` into 1 or -1 by column, for the second of the two classes."""
    if monotone and classes > 2:
        raise DatasetError(f"has {classes} classes, and `monotone` needs two. Merge some.")
    signs = {}
    for column, sign in (monotone or {}).items():
        name = require_column(column, list(features), "monotone")
        if features[name].dtype != float:
            raise DatasetError(
                f"column '{name}' (`monotone`) holds categories, which have no order. Write them "
                "as numbers."
            )
        signs[name] = 1 if (sign == "+") == (positive == 1) else -1
    return signs


def supports_monotone(learner: Learner, model: Any) -> bool:
    """Check whether a learner, built as the unfitted `model`, supports monotone constraints."""
    if hasattr(model, "can_be_monotone"):
        return bool(model.can_be_monotone) and learner.input == "raw"
    return hasattr(model, _CONSTRAINT_PARAMETER) and learner.input != "binned"


def constrain(model: Any, signs: Mapping[str, int], features: pd.DataFrame, inputs: Any) -> None:
    """Constrain a model whose `inputs` are the `features`, raw or preprocessed (numbers first)."""
    if hasattr(model, "can_be_monotone"):
        model.monotone = dict(signs)
        return
    names = list(features if isinstance(inputs, pd.DataFrame) else features.select_dtypes("number"))
    ordered = [signs.get(name, 0) for name in names]
    model.set_params(**{_CONSTRAINT_PARAMETER: ordered + [0] * (inputs.shape[1] - len(ordered))})
