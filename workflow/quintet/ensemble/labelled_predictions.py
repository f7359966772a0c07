"""Where a model's predictions of labelled rows are right and wrong."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from quintet.ensemble.combination import Prediction
from quintet.ensemble.metrics import METRICS, ranked_counts

_MOST_BINS, _FEWEST_IN_BIN = 10, 20


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """NaN where there is no whole."""
    return np.asarray(part / np.where(whole > 0, whole, np.nan))


@dataclass(frozen=True)
class LabelledPredictions:
    """`truth` and `positive` are positions in `classes`. Rows may have `weights` and `groups`."""

    truth: np.ndarray
    prediction: Prediction
    classes: list[str]
    positive: int | None
    weights: np.ndarray | None = None
    groups: np.ndarray | None = None

    def part(self, rows: np.ndarray) -> "LabelledPredictions":
        weights, groups = (
            None if one is None else one[rows] for one in (self.weights, self.groups)
        )
        prediction = Prediction(*(part[rows] for part in self.prediction))
        return LabelledPredictions(
            self.truth[rows], prediction, self.classes, self.positive, weights, groups
        )

    @cached_property
    def counts(self) -> np.ndarray:
        """As how many rows each is shown. Weights that are no whole numbers get a mean of one."""
        if self.weights is None:
            return np.ones(len(self.truth))
        return self.weights / self.weights.mean() if (self.weights % 1).any() else self.weights

    @cached_property
    def confusion(self) -> np.ndarray:
        """Counts, by true class and then by answer."""
        count = len(self.classes)
        cells = self.truth.astype(int) * count + self.prediction.labels
        return np.bincount(cells, self.counts, count**2).reshape(count, count)

    @cached_property
    def per_class(self) -> pd.DataFrame:
        """Each class against the rest."""
        right, rows, said = self.confusion.diagonal(), self.confusion.sum(1), self.confusion.sum(0)
        areas = {
            name: [
                METRICS[name](self.truth, self.prediction, code, self.weights)
                for code in range(len(rows))
            ]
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
        probabilities = self.prediction.probabilities[:, code].astype(float)
        cut, found, false = ranked_counts(self.truth == code, probabilities, self.counts)
        rates = {"recall": _share(found, found[-1]), "false_alarms": _share(false, false[-1])}
        rates |= {
            "precision": found / (found + false),
            "flagged": (found + false) / self.counts.sum(),
        }
        return pd.DataFrame({"cut": cut, "found": found, "false": false, **rates})

    def thresholds(self, cuts: Sequence[float], own: float | None = None) -> pd.DataFrame:
        """What answering the positive class from each cut up would find, miss and flag in vain.

        The row of the model's `own` cut counts the answers that it gave. They are what its scores
        are of, and a fitted cut differs a little from split to split.
        """
        assert self.positive is not None
        curve, cuts = self.curve(self.positive), sorted({*cuts, *([] if own is None else [own])})
        last = np.searchsorted(-curve["cut"].to_numpy(), -np.array(cuts), "right")
        found, false = (np.r_[0, curve[key]][last] for key in ("found", "false"))
        used, said = np.array(cuts) == own, self.confusion[:, self.positive]
        found[used], false[used] = said[self.positive], said.sum() - said[self.positive]
        wanted = self.confusion[self.positive].sum()
        table = {"cut": cuts, "own": used, "found": found, "missed": wanted - found, "false": false}
        table |= {"recall": _share(found, wanted), "precision": _share(found, found + false)}
        return pd.DataFrame(table | {"flagged": (found + false) / self.counts.sum()})

    def calibration(self) -> pd.DataFrame:
        """In bins of equally many rows: the mean probability, and how often it came true.

        It is that of the positive class, or without one, of the likeliest class.
        """
        every = self.prediction.probabilities
        code = every.argmax(axis=1) if self.positive is None else self.positive
        given, happened = every[np.arange(len(every)), code], self.truth == code
        bins = int(np.clip(len(given) // _FEWEST_IN_BIN, 1, _MOST_BINS))
        below = pd.Series(given).rank(method="min") - 1  # equal probabilities share a bin
        rows = pd.DataFrame({"said": given, "happened": happened, "rows": 1})
        sums = rows.mul(self.counts, axis=0).groupby(below * bins // len(given)).sum()
        return sums.div(sums["rows"], axis=0).assign(rows=sums["rows"])


def cover(found: LabelledPredictions, labels: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """At [a, b], the share of a's errors that b gets right. NaN if a makes none."""
    wrong = np.array([own != found.truth for own in labels.values()], float)
    shares = _share((wrong * found.counts) @ (1 - wrong).T, (wrong @ found.counts)[:, None])
    return pd.DataFrame(shares, list(labels), list(labels))
