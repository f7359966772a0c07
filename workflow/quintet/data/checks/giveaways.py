"""Find columns that alone give the target away, as one filled in after the outcome does."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import scipy

from quintet.data.checks.column_checks import FEWEST_ROWS, as_floats

# These values, and the thresholds in the functions below, were chosen by judgement. The sample's
# size trades time against noise, and the rest trade missed columns against false warnings.
_SAMPLED_CELLS, _SAMPLED_ROWS = 2_000_000, (300, 20_000)
_MIN_ROWS = 60
_BINS = 48
_COARSE_BINS = 8
_VALUES_SHARE = 0.85  # of the target's entropy, that a column must explain to decide every row
# Some rows are settled if they hold this share of a class, and raise its odds by clearly more than
# this factor. They may have a share of the exceptions that other rows would have: so much if they
# hold the whole class, and less by the square of what they do hold. That was set so that the strong
# but honest columns of the everyday tables pass. benchmarks/verdicts.py measures the rates.
_SHARE_OF_CLASS, _ODDS_RATIO, _SHARE_OF_EXCEPTIONS, _ALPHA = 0.1, 20, 0.2, 0.05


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


def _balanced_bins(values: np.ndarray, labels: np.ndarray, most: int = _BINS) -> np.ndarray:
    """Bin numbers by quantile, with every class weighted equally, however rare.

    Gaps have a bin of their own.
    """
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) <= most:
        return codes
    cdf = np.cumsum(np.bincount(codes, 1 / np.bincount(labels)[labels]))
    n_bins = min(most, len(values) // 15)
    return np.where(np.isnan(values), 0, np.ceil(n_bins * cdf / cdf[-1])[codes]).astype(int)


def _settled_rows(bins: np.ndarray, labels: np.ndarray, alpha: float) -> tuple[float, float] | None:
    """Find rows that nearly all have one label: those in one bin, or those outside it.

    The result is their share of the rows, and the share of them that have that label.
    """
    totals = np.bincount(labels)
    common = np.flatnonzero(np.bincount(bins) >= _SHARE_OF_CLASS * totals[totals > 0].min())
    common = common[np.argsort(-np.bincount(bins)[common], kind="stable")[:_BINS]]
    inside = np.array([np.bincount(labels[bins == code], minlength=len(totals)) for code in common])
    counts = np.vstack([inside, totals - inside]) if len(common) else totals[None]
    rows, hits, of_class = counts.sum(axis=1), counts.max(axis=1), totals[counts.argmax(axis=1)]
    odds = _ODDS_RATIO * (of_class - hits + 0.5) / (len(labels) - rows - of_class + hits + 0.5)
    allowed = _SHARE_OF_EXCEPTIONS * (hits / of_class) ** 2 * rows * (1 - of_class / len(labels))
    large = (hits >= _SHARE_OF_CLASS * of_class) & (rows < len(labels))
    pure = np.flatnonzero(large & (rows - hits <= allowed))
    if not len(pure):
        return None
    p = scipy.special.bdtrc(hits[pure] - 1, rows[pure], odds[pure] / (1 + odds[pure]))
    best = pure[np.lexsort((rows[pure], p))[0]]
    is_clear = p.min() < alpha / large.sum()
    return (rows[best] / len(labels), hits[best] / rows[best]) if is_clear else None


def _giveaway_reason(values: np.ndarray, labels: np.ndarray, nominal: bool, alpha: float) -> str:
    """Phrase how a column gives the target away, or return "" if it does not.

    Of a column of numbers, the gaps and the commonest value, such as zero, may settle their rows.
    """
    if len(values) < _MIN_ROWS:
        return ""
    bins = pd.factorize(values, use_na_sentinel=False)[0]
    sorted_labels = labels[values.argsort()]
    gathers = (np.diff(sorted_labels) != 0).sum() <= 0.7 * (np.diff(labels) != 0).sum()
    if (
        gathers
        and explained_entropy(bins if nominal else _balanced_bins(values, labels), labels)
        >= _VALUES_SHARE
    ):
        return "by its values"
    if not nominal:
        bins = np.where(np.isnan(values), 2, bins == np.bincount(bins).argmax())
    if not (settled := _settled_rows(bins, labels, alpha)):
        return ""
    return "by picking out {:.1%} of the rows, of which {:.0%} have one label".format(*settled)


def _sample(features: pd.DataFrame) -> np.ndarray:
    size = np.clip(_SAMPLED_CELLS // features.shape[1], *_SAMPLED_ROWS)
    return np.random.default_rng(0).permutation(len(features))[:size]


def strongest_column(
    features: pd.DataFrame, labels: np.ndarray, sources: Mapping[str, str], log_loss: float
) -> list[str]:
    """List the column that says most of the labels, if alone it has half of a model's gain."""
    sample, explained = _sample(features), {}
    for feature, column in features.items():
        values = as_floats(column)[sample]
        bins = pd.factorize(values, use_na_sentinel=False)[0]
        if column.dtype == float:
            bins = _balanced_bins(values, labels[sample], _COARSE_BINS)
        explained[feature] = explained_entropy(bins, labels[sample])
    best = max(explained, key=explained.__getitem__)
    of_model = 1 - log_loss / scipy.special.entr(np.bincount(labels) / len(labels)).sum()
    return [sources[best]] if explained[best] >= of_model / 2 > 0 else []


def find_giveaways(
    features: pd.DataFrame, labels: np.ndarray, sources: Mapping[str, str]
) -> dict[str, str]:
    """Write a warning for each column that gives the target away.

    `sources` names the column that each feature is made from.
    """
    sample, messages, alpha = _sample(features), {}, _ALPHA / features.shape[1]
    sample_labels = labels[sample]
    for feature, column in features.items():
        name, values = sources[feature], as_floats(column)
        if _is_target_copy(values, labels):
            messages[name] = (
                f"Column '{name}' is a copy of the target, so accuracies will be too good. "
                "List it under `ignore`."
            )
        elif reason := _giveaway_reason(
            values[sample], sample_labels, column.dtype != float, alpha
        ):
            messages[name] = (
                f"Column '{name}' alone gives the target away, {reason}. If that is known only "
                "after the outcome, the scores are too good: list it under `ignore`."
            )
    return messages
