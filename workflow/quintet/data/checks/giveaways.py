"""Find columns that alone give the target away, as one filled in after the outcome does."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from quintet.data.checks.column_checks import FEWEST_ROWS, as_floats

_SAMPLED_CELLS, _SAMPLED_ROWS = 2_000_000, (300, 20_000)
_FEWEST_TESTED = 60
_BINS = 48
# The shares of the target's entropy that a column must explain, by its values or by being filled.
_BY_VALUES, _BY_GAPS, _BY_USUAL_VALUE = 0.85, 0.5, 0.75
_FEWEST_OF_A_CLASS = 10


def _is_copy(values: np.ndarray, labels: np.ndarray) -> bool:
    """Whether each class goes with exactly one value, and each value with one class."""
    filled = ~np.isnan(values)
    values, labels = values[filled], labels[filled]
    if len(values) < FEWEST_ROWS or labels.min() == labels.max():
        return False
    if len(set(values[:FEWEST_ROWS].tolist())) != len(set(labels[:FEWEST_ROWS].tolist())):
        return False  # the first rows settle most columns
    return np.array_equal(pd.factorize(values)[0], pd.factorize(labels)[0])


def explained(bins: np.ndarray, labels: np.ndarray) -> float:
    """The share of the labels' entropy that goes if each row is told those of its bin's others."""
    prior = (np.bincount(labels) / len(labels))[labels]
    pairs = pd.factorize(bins.astype(np.int64) * (labels.max() + 1) + labels)[0]
    alike, others = np.bincount(pairs)[pairs] - 1, np.bincount(bins)[bins] - 1
    entropy = -np.log(prior).sum()
    return float(1 + np.log((alike + prior) / (others + 1)).sum() / entropy) if entropy else 0


def _binned(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """By stretches of the sorted numbers that hold equal shares of the classes, however rare.

    Gaps have a bin of their own.
    """
    distinct, places = np.unique(values, return_inverse=True)
    if len(distinct) <= _BINS:
        return places
    reached = np.cumsum(np.bincount(places, 1 / np.bincount(labels)[labels]))
    count = min(_BINS, len(values) // 15)
    return np.where(np.isnan(values), 0, np.ceil(count * reached / reached[-1])[places]).astype(int)


def _marks_a_class(marked: np.ndarray, labels: np.ndarray, least: float) -> bool:
    """Whether the marked rows, or all the others, are nearly those of one class."""
    if not _FEWEST_OF_A_CLASS <= np.count_nonzero(marked) < len(marked):
        return False
    commonest = {np.bincount(labels[side]).argmax() for side in (marked, ~marked)}
    return any(
        own.sum() >= _FEWEST_OF_A_CLASS and explained(marked.astype(int), own.astype(int)) >= least
        for own in (labels == code for code in commonest)
    )


def _how(values: np.ndarray, labels: np.ndarray, words: bool) -> str:
    if len(values) < _FEWEST_TESTED:
        return ""
    if _marks_a_class(np.isnan(values), labels, _BY_GAPS):
        return "by whether it is filled in"
    in_order = labels[values.argsort()]
    if (in_order[1:] != in_order[:-1]).sum() > 0.7 * (labels[1:] != labels[:-1]).sum():
        return ""  # most columns: sorting the shuffled rows by them hardly gathers the classes
    bins = np.nan_to_num(values + 1).astype(int) if words else _binned(values, labels)
    if explained(bins, labels) >= _BY_VALUES:
        return "by its values"
    usual = bins == np.bincount(bins).argmax()  # a zero or a "none" may stand for a gap
    is_default = usual.mean() > 0.5 and labels.max() == 1
    return "by its values" if is_default and _marks_a_class(usual, labels, _BY_USUAL_VALUE) else ""


def warnings(
    features: pd.DataFrame, labels: np.ndarray, sources: Mapping[str, str]
) -> dict[str, str]:
    """Write a sentence for each such column. `sources` names the column of each feature."""
    size = np.clip(_SAMPLED_CELLS // features.shape[1], *_SAMPLED_ROWS)
    sample, found = np.random.default_rng(0).permutation(len(labels))[:size], {}
    drawn = labels[sample]
    for feature, column in features.items():
        name, values = sources[feature], as_floats(column)
        if _is_copy(values, labels):
            found[name] = (
                f"Column '{name}' is a copy of the target, so accuracies will be too good. "
                "List it under `ignore`."
            )
        elif how := _how(values[sample], drawn, column.dtype != float):
            found[name] = (
                f"Column '{name}' alone gives the target away, {how}. If that is known only "
                "after the outcome, the scores are too good: list it under `ignore`."
            )
    return found
