"""Find columns that alone give the target away, as one filled in after the outcome does."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from quintet.data.checks.column_checks import FEWEST_ROWS, as_floats

# These values, and the thresholds in the functions below, were chosen by judgement. The sample's
# size trades time against noise, and the rest trade missed columns against false warnings.
_SAMPLED_CELLS, _SAMPLED_ROWS = 2_000_000, (300, 20_000)
_MIN_ROWS = 60
_BINS = 48
# A column must explain these shares of the target's entropy: by its values, by being filled in,
# or by having its most common value.
_VALUES_SHARE, _GAPS_SHARE, _MODE_SHARE = 0.85, 0.5, 0.75
_MIN_CLASS_ROWS = 10


def _is_target_copy(values: np.ndarray, labels: np.ndarray) -> bool:
    """Say whether each class goes with exactly one value, and each value with one class."""
    filled = ~np.isnan(values)
    values, labels = values[filled], labels[filled]
    if len(values) < FEWEST_ROWS or labels.min() == labels.max():
        return False
    if len(set(values[:FEWEST_ROWS].tolist())) != len(set(labels[:FEWEST_ROWS].tolist())):
        return False  # the first rows settle most columns
    return np.array_equal(pd.factorize(values)[0], pd.factorize(labels)[0])


def explained_entropy(bins: np.ndarray, labels: np.ndarray) -> float:
    """Compute the share of the labels' entropy that the bins explain, leaving each row out."""
    prior = (np.bincount(labels) / len(labels))[labels]
    pairs = pd.factorize(bins.astype(np.int64) * (labels.max() + 1) + labels)[0]
    agreeing, peers = np.bincount(pairs)[pairs] - 1, np.bincount(bins)[bins] - 1
    entropy = -np.log(prior).sum()
    return float(1 + np.log((agreeing + prior) / (peers + 1)).sum() / entropy) if entropy else 0


def _balanced_bins(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Bin numbers by quantile, with every class weighted equally, however rare.

    Gaps have a bin of their own.
    """
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) <= _BINS:
        return codes
    cdf = np.cumsum(np.bincount(codes, 1 / np.bincount(labels)[labels]))
    n_bins = min(_BINS, len(values) // 15)
    return np.where(np.isnan(values), 0, np.ceil(n_bins * cdf / cdf[-1])[codes]).astype(int)


def _marks_a_class(marked: np.ndarray, labels: np.ndarray, threshold: float) -> bool:
    """Say whether the marked rows, or all the others, are nearly the rows of one class."""
    if not _MIN_CLASS_ROWS <= np.count_nonzero(marked) < len(marked):
        return False
    majority_classes = {np.bincount(labels[side]).argmax() for side in (marked, ~marked)}
    return any(
        in_class.sum() >= _MIN_CLASS_ROWS
        and explained_entropy(marked.astype(int), in_class.astype(int)) >= threshold
        for in_class in (labels == code for code in majority_classes)
    )


def _giveaway_reason(values: np.ndarray, labels: np.ndarray, nominal: bool) -> str:
    """Phrase how a column gives the target away, or return "" if it does not."""
    if len(values) < _MIN_ROWS:
        return ""
    if _marks_a_class(np.isnan(values), labels, _GAPS_SHARE):
        return "by whether it is filled in"
    sorted_labels = labels[values.argsort()]
    if (sorted_labels[1:] != sorted_labels[:-1]).sum() > 0.7 * (labels[1:] != labels[:-1]).sum():
        return ""  # most columns: sorting the shuffled rows by them hardly gathers the classes
    bins = np.nan_to_num(values + 1).astype(int) if nominal else _balanced_bins(values, labels)
    if explained_entropy(bins, labels) >= _VALUES_SHARE:
        return "by its values"
    is_mode = bins == np.bincount(bins).argmax()  # a zero or a "none" may stand for a gap
    is_default = is_mode.mean() > 0.5 and labels.max() == 1
    return "by its values" if is_default and _marks_a_class(is_mode, labels, _MODE_SHARE) else ""


def find_giveaways(
    features: pd.DataFrame, labels: np.ndarray, sources: Mapping[str, str]
) -> dict[str, str]:
    """Write a warning for each column that gives the target away.

    `sources` names the column that each feature is made from.
    """
    size = np.clip(_SAMPLED_CELLS // features.shape[1], *_SAMPLED_ROWS)
    sample, messages = np.random.default_rng(0).permutation(len(labels))[:size], {}
    sample_labels = labels[sample]
    for feature, column in features.items():
        name, values = sources[feature], as_floats(column)
        if _is_target_copy(values, labels):
            messages[name] = (
                f"Column '{name}' is a copy of the target, so accuracies will be too good. "
                "List it under `ignore`."
            )
        elif reason := _giveaway_reason(values[sample], sample_labels, column.dtype != float):
            messages[name] = (
                f"Column '{name}' alone gives the target away, {reason}. If that is known only "
                "after the outcome, the scores are too good: list it under `ignore`."
            )
    return messages
