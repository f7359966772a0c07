"""Open a saved model."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from quintet import disk
from quintet.data.spec import ReadOptions
from quintet.errors import naming_file
from quintet.model.answer_shares import top_warnings
from quintet.model.flag import outdated_note
from quintet.model.model import Model
from quintet.settings import Settings


def load(
    folder: disk.StrPath,
    accept_shift: bool = False,
    *,
    error_costs: Mapping[Any, float] | str | None = None,
    threshold: float | None = None,
    top: float | str | None = None,
    decimal: str | None = None,
    dates: str | None = None,
) -> Model:
    """Open a saved model.

    A model without `model.onnx` runs the code in its pickle, so load one only if you trust it.

    Args:
        folder: The model's folder, or the path of its `card.json`, `model.onnx` or `model.pkl`.
        accept_shift: Whether to answer rows that plainly do not fit those of training. By default
            they raise a `ValueError`.
        error_costs: Answer by these costs of each class, in place of the rule that was saved.
        threshold: Answer `positive` from this probability up, likewise.
        top: Answer `positive` for at most this share of rows like those of training.
        decimal: Read numbers with this mark, "point" or "comma", in place of that of training.
        dates: Read dates in this order, "dayfirst" or "monthfirst", likewise.
    """
    rule = {"error_costs": error_costs, "threshold": threshold, "top": top}
    notation = {"decimal": decimal or "", "dates": dates or ""}
    settings = Settings.checked(rule | notation, where="")
    model = Model.load(folder, ReadOptions(decimal=decimal or "", dates=dates or ""))
    model.accept_shift = accept_shift
    if note := outdated_note(Path(model.folder or "")):
        warnings.warn(note, stacklevel=2)
    if any(rule.values()):
        with naming_file(folder):
            model.decide_by(settings)
        for warning in top_warnings(model.card):
            warnings.warn(warning, stacklevel=2)
    return model
