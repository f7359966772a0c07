"""Implement `quintet.diversity`."""

import numpy as np
from numpy.typing import ArrayLike

from quintet.ensemble.measures.bits import pack
from quintet.ensemble.measures.pairs import count_pairs
from quintet.ensemble.measures.plugins import measure_value
from quintet.ensemble.measures.registry import MEASURES
from quintet.ensemble.measures.tally import ROW_SETS, SubsetCounts, VoteCounts
from quintet.errors import QuintetError
from quintet.plugin import Plugin, is_import_path, require


def _factorize(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each value's code and the sorted distinct values. Codes stay as they are."""
    small = values.dtype == np.intp and values.min() == 0 and values.max() < len(values)
    if small and (counts := np.bincount(values)).all():
        return values, np.arange(len(counts))
    import pandas as pd

    codes, distinct = pd.factorize(values, sort=True)
    return codes, distinct


def encode(predictions: ArrayLike, truth: ArrayLike) -> tuple[np.ndarray, np.ndarray, int]:
    """Encode labels of any type as positions in their sorted order, and count the classes."""
    kinds = {getattr(getattr(part, "dtype", None), "kind", "O") for part in (predictions, truth)}
    dtype = None if kinds in ({"i"}, {"u"}, {"b"}) else object  # integers need no Python objects
    table, true = np.asarray(predictions, dtype), np.asarray(truth, dtype)
    if table.ndim != 2 or true.ndim != 1 or table.shape[1] != len(true) or not table.size:
        raise QuintetError(
            f"predictions has shape {table.shape} and truth {true.shape}; they must be "
            "(learners, examples) and (examples,), and not empty."
        )
    codes, labels = _factorize(np.concatenate([true, table.ravel()]))
    if (codes < 0).any():
        raise QuintetError("A label is missing (None or NaN). Drop those examples, or name it.")
    truths, predicted = codes[: len(true)], codes[len(true) :]
    textual = np.array([isinstance(label, str) for label in labels])
    if textual.any() and {*textual[np.unique(truths)]}.isdisjoint(textual[np.unique(predicted)]):
        raise QuintetError("One of predictions and truth is text and the other not. Convert one.")
    return predicted.reshape(table.shape), truths, len(labels)


def diversity(predictions: ArrayLike, truth: ArrayLike, measure: str, rows: str = "full") -> float:
    """Measure the diversity of the ensemble that has all the given learners as members.

    Args:
        predictions: Labels of any type, of shape (learners, examples).
        truth: The true label of each example.
        measure: A measure's name, such as "df", or the import path of your own.
        rows: The examples to use: "full" for all, "mr" for those with some members right and some
            wrong, or "mrp" for those with at least one right.

    Returns:
        The measure's own value. For some measures, lower means more diverse.
    """
    is_plugin = is_import_path(measure)
    require("measure", measure, [measure] if is_plugin else MEASURES)
    require("row set", rows, ["full"] if is_plugin else ROW_SETS)
    labels, truths, _ = encode(predictions, truth)
    if len(labels) < 2:
        raise QuintetError("Diversity needs the predictions of at least two learners.")
    if is_plugin:
        return measure_value(Plugin.load("measure", measure), labels, truths)
    packed = pack(labels, truths)
    counts = VoteCounts(packed, count_pairs(packed), np.arange(len(labels))[None])
    return float(MEASURES[measure](SubsetCounts(counts, rows))[0])
