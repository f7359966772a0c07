"""Find the columns that a saved model rests on, and which way they move its answer."""

import numpy as np
import pandas as pd

from quintet.model.importance import MOST_SECONDS, importances
from quintet.model.model import Model

# These keep the report's plots readable and quick to make, and were chosen by judgement.
_TOP_COLUMNS, _MOST_POINTS, _MOST_CATEGORIES, _MOST_CLASSES = 6, 16, 8, 4
_EFFECT_COLUMNS = ["column", "at", "class", "probability"]


def partial_dependence(model: Model, name: str) -> pd.DataFrame:
    """Average the probabilities over the background rows, for each typical value of a column."""
    rows, bins = model.reference.background, model.reference.bins(name)
    values = bins.values[:_MOST_CATEGORIES]
    if bins.ordered:
        positions = np.linspace(0, len(bins.values) - 1, min(len(bins.values), _MOST_POINTS))
        values = [bins.values[place] for place in positions.round().astype(int)]
    table = pd.concat([rows] * len(values), ignore_index=True)
    table[name] = pd.Series(values).repeat(len(rows)).astype(rows[name].dtype).array
    probabilities = model.answer(table)[1].reshape(len(values), len(rows), -1).mean(axis=1)
    return pd.DataFrame(probabilities, pd.Index(values, name="value"), model.card.classes)


def influence(model: Model, seconds: float = MOST_SECONDS) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Compute the importances, largest first, and the partial dependence on the top columns.

    The dependence is of the positive class, or without one, of the few classes that move most.
    """
    importance = importances(model.answer, model.reference.background, seconds)
    importance = importance.sort_values("importance", ascending=False, kind="stable")
    tables = {
        name: partial_dependence(model, name)
        for name in importance["column"][importance["importance"] > 0][:_TOP_COLUMNS]
        if model.reference.kind(name) != "text" and len(model.reference.bins(name).values) > 1
    }
    ranges = pd.DataFrame([curve.max() - curve.min() for curve in tables.values()]).sum()
    positive = model.card.positive
    effects = [
        (name, level, label, probability)
        for name, table in tables.items()
        for label in ([positive] if positive else ranges.nlargest(_MOST_CLASSES).index)
        for level, probability in table[label].items()
    ]
    return importance, pd.DataFrame(effects, columns=_EFFECT_COLUMNS)
