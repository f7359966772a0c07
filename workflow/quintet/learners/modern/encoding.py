"""Turn a frame into numbers and category codes, making use of dates, rare values and words."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from quintet import store
from quintet.data.checks.privacy import FEW_VALUES, FEWEST_SHARING
from quintet.learners.modern.text import TextColumn
from quintet.migrations.pickles import restore

_MOST_CODES = 250  # rarer values share the code of the unknown
_MOST_TARGETS = 48
_CROSS_FITS = 5
_PRIOR_ROWS = 10.0
_SAMPLED_ROWS, _FAR_FROM_ZERO = 2000, 100
LARGEST, FARTHEST_DAY = 1e30, 1e8  # beyond these, a number or a date counts as a gap


def indicator_count(levels: int) -> int:
    """One for each of a column's commonest values. Two values need only one."""
    return 1 if levels <= 3 else min(levels - 1, FEW_VALUES)


@dataclass(frozen=True)
class EncodedTable:
    """`numbers` (rows, columns) is float32 and may hold NaN. `codes` (rows, columns) count from 1,
    with 0 for a value that training did not have. `levels` is the number of codes of each column.

    Rows to learn from may have `weights`. `directions` has 1 or -1 for each monotone number, by
    its position.
    """

    numbers: np.ndarray
    codes: np.ndarray
    levels: tuple[int, ...]
    weights: np.ndarray | None = None
    directions: Mapping[int, int] = field(default_factory=dict)

    def __getitem__(self, rows: np.ndarray | slice) -> "EncodedTable":
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, numbers=self.numbers[rows], codes=self.codes[rows], weights=weights)

    def side_by_side(self) -> np.ndarray:
        """The numbers, then the codes."""
        return np.hstack([self.numbers, self.codes], dtype=np.float32)

    def signs(self, width: int) -> list[int]:
        """The `directions` of so many inputs, of which the numbers are the first."""
        return [self.directions.get(place, 0) for place in range(width)]

    def indicators(self) -> np.ndarray:
        """A column of 0 and 1 for each of the commonest values."""
        blocks = [np.empty((len(self.codes), 0), np.float32)]
        for codes, levels in zip(self.codes.T, self.levels, strict=True):
            blocks.append(codes[:, None] == np.arange(1, indicator_count(levels) + 1))
        return np.hstack(blocks, dtype=np.float32)


def varied(numbers: np.ndarray) -> np.ndarray:
    """The columns of more than two values."""
    return np.flatnonzero([len(np.unique(column)) > 2 for column in numbers.T])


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


def _lookup(known: dict[str, int], values: list[str]) -> np.ndarray:
    return np.array([known.get(value, 0) for value in values], np.int32)


def _class_shares(codes: np.ndarray, targets: np.ndarray, size: int) -> np.ndarray:
    """Per code, the mean target, drawn towards that of all rows."""
    sums = np.column_stack([np.bincount(codes, target, size) for target in targets.T])
    counts = np.bincount(codes, minlength=size)[:, None]
    return (sums + _PRIOR_ROWS * targets.mean(axis=0)) / (counts + _PRIOR_ROWS)


def _targets(labels: np.ndarray) -> np.ndarray:
    """A column of 0 and 1 per class, or one for two classes.

    Many classes get a random pattern each, so that a model does not grow with values times classes.
    """
    classes = int(labels.max()) + 1
    if classes <= _MOST_TARGETS:
        return labels[:, None] == np.arange(classes == 2, classes)
    return (np.random.default_rng(0).random((classes, _MOST_TARGETS)) < 0.25)[labels]


