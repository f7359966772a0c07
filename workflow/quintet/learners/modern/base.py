"""What the modern learners share: reading a frame, and growing in rounds until it stops helping."""

import math
import time
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from quintet.learners.log_loss import losses
from quintet.learners.modern.crosses import FeatureCrosses
from quintet.learners.modern.discriminants import DiscriminantFeatures
from quintet.learners.modern.encoding import EncodedTable, Encoder

_MEAN_WEIGHTS = (1, 4)
_GROWTH = 1.2  # from one checkpoint to the next
_LEAST_GAIN = 2e-4  # in log loss, for a checkpoint to count as progress
_STOPPING_SHARE = 5  # on its own, a learner stops by one row in this many
_BLOCK_ROWS = 20_000


def softmax(scores: np.ndarray) -> np.ndarray:
    """Probabilities from scores (rows, classes), or from the second class's log odds (rows,)."""
    if scores.ndim == 1:
        scores = np.column_stack([np.zeros_like(scores), scores])
    raised = np.exp(scores - scores.max(axis=1, keepdims=True))
    return raised / raised.sum(axis=1, keepdims=True)


def _moderate(weights: Any) -> np.ndarray | None:
    """A learner's penalties are meant for rows that count about once, so others are scaled."""
    if weights is None:
        return None
    weights = np.asarray(weights, float)
    return np.asarray(weights * np.clip(weights.mean(), *_MEAN_WEIGHTS) / weights.mean())


class TableClassifier(ClassifierMixin, BaseEstimator):
    """A classifier of frames, or of arrays of numbers. Subclasses see only `EncodedTable` tables.

    `slanted` adds the columns of `DiscriminantFeatures`. `searched` adds those of
    `FeatureCrosses`, and is its doubt.
    `monotone` has 1 or -1 for the columns with which the second class may only gain or only lose.
    It is heeded by those that `can_be_monotone`. `dates` and `texts` name such columns.
    """

    random_state: int | None
    slanted, searched, reads_text = False, 0.0, True
    arithmetic_: FeatureCrosses | None = None
    monotone: Mapping[str, int] = MappingProxyType({})
    dates: Collection[str] = ()
    texts: Collection[str] = ()

    @property
    def can_be_monotone(self) -> bool:
        return False

    def _learn(self, table: EncodedTable, labels: np.ndarray) -> None:
        raise NotImplementedError

    def _probabilities(self, table: EncodedTable) -> np.ndarray:
        raise NotImplementedError

    @property
    def _seed(self) -> int:
        return (self.random_state or 0) % 2**31

    def _encode(self, X: Any, y: Any, weights: Any) -> tuple[EncodedTable, np.ndarray]:
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("the training rows have only one class")
        self.encoder_ = Encoder()
        table = self.encoder_.fit_transform(
            _frame(X), labels, self._seed, self.monotone, self.dates, self.texts
        )
        self.slants_ = DiscriminantFeatures().fit(table, labels) if self.slanted else None
        if self.searched:
            self.arithmetic_ = FeatureCrosses(self.searched).fit(table, labels, self._seed)
        return replace(self._widened(table), weights=_moderate(weights)), labels

    def _widened(self, table: EncodedTable) -> EncodedTable:
        blocks = [one.columns(table) for one in (self.slants_, self.arithmetic_) if one]
        numbers = np.hstack([table.numbers, *blocks], dtype=np.float32) if blocks else table.numbers
        return replace(table, numbers=numbers)

    def _read(self, X: Any) -> EncodedTable:
        return self._widened(self.encoder_.transform(_frame(X)))

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self._learn(*self._encode(X, y, sample_weight))
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "encoder_")
        frame = _frame(X)
        starts = range(0, len(frame), _BLOCK_ROWS)
        blocks = [frame] if len(starts) == 1 else [frame[i : i + _BLOCK_ROWS] for i in starts]
        given = [self._probabilities(self._read(block)) for block in blocks]
        probabilities = np.vstack([np.empty((0, len(self.classes_))), *given])
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        probabilities = self.predict_proba(X)
        return np.asarray(self.classes_[probabilities.argmax(axis=1)])


def _frame(X: Any) -> pd.DataFrame:
    return X if isinstance(X, pd.DataFrame) else pd.DataFrame(np.asarray(X, float))


@dataclass(frozen=True)
class Trace:
    """Held-out probabilities (checkpoints, rows, classes) after each number of `rounds`."""

    rounds: list[int]
    probabilities: np.ndarray


