"""Score predictions. Each metric equals scikit-learn's of the same name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from quintet.ensemble.combination import Prediction
from quintet.plugin import Plugin, Registry, read_only

_FromCounts = Callable[[np.ndarray, int | None], np.ndarray]
_FromProbabilities = Callable[[np.ndarray, np.ndarray, np.ndarray, int | None], float]


def class_counts(
    truth: np.ndarray, labels: np.ndarray, weights: np.ndarray, classes: int
) -> np.ndarray:
    """Sum each class's true, predicted and correctly predicted weight, in shape (3, classes)."""
    right = weights * (labels == truth)
    parts = ((truth, weights), (labels, weights), (truth, right))
    return np.array([np.bincount(codes, weight, classes) for codes, weight in parts])


def _ratio_or_zero(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.asarray(np.divide(top, bottom, out=np.zeros(np.shape(top)), where=bottom > 0))


# These take counts of shape (3, ..., classes), so that every threshold is scored at once.


def _accuracy(counts: np.ndarray, positive: int | None) -> np.ndarray:
    true, _, right = counts
    return np.asarray(right.sum(axis=-1) / true.sum(axis=-1))


def _balanced_accuracy(counts: np.ndarray, positive: int | None) -> np.ndarray:
    true, _, right = counts
    return np.asarray(_ratio_or_zero(right, true).sum(axis=-1) / (true > 0).sum(axis=-1))


def _f1(counts: np.ndarray, positive: int | None) -> np.ndarray:
    true, predicted, right = counts
    per_class = _ratio_or_zero(2 * right, true + predicted)
    if positive is not None:
        return per_class[..., positive]
    return np.asarray(per_class.sum(axis=-1) / (true + predicted > 0).sum(axis=-1))


def _mcc(counts: np.ndarray, positive: int | None) -> np.ndarray:
    true, predicted, right = counts / counts[0].sum(axis=-1, keepdims=True)
    covariance = right.sum(axis=-1) - (true * predicted).sum(axis=-1)
    spreads = (1 - (true**2).sum(axis=-1)) * (1 - (predicted**2).sum(axis=-1))
    return _ratio_or_zero(covariance, np.sqrt(np.where(spreads > 1e-14, spreads, 0)))


def _log_loss(truth: np.ndarray, p: np.ndarray, weights: np.ndarray, positive: int | None) -> float:
    epsilon = np.finfo(float).eps
    p_true = p[np.arange(len(truth)), truth].astype(float).clip(epsilon, 1 - epsilon)
    return float(-np.average(np.log(p_true), weights=weights))


def _brier(truth: np.ndarray, p: np.ndarray, weights: np.ndarray, positive: int | None) -> float:
    """Compute the Brier score, halved for two classes to be one probability's squared error."""
    errors = p.astype(float)
    errors[np.arange(len(truth)), truth] -= 1
    return float(np.average((errors**2).sum(axis=1), weights=weights) / (1 + (p.shape[1] == 2)))


def ranked_counts(
    is_positive: np.ndarray, scores: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the distinct scores, descending, and the true and false positive weight at each."""
    order = np.argsort(-scores)
    last = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    tp, fp = (np.cumsum((weights * rows)[order])[last] for rows in (is_positive, ~is_positive))
    return scores[order][last], tp, fp


def _one_against_rest(area: Callable[[np.ndarray, np.ndarray], float]) -> _FromProbabilities:
    """Build a metric from the area under a curve of one class against the rest.

    It scores the positive class, or else averages the classes present. One class alone gives NaN.
    """

    def score(truth: np.ndarray, p: np.ndarray, weights: np.ndarray, positive: int | None) -> float:
        classes = np.unique(truth) if positive is None else [positive]
        curves = [ranked_counts(truth == c, p[:, c], weights)[1:] for c in classes]
        areas = [area(tp, fp) for tp, fp in curves if tp[-1] and fp[-1]]
        return float(np.mean(areas)) if areas else np.nan

    return score


def _roc_auc(tp: np.ndarray, fp: np.ndarray) -> float:
    return float(np.trapezoid(np.r_[0, tp / tp[-1]], np.r_[0, fp / fp[-1]]))


def _average_precision(tp: np.ndarray, fp: np.ndarray) -> float:
    return float(np.diff(tp, prepend=0) @ _ratio_or_zero(tp, tp + fp) / tp[-1])


@dataclass(frozen=True)
class Metric:
    """A score of labels (`from_counts`) or of probabilities, between `least` and `most`.

    `counts_hits`: it is a weighted count of right answers, which exact search can take.
    `averages_rows`: it is a mean over rows, so a mean over folds stands for it.
    `share_of`: it is a share of the positive class's true rows (0), or of its predicted rows (1).
    `top`: it looks only at this share of the rows, those likeliest to be positive.
    """

    name: str
    label: str
    from_counts: _FromCounts | None = None
    from_probabilities: _FromProbabilities | None = None
    higher_is_better: bool = True
    counts_hits: bool = False
    averages_rows: bool = False
    least: float = 0
    most: float = 1
    plugin: Plugin | None = None  # the user's function, if the metric is a plugin
    share_of: int | None = None
    top: float | None = None

    def shortfall(self, merit: float) -> float:
        """Return a merit's distance from a perfect one, or from zero if the metric is unbounded."""
        perfect = self.most if self.higher_is_better else -self.least
        return (perfect if np.isfinite(perfect) else 0) - merit

    @property
    def needs_probabilities(self) -> bool:
        return self.from_counts is None

    @property
    def ranks(self) -> bool:
        """Whether the score depends only on the order of the rows' probabilities."""
        return bool(self.from_probabilities) and not self.averages_rows

    def reads_labels(self, classes: int) -> bool:
        """Tell whether the score depends on the labels. A plugin is probed with random data."""
        if not self.plugin:
            return not self.needs_probabilities
        truth, rng = np.arange(10 * classes) % classes, np.random.default_rng(0)
        p = rng.dirichlet(np.ones(classes), len(truth))
        guesses = np.where(rng.random(len(truth)) < 0.5, truth, (truth + 1) % classes)
        return self(truth, Prediction(truth, p)) != self(truth, Prediction(guesses, p))

    @property
    def sign(self) -> int:
        """The factor that turns a score into a merit, of which more is always better."""
        return 1 if self.higher_is_better else -1

    @property
    def merit_label(self) -> str:
        return self.label if self.higher_is_better else f"negative {self.label}"

    def __call__(
        self,
        truth: np.ndarray,
        prediction: Prediction,
        positive: int | None = None,
        weights: np.ndarray | None = None,
    ) -> float:
        """Score a prediction. A per-class metric averages the classes if none is `positive`."""
        weights = np.ones(len(truth)) if weights is None else weights
        labels, probabilities = prediction
        if self.plugin:
            if np.ptp(weights) and not self.plugin.has("weights"):
                raise self.plugin.fault("cannot weigh rows. Give it the argument `weights=None`.")
            keywords = {"weights": read_only(weights)} if self.plugin.has("weights") else {}
            return self.plugin.number(*map(read_only, (truth, labels, probabilities)), **keywords)
        if self.from_probabilities:
            return self.from_probabilities(truth, probabilities, weights, positive)
        assert self.from_counts
        classes = max(truth.max(), labels.max(), positive or 0) + 1
        counts = class_counts(truth, labels, weights, classes)
        return float(self.from_counts(counts, positive))

    @property
    def in_percent(self) -> bool:
        return self.counts_hits or self.share_of is not None or bool(self.top)

    def shown(self, value: float) -> str:
        return f"{value:.1%}" if self.in_percent else f"{value:z.3f}"

    def format_change(self, change: float) -> str:
        """Format a difference of scores, in points if the metric is shown in percent."""
        return f"{100 * change:+z.1f}" if self.in_percent else f"{change:+z.3f}"


_BUILT_IN = {
    metric.name: metric
    for metric in (
        Metric("accuracy", "accuracy", _accuracy, counts_hits=True, averages_rows=True),
        Metric("balanced_accuracy", "balanced accuracy", _balanced_accuracy, counts_hits=True),
        Metric("log_loss", "log loss", None, _log_loss, False, averages_rows=True, most=np.inf),
        Metric("brier", "Brier score", None, _brier, False, averages_rows=True, most=2),
        Metric("roc_auc", "ROC AUC", None, _one_against_rest(_roc_auc)),
        Metric(
            "average_precision", "average precision", None, _one_against_rest(_average_precision)
        ),
        Metric("f1", "F1", _f1),
        Metric("mcc", "Matthews correlation", _mcc, least=-1),
    )
}


def _share_metric(label: str, share_of: int) -> Metric:
    def share(counts: np.ndarray, positive: int | None) -> np.ndarray:
        whole = counts[share_of][..., positive]
        return np.asarray(counts[2][..., positive] / np.where(whole > 0, whole, np.nan))

    return Metric(label, label, share, share_of=share_of)


def top_precision(percent: int) -> Metric:
    """Build the share of positives among the likeliest rows, where the last ties count in part."""

    def precision(tp: np.ndarray, fp: np.ndarray) -> float:
        flagged = (tp + fp)[-1] * percent / 100
        return float(np.interp(flagged, np.r_[0, tp + fp], np.r_[0, tp]) / flagged)

    name, label = f"precision_top_{percent}", f"precision in the top {percent}%"
    return Metric(name, label, None, _one_against_rest(precision), top=percent / 100)


def decision_metrics(positive: int | None, error_costs: Sequence[float]) -> dict[str, Metric]:
    """Build the cost, recall and precision metrics, which are reported but select nothing."""

    def cost(counts: np.ndarray, positive: int | None) -> np.ndarray:
        true, _, right = counts
        costs = np.r_[error_costs, np.ones(true.shape[-1])][: true.shape[-1]]  # 1 for a new class
        return np.asarray((true - right) @ costs / true.sum(axis=-1))

    metrics = [_share_metric("recall", 0), _share_metric("precision", 1)] * (positive is not None)
    if error_costs:
        loss: dict[str, Any] = {"higher_is_better": False, "averages_rows": True, "most": np.inf}
        metrics.insert(0, Metric("cost", "cost per row", cost, **loss))
    return {metric.name: metric for metric in metrics}


def _plugin_metric(plugin: Plugin) -> Metric:
    plugin.require("metric", "truth", "labels", "probabilities")
    name, higher_is_better = plugin.name, plugin.sign > 0
    return Metric(
        name, name, None, None, higher_is_better, least=-np.inf, most=np.inf, plugin=plugin
    )


METRICS = Registry("metric", _BUILT_IN, _plugin_metric)
