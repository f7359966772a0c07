"""Turn a frame into numbers and category codes, making use of dates, rare values and words."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import Ridge

FEW_VALUES = 32  # up to here, a column's values are told apart one by one
_MOST_CODES = 250  # rarer values share the code of the unknown
_MOST_WORDS = 20_000
_WORD = re.compile(r"\w+")
_CROSS_FITS = 5
_PRIOR_ROWS = 10.0
LARGEST, FARTHEST_DAY = 1e30, 1e8  # beyond these, a number or a date counts as a gap


def indicator_count(levels: int) -> int:
    """One for each of a column's commonest values. Two values need only one."""
    return 1 if levels <= 3 else min(levels - 1, FEW_VALUES)


@dataclass(frozen=True)
class Encoded:
    """`numbers` (rows, columns) is float32 and may hold NaN. `codes` (rows, columns) count from 1,
    with 0 for a value that training did not have. `levels` is the number of codes of each column.
    """

    numbers: np.ndarray
    codes: np.ndarray
    levels: tuple[int, ...]

    def __getitem__(self, rows: np.ndarray | slice) -> "Encoded":
        return Encoded(self.numbers[rows], self.codes[rows], self.levels)

    def indicators(self) -> np.ndarray:
        """A column of 0 and 1 for each of the commonest values."""
        blocks = [np.empty((len(self.codes), 0), np.float32)]
        for codes, levels in zip(self.codes.T, self.levels, strict=True):
            blocks.append(codes[:, None] == np.arange(1, indicator_count(levels) + 1))
        return np.hstack(blocks, dtype=np.float32)


def calendar(days: np.ndarray) -> np.ndarray:
    """Weekday (Monday is 0), month, day of the month and hour, of days since 1970."""
    known = np.abs(days) < FARTHEST_DAY
    whole = np.floor(np.where(known, days, 0)).astype(np.int64)
    months = whole.astype("datetime64[D]").astype("datetime64[M]")
    day = whole - months.astype("datetime64[D]").astype(np.int64) + 1
    parts = [(whole + 3) % 7, months.astype(np.int64) % 12 + 1, day, (days - whole) * 24]
    return np.where(known[:, None], np.column_stack(parts), np.nan)


