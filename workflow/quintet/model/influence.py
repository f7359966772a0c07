"""Which columns a saved model rests on, and which way the leading ones move its answer."""

import numpy as np
import pandas as pd

from quintet.model.importance import MOST_SECONDS, importances
from quintet.model.model import Model

_LEADING, _MOST_POINTS, _MOST_CATEGORIES, _MOST_CLASSES = 6, 16, 8, 4
_EFFECT_COLUMNS = ["column", "at", "class", "probability"]


def partial_dependence(model: Model, name: str) -> pd.DataFrame:
    """Each class's mean probability over the made-up rows, if all had one usual value."""
    rows, bins = model.reference.background, model.reference.bins(name)
    values = bins.values[:_MOST_CATEGORIES]
    if bins.ordered:
        places = np.linspace(0, len(bins.values) - 1, min(len(bins.values), _MOST_POINTS))
        values = [bins.values[place] for place in places.round().astype(int)]
    table = pd.concat([rows] * len(values), ignore_index=True)
    table[name] = pd.Series(values).repeat(len(rows)).astype(rows[name].dtype).array
    given = model.answer(table)[1].reshape(len(values), len(rows), -1).mean(axis=1)
    return pd.DataFrame(given, pd.Index(values, name="value"), model.card.classes)


def influence(model: Model, seconds: float = MOST_SECONDS) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The importances, the largest first, and the partial dependence on the leading columns.

    That is of the positive class, or without one, of the few classes that they move most.
    """
    importance = importances(model.answer, model.reference.background, seconds)
    importance = importance.sort_values("importance", ascending=False, kind="stable")
    tables = {
        name: partial_dependence(model, name)
        for name in importance["column"][importance["importance"] > 0][:_LEADING]
        if model.reference.kind(name) != "text" and len(model.reference.bins(name).values) > 1
    }
    moved = pd.DataFrame([own.max() - own.min() for own in tables.values()]).sum()
    positive = model.card.positive
    effects = [
        (name, level, label, given)
        for name, table in tables.items()
        for label in ([positive] if positive else moved.nlargest(_MOST_CLASSES).index)
        for level, given in table[label].items()
    ]
    return importance, pd.DataFrame(effects, columns=_EFFECT_COLUMNS)
