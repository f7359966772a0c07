"""Where a model's predictions of labelled rows are right and wrong."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from quintet.ensemble.combination import Prediction
from quintet.ensemble.metrics import METRICS, ranked_counts

_MOST_BINS, _FEWEST_IN_BIN = 10, 20
_CUTS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """NaN where there is no whole."""
    return np.asarray(part / np.where(whole > 0, whole, np.nan))


@dataclass(frozen=True)
class Diagnosis:
    """`truth` and `positive` are positions in `classes`."""

    truth: np.ndarray
    prediction: Prediction
    classes: list[str]
    positive: int | None

    @cached_property
    def confusion(self) -> np.ndarray:
        """Counts, by true class and then by answer."""
        count = len(self.classes)
        cells = self.truth.astype(int) * count + self.prediction.labels
        return np.bincount(cells, minlength=count**2).reshape(count, count)

    @cached_property
    def per_class(self) -> pd.DataFrame:
        """Each class against the rest."""
        right, rows, said = self.confusion.diagonal(), self.confusion.sum(1), self.confusion.sum(0)
        areas = {
            name: [METRICS[name](self.truth, self.prediction, code) for code in range(len(rows))]
            for name in ("roc_auc", "average_precision")
        }
        shares = {"recall": _share(right, rows), "precision": _share(right, said)}
        shares["f1"] = _share(2 * right, rows + said)
        return pd.DataFrame({"class": self.classes, "rows": rows, **shares, **areas})

    def mistakes(self) -> pd.DataFrame:
        """Every confusion of one class for another, the commonest first."""
        true, said = np.nonzero(self.confusion * (1 - np.eye(len(self.classes), dtype=int)))
        rows, names = self.confusion[true, said], np.array(self.classes, object)
        table = {"class": names[true], "answer": names[said], "rows": rows}
        table["share"] = rows / self.confusion.sum(axis=1)[true]
        return pd.DataFrame(table).sort_values("rows", ascending=False, kind="stable")

    def curve(self, code: int) -> pd.DataFrame:
        """What answering one class from each probability up would give, the highest first."""
        probabilities, ones = self.prediction.probabilities[:, code], np.ones(len(self.truth))
        cut, found, false = ranked_counts(self.truth == code, probabilities, ones)
        rates = {"recall": _share(found, found[-1]), "false_alarms": _share(false, false[-1])}
        rates |= {"precision": found / (found + false), "flagged": (found + false) / len(ones)}
        return pd.DataFrame({"cut": cut, **rates})

    def thresholds(self, own: float) -> pd.DataFrame:
        """The positive class's curve at round cuts, and at the model's `own`."""
        assert self.positive is not None
        curve, cuts = self.curve(self.positive), sorted({*_CUTS, own})
        last = [(curve["cut"] >= cut).sum() - 1 for cut in cuts]
        table = curve.reindex(last).assign(cut=cuts, own=[cut == own for cut in cuts])
        return table.fillna({"recall": 0, "false_alarms": 0, "flagged": 0})

    def calibration(self) -> pd.DataFrame:
        """In bins of equally many rows: the mean probability, and how often it came true.

        It is that of the positive class, or without one, of the likeliest class.
        """
        every = self.prediction.probabilities
        code = every.argmax(axis=1) if self.positive is None else self.positive
        given, happened = every[np.arange(len(every)), code], self.truth == code
        bins = int(np.clip(len(given) // _FEWEST_IN_BIN, 1, _MOST_BINS))
        below = pd.Series(given).rank(method="min") - 1  # equal probabilities share a bin
        rows = pd.DataFrame({"said": given, "happened": happened}).groupby(
            below * bins // len(given)
        )
        return rows.mean().assign(rows=rows.size())


def cover(truth: np.ndarray, labels: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """At [a, b], the share of a's errors that b gets right. NaN if a makes none."""
    wrong = np.array([own != truth for own in labels.values()], float)
    shares = _share(wrong @ (1 - wrong).T, wrong.sum(axis=1, keepdims=True))
    return pd.DataFrame(shares, list(labels), list(labels))