def _distinct(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's position among the column's values as text. Missing is the empty text."""
    positions, values = pd.factorize(column)
    return np.where(positions < 0, len(values), positions), [*map(str, values.tolist()), ""]


def _words(text: str) -> list[str]:
    return sorted(set(_WORD.findall(text.lower())))


def _lookup(known: dict[str, int], values: list[str]) -> np.ndarray:
    return np.array([known.get(value, 0) for value in values], np.int32)


def _class_shares(codes: np.ndarray, targets: np.ndarray, size: int) -> np.ndarray:
    """Per code, the mean target, drawn towards that of all rows."""
    sums = np.column_stack([np.bincount(codes, target, size) for target in targets.T])
    counts = np.bincount(codes, minlength=size)[:, None]
    return (sums + _PRIOR_ROWS * targets.mean(axis=0)) / (counts + _PRIOR_ROWS)


def _word_weights(bags: sparse.csr_array, targets: np.ndarray) -> np.ndarray:
    ridge = Ridge(alpha=5.0, fit_intercept=False, solver="lsqr", tol=1e-3)
    return np.atleast_2d(ridge.fit(bags, targets - targets.mean(axis=0)).coef_).T


class CategoryColumn:
    """Codes by frequency. A column of many values also gives numbers: how common the value is,
    the classes' shares among its rows, and what its words say of the classes.

    A training row's numbers come from other rows only. Otherwise they would give its label away.
    """

    def fit_transform(
        self, column: pd.Series, targets: np.ndarray, part: np.ndarray
    ) -> tuple[np.ndarray, list[np.ndarray]]:
        positions, values = _distinct(column)
        counts = np.bincount(positions, minlength=len(values))
        order = sorted(np.flatnonzero(counts), key=lambda i: (-counts[i], values[i]))
        self.ranks = {values[i]: rank for rank, i in enumerate(order, 1)}
        self.many = len(order) > FEW_VALUES
        self.levels = 1 + (min(int((counts >= 5).sum()), _MOST_CODES) if self.many else len(order))
        ranks = _lookup(self.ranks, values)[positions]
        if not self.many:
            return ranks, []
        size = len(order) + 1
        self.counts = np.bincount(ranks, minlength=size)
        self.shares = _class_shares(ranks, targets, size)
        used = Counter(word for value in values for word in _words(value))
        shared = [
            word for word, count in used.most_common(_MOST_WORDS) if 1 < count < 0.9 * len(order)
        ]
        self.vocabulary = {word: position for position, word in enumerate(shared)}
        shares, scores = np.zeros(targets.shape), np.zeros(targets.shape)
        if self.vocabulary:
            bags = self._bags(values)[positions]
            self.weights = _word_weights(bags, targets)
        for out in (part == number for number in np.unique(part)):
            shares[out] = _class_shares(ranks[~out], targets[~out], size)[ranks[out]]
            if self.vocabulary:
                scores[out] = bags[out] @ _word_weights(bags[~out], targets[~out])
        numbers = [np.log1p(self.counts[ranks, None] - 1), shares]
        return self._codes(ranks), [*numbers, scores] if self.vocabulary else numbers

    def transform(self, column: pd.Series) -> tuple[np.ndarray, list[np.ndarray]]:
        positions, values = _distinct(column)
        ranks = _lookup(self.ranks, values)[positions]
        if not self.many:
            return ranks, []
        numbers = [np.log1p(self.counts[ranks, None]), self.shares[ranks]]
        if self.vocabulary:
            numbers.append((self._bags(values) @ self.weights)[positions])
        return self._codes(ranks), numbers

    def _codes(self, ranks: np.ndarray) -> np.ndarray:
        return np.where(ranks < self.levels, ranks, 0)

    def _bags(self, values: list[str]) -> sparse.csr_array:
        found = [[self.vocabulary[w] for w in _words(v) if w in self.vocabulary] for v in values]
        starts = np.cumsum([0, *map(len, found)])
        words = np.array([word for bag in found for word in bag], np.int32)
        shape = (len(values), len(self.vocabulary))
        return sparse.csr_array((np.ones(len(words)), words, starts), shape)


class Encoder:
    """`frame.attrs["dates"]` names the columns that hold days since 1970."""

    def fit_transform(self, frame: pd.DataFrame, labels: np.ndarray, seed: int) -> Encoded:
        numeric = [pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes]
        self.numeric = np.flatnonzero(numeric)
        dates = frame.attrs.get("dates", [])
        self.dates = [i for i, place in enumerate(self.numeric) if frame.columns[place] in dates]
        self.categories = {i: CategoryColumn() for i, number in enumerate(numeric) if not number}
        classes = int(labels.max()) + 1
        targets = labels[:, None] == np.arange(classes == 2, classes)
        part = np.random.default_rng(seed).permutation(len(labels)) % _CROSS_FITS
        columns = [
            column.fit_transform(frame.iloc[:, place], targets, part)
            for place, column in self.categories.items()
        ]
        return self._joined(frame, columns)

    def transform(self, frame: pd.DataFrame) -> Encoded:
        columns = [column.transform(frame.iloc[:, i]) for i, column in self.categories.items()]
        return self._joined(frame, columns)

    def _joined(
        self, frame: pd.DataFrame, columns: list[tuple[np.ndarray, list[np.ndarray]]]
    ) -> Encoded:
        numeric = frame.iloc[:, self.numeric] if self.categories else frame
        plain = numeric.to_numpy(float, na_value=np.nan)
        blocks = [plain, *(calendar(plain[:, date]) for date in self.dates)]
        blocks += [block for _, derived in columns for block in derived]
        with np.errstate(over="ignore"):
            numbers = np.hstack(blocks, dtype=np.float32)
        numbers[np.abs(numbers) > LARGEST] = np.nan
        codes = np.array([codes for codes, _ in columns], np.int32).reshape(-1, len(frame)).T
        return Encoded(numbers, codes, tuple(c.levels for c in self.categories.values()))