def _origins(numbers: np.ndarray) -> np.ndarray:
    """What to subtract before float32 would round large, close numbers together; mostly zero."""
    origins = np.zeros(numbers.shape[1])
    for place, column in enumerate(numbers[:: 1 + len(numbers) // _SAMPLED_ROWS].T):
        if len(values := np.unique(column[np.isfinite(column)])) > 1:
            middle = values[len(values) // 2]
            distances = np.sort(np.abs(values - middle))
            origins[place] = middle * (abs(middle) > _FAR_FROM_ZERO * distances[len(values) // 2])
    return origins


class CategoryColumn:
    """Codes by frequency. A column of many values also gives numbers: how common the value is,
    and the classes' shares among its rows.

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
        coded = min(int((counts >= FEWEST_SHARING).sum()), _MOST_CODES)
        self.levels = 1 + (coded if self.many else len(order))
        ranks = _lookup(self.ranks, values)[positions]
        if not self.many:
            return ranks, []
        size = len(order) + 1
        self.counts = np.bincount(ranks, minlength=size)
        self.shares = _class_shares(ranks, targets, size).astype(np.float32)
        shares = np.zeros(targets.shape, np.float32)
        for out in (part == number for number in np.unique(part)):
            shares[out] = _class_shares(ranks[~out], targets[~out], size)[ranks[out]]
        return self._codes(ranks), [np.log1p(self.counts[ranks, None] - 1), shares]

    def transform(self, column: pd.Series) -> tuple[np.ndarray, list[np.ndarray]]:
        positions, values = _distinct(column)
        ranks = _lookup(self.ranks, values)[positions]
        if not self.many:
            return ranks, []
        return self._codes(ranks), [np.log1p(self.counts[ranks, None]), self.shares[ranks]]

    def _codes(self, ranks: np.ndarray) -> np.ndarray:
        return np.where(ranks < self.levels, ranks, 0)


class Encoder:
    """Turns a typed table into numbers and codes."""

    def __getstate__(self) -> dict[str, object]:
        return store.stamped(vars(self))

    __setstate__ = restore

    def fit_transform(
        self,
        frame: pd.DataFrame,
        labels: np.ndarray,
        seed: int,
        monotone: Mapping[str, int],
        dates: Collection[str] = (),
        texts: Collection[str] = (),
    ) -> EncodedTable:
        """Learn from a table whose `dates` are days since 1970, and whose `texts` are free text.

        A `monotone` date gives no weekday or month, which would rise and fall.
        """
        numeric = [pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes]
        self.numeric = np.flatnonzero(numeric)
        self.origins = _origins(self._plain(frame))
        names = frame.columns[self.numeric]
        self.dates = [i for i, name in enumerate(names) if name in dates and name not in monotone]
        others = [i for i, number in enumerate(numeric) if not number]
        self.texts = {i: TextColumn() for i in others if frame.columns[i] in texts}
        self.categories = {i: CategoryColumn() for i in others if i not in self.texts}
        part = np.random.default_rng(seed).permutation(len(labels)) % _CROSS_FITS
        given = _targets(labels), part
        table = self._joined(
            frame,
            [one.fit_transform(frame.iloc[:, i], *given) for i, one in self.categories.items()],
            [one.fit_transform(frame.iloc[:, i], *given) for i, one in self.texts.items()],
        )
        return replace(table, directions={names.get_loc(n): sign for n, sign in monotone.items()})

    def transform(self, frame: pd.DataFrame) -> EncodedTable:
        return self._joined(
            frame,
            [one.transform(frame.iloc[:, i]) for i, one in self.categories.items()],
            [one.transform(frame.iloc[:, i]) for i, one in self.texts.items()],
        )

    def _plain(self, frame: pd.DataFrame) -> np.ndarray:
        numeric = frame.iloc[:, self.numeric] if len(self.numeric) < frame.shape[1] else frame
        return np.asarray(numeric.to_numpy(float, na_value=np.nan))

    def _joined(
        self,
        frame: pd.DataFrame,
        columns: list[tuple[np.ndarray, list[np.ndarray]]],
        texts: list[np.ndarray],
    ) -> EncodedTable:
        plain = self._plain(frame)
        blocks = [plain - self.origins if self.origins.any() else plain]
        blocks += [calendar(plain[:, date]) for date in self.dates]
        blocks += [*(block for _, derived in columns for block in derived), *texts]
        if not (columns or sum(block.shape[1] for block in blocks)):  # only text that tells nothing
            blocks = [np.zeros((len(frame), 1))]
        with np.errstate(over="ignore"):
            numbers = np.hstack(blocks, dtype=np.float32)
        numbers[np.abs(numbers) > LARGEST] = np.nan
        codes = np.array([codes for codes, _ in columns], np.int32).reshape(-1, len(frame)).T
        return EncodedTable(numbers, codes, tuple(c.levels for c in self.categories.values()))
