"""Tabulate where a model's predictions of labelled rows are right and wrong."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from quintet.ensemble.combination import Prediction
from quintet.ensemble.metrics import METRICS, ranked_counts

_MAX_BINS, _MIN_ROWS_PER_BIN = 10, 20  # by judgement: a calibration curve's detail against noise


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Divide `part` by `whole`, with NaN where the whole is 0."""
    return np.asarray(part / np.where(whole > 0, whole, np.nan))


@dataclass(frozen=True)
class LabelledPredictions:
    """A model's predictions with the true labels. `truth` and `positive` index `classes`."""

    truth: np.ndarray
    prediction: Prediction
    classes: list[str]
    positive: int | None
    weights: np.ndarray | None = None
    groups: np.ndarray | None = None

    def part(self, rows: np.ndarray) -> "LabelledPredictions":
        weights, groups = (
            None if array is None else array[rows] for array in (self.weights, self.groups)
        )
        prediction = Prediction(*(part[rows] for part in self.prediction))
        return LabelledPredictions(
            self.truth[rows], prediction, self.classes, self.positive, weights, groups
        )

    @cached_property
    def counts(self) -> np.ndarray:
        """The number of rows that each row counts as. Fractional weights get a mean of one."""
        if self.weights is None:
            return np.ones(len(self.truth))
        return self.weights / self.weights.mean() if (self.weights % 1).any() else self.weights

    @cached_property
    def confusion(self) -> np.ndarray:
        """The confusion matrix, with true classes as rows and predicted classes as columns."""
        count = len(self.classes)
        cells = self.truth.astype(int) * count + self.prediction.labels
        return np.bincount(cells, self.counts, count**2).reshape(count, count)

    @cached_property
    def per_class(self) -> pd.DataFrame:
        """The scores of each class against the rest."""
        right = self.confusion.diagonal()
        rows, predicted = self.confusion.sum(1), self.confusion.sum(0)
        areas = {
            name: [
                METRICS[name](self.truth, self.prediction, code, self.weights)
                for code in range(len(rows))
            ]
            for name in ("roc_auc", "average_precision")
        }
        shares = {"recall": _share(right, rows), "precision": _share(right, predicted)}
        shares["f1"] = _share(2 * right, rows + predicted)
        return pd.DataFrame({"class": self.classes, "rows": rows, **shares, **areas})

    def mistakes(self) -> pd.DataFrame:
        """List every confusion of one class for another, the commonest first."""
        true, predicted = np.nonzero(self.confusion * (1 - np.eye(len(self.classes), dtype=int)))
        rows, names = self.confusion[true, predicted], np.array(self.classes, object)
        table = {"class": names[true], "answer": names[predicted], "rows": rows}
        table["share"] = rows / self.confusion.sum(axis=1)[true]
        return pd.DataFrame(table).sort_values("rows", ascending=False, kind="stable")

    def curve(self, code: int) -> pd.DataFrame:
        """Tabulate one class's true and false positives at each cut, the highest first."""
        probabilities = self.prediction.probabilities[:, code].astype(float)
        cut, tp, fp = ranked_counts(self.truth == code, probabilities, self.counts)
        rates = {"recall": _share(tp, tp[-1]), "false_alarms": _share(fp, fp[-1])}
        rates |= {
            "precision": tp / (tp + fp),
            "flagged": (tp + fp) / self.counts.sum(),
        }
        return pd.DataFrame({"cut": cut, "found": tp, "false": fp, **rates})

    def thresholds(self, cuts: Sequence[float], model_cut: float | None = None) -> pd.DataFrame:
        """Tabulate true positives, misses and false positives at the `cuts` and at `model_cut`."""
        assert self.positive is not None
        curve = self.curve(self.positive)
        cuts = sorted({*cuts, *([] if model_cut is None else [model_cut])})
        last = np.searchsorted(-curve["cut"].to_numpy(), -np.array(cuts), "right")
        tp, fp = (np.r_[0, curve[key]][last] for key in ("found", "false"))
        positives = self.confusion[self.positive].sum()
        table = {"cut": cuts, "own": np.array(cuts) == model_cut}
        table |= {"found": tp, "missed": positives - tp, "false": fp}
        table |= {"recall": _share(tp, positives), "precision": _share(tp, tp + fp)}
        return pd.DataFrame(table | {"flagged": (tp + fp) / self.counts.sum()})

    def calibration(self) -> pd.DataFrame:
        """Compare the mean probability with the observed frequency, in bins of equal size.

        The probability is that of the positive class, or without one, of the likeliest class.
        """
        probabilities = self.prediction.probabilities
        code = probabilities.argmax(axis=1) if self.positive is None else self.positive
        forecast, happened = probabilities[np.arange(len(probabilities)), code], self.truth == code
        bins = int(np.clip(len(forecast) // _MIN_ROWS_PER_BIN, 1, _MAX_BINS))
        below = pd.Series(forecast).rank(method="min") - 1  # equal probabilities share a bin
        rows = pd.DataFrame({"said": forecast, "happened": happened, "rows": 1})
        sums = rows.mul(self.counts, axis=0).groupby(below * bins // len(forecast)).sum()
        return sums.div(sums["rows"], axis=0).assign(rows=sums["rows"])


def error_coverage(labelled: LabelledPredictions, labels: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """Tabulate at [a, b] the share of a's errors that b gets right, or NaN if a makes none."""
    wrong = np.array([predicted != labelled.truth for predicted in labels.values()], float)
    shares = _share((wrong * labelled.counts) @ (1 - wrong).T, (wrong @ labelled.counts)[:, None])
    return pd.DataFrame(shares, list(labels), list(labels))