class EarlyStopping:
    """Tells a growing learner when to look at the held-out rows, and when to stop."""

    def __init__(
        self,
        checkpoints: list[int],
        patience: int,
        labels: np.ndarray | None,
        deadline: float,
        weights: np.ndarray | None = None,
    ) -> None:
        self.checkpoints, self._patience = checkpoints, patience
        self.labels, self.weights, self._deadline = labels, weights, deadline
        self.rounds: list[int] = []
        self.seen: list[np.ndarray] = []
        self.cut_short = False
        self.best = 0  # the checkpoint of least loss; without held-out rows, the latest
        self._least, self._stale = math.inf, 0

    def due(self, done: int) -> bool:
        """Whether to call `goes_on` after this many rounds."""
        self.cut_short = time.monotonic() > self._deadline
        return self.cut_short or done in self.checkpoints

    def goes_on(self, done: int, probabilities: np.ndarray | None) -> bool:
        self.rounds.append(done)
        if probabilities is None or self.labels is None:
            self.best = done
        else:
            self.seen.append(probabilities.astype(np.float32))
            known = self.labels >= 0
            weights = np.ones(known.sum()) if self.weights is None else self.weights[known]
            loss = losses(probabilities[known], self.labels[known]) @ weights / (weights.sum() or 1)
            self._stale = 0 if loss < self._least - _LEAST_GAIN else self._stale + 1
            if loss < self._least:
                self._least, self.best = loss, done
        return not self.cut_short and self._stale < self._patience and done < self.checkpoints[-1]


class GrowingClassifier(TableClassifier):
    """Trained in rounds. If `rounds` is None, `fit` finds their number on a fifth of the rows.

    A `deadline`, on the clock of `time.monotonic`, ends training early with a usable model.
    """

    rounds: int | None
    max_rounds: int
    rounds_: int
    _first_checkpoint = 10
    _patience = 2

    def _grow(
        self,
        table: EncodedTable,
        labels: np.ndarray,
        held_out: EncodedTable | None,
        watch: EarlyStopping,
    ) -> None:
        raise NotImplementedError

    def _checkpoints(self, last: int) -> Iterator[int]:
        rounds = self._first_checkpoint
        while rounds < last:
            yield rounds
            rounds = math.ceil(rounds * _GROWTH)
        yield last

    def trace(
        self,
        X: Any,
        y: Any,
        X_out: Any,
        y_out: Any,
        deadline: float = math.inf,
        sample_weight: Any = None,
        weight_out: Any = None,
    ) -> Trace:
        """Train until the held-out rows stop gaining, and give their probabilities on the way.

        The model is left as it was at the best checkpoint.
        """
        table, labels = self._encode(X, y, sample_weight)
        checkpoints = list(self._checkpoints(self.rounds or self.max_rounds))
        truth = pd.Index(self.classes_).get_indexer(np.asarray(y_out))
        watch = EarlyStopping(checkpoints, self._patience, truth, deadline, _moderate(weight_out))
        self._grow(table, labels, self._read(X_out), watch)
        self.rounds_, self.cut_short_ = watch.best, watch.cut_short
        return Trace(watch.rounds, np.array(watch.seen))

    def _rounds_by_trial(
        self, frame: pd.DataFrame, y: np.ndarray, weights: Any, deadline: float
    ) -> int:
        shuffled = np.random.default_rng(self._seed).permutation(len(y))
        by_class = shuffled[np.argsort(y[shuffled], kind="stable")]
        out = np.isin(np.arange(len(y)), by_class[_STOPPING_SHARE - 1 :: _STOPPING_SHARE])
        out &= np.isin(y, y[~out])
        if not out.any():
            return self._first_checkpoint
        parts = () if weights is None else (np.asarray(weights)[rows] for rows in (~out, out))
        self.trace(frame[~out], y[~out], frame[out], y[out], deadline, *parts)
        return self.rounds_

    def fit(self, X: Any, y: Any, sample_weight: Any = None, deadline: float = math.inf) -> Self:
        rounds = self.rounds or self._rounds_by_trial(
            _frame(X), np.asarray(y), sample_weight, deadline
        )
        watch = EarlyStopping([rounds], self._patience, None, deadline)
        self._grow(*self._encode(X, y, sample_weight), None, watch)
        self.rounds_, self.cut_short_ = watch.best, watch.cut_short
        return self
