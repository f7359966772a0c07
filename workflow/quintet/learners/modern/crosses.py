"""Search for sums, differences, products and ratios of columns that a first booster is missing.

The idea of scoring a new column by what it adds to a fitted booster is that of OpenFE (Zhang and
others, 2023). Here the score is the gain of one interval of its values.
"""

from collections.abc import Iterable
from itertools import combinations, product

import numpy as np
from scipy.special import softmax

from quintet.learners.modern.encoding import LARGEST, EncodedTable, varied

OPERATIONS = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide}
_FEWEST_ROWS, _MOST_ROWS = 100, 12_000
_MOST_CELLS, _BLOCK_CELLS = 30_000_000, 500_000  # candidates times rows, in a stage and at once
_STAGES, _SHORTLIST, _STEPS = 2, 150, 16
_BINS, _MOST_CLASSES, _RIDGE = 24, 6, 3.0
_FIRST_ROUNDS, _FIRST_FOLDS = 60, 3
_FIRST_BOOSTER = {"learning_rate": 0.1, "num_leaves": 8, "min_data_in_leaf": 10, "max_bin": 63}
_FIRST_BOOSTER |= {"feature_fraction_bynode": 0.5, "lambda_l2": _RIDGE, "max_cat_to_onehot": 8}
_FIRST_BOOSTER |= {"num_threads": 1, "force_col_wise": True, "verbosity": -1}


def calculated(columns: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """A row of values for each term (operation, left, right) of the `columns` (columns, rows).

    What is not a number of ordinary size is a gap.
    """
    values = np.empty((len(terms), columns.shape[1]), np.float32)
    with np.errstate(all="ignore"):
        for code, operation in enumerate(OPERATIONS.values()):
            own = terms[:, 0] == code
            values[own] = operation(columns[terms[own, 1]], columns[terms[own, 2]])
        values[~(np.abs(values) <= LARGEST)] = np.nan
    return values


def _first_booster(
    table: EncodedTable, labels: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's scores from a booster that has not seen it, and what each number is worth."""
    import lightgbm

    classes, numbers = labels.max() + 1, table.numbers.shape[1]
    aim = (
        {"objective": "multiclass", "num_class": classes}
        if classes > 2
        else {"objective": "binary"}
    )
    inputs = table.side_by_side()
    scores, worth = np.zeros((len(labels), classes)), np.zeros(inputs.shape[1])
    for out in (np.arange(len(labels)) % _FIRST_FOLDS == fold for fold in range(_FIRST_FOLDS)):
        categories = list(range(numbers, inputs.shape[1]))
        data = lightgbm.Dataset(inputs[~out], labels[~out], categorical_feature=categories)
        booster = lightgbm.train(_FIRST_BOOSTER | aim | {"seed": seed}, data, _FIRST_ROUNDS)
        given = np.reshape(
            booster.predict(inputs[out], raw_score=True, num_threads=1), (out.sum(), -1)
        )
        scores[out, -given.shape[1] :] = given
        worth += booster.feature_importance("gain")
    return scores, worth[:numbers]


class Residuals:
    """The slopes and curvatures (classes, rows) of the log loss, for the commonest classes."""

    def __init__(self, scores: np.ndarray, labels: np.ndarray) -> None:
        commonest = np.argsort(-np.bincount(labels), kind="stable")
        self.classes = commonest[: _MOST_CLASSES if len(commonest) > 2 else 1]
        self._scores, self._truth = scores, labels == self.classes[:, None]
        self._renew()

    def _renew(self) -> None:
        given = softmax(self._scores, axis=1)[:, self.classes].T.astype(np.float32)
        self._slopes, self._curvatures = self._truth - given, given * (1 - given)

    def best_intervals(self, orders: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each order of the rows: twice the log loss that a step on an interval would remove,
        and that interval's ends."""
        edges = np.linspace(0, orders.shape[1], _BINS + 1).astype(int)
        first, last = np.triu_indices(_BINS + 1, 1)
        gains = np.zeros((len(orders), len(first)), np.float32)
        for own in zip(self._slopes, self._curvatures, strict=True):
            binned = (np.add.reduceat(values[orders], edges[:-1], axis=1) for values in own)
            g, h = (np.pad(sums.cumsum(axis=1), ((0, 0), (1, 0))) for sums in binned)
            inside, weight = g[:, last] - g[:, first], h[:, last] - h[:, first]
            gains += inside**2 / (weight + _RIDGE) - g[:, -1:] ** 2 / (h[:, -1:] + _RIDGE)
            gains += (g[:, -1:] - inside) ** 2 / (h[:, -1:] - weight + _RIDGE)
        best = gains.argmax(axis=1)
        return gains.max(axis=1), np.column_stack([edges[first[best]], edges[last[best]]])

    def take_step(self, rows: np.ndarray) -> None:
        """Half of Newton's, on these rows and on the others."""
        inside = np.isin(np.arange(len(self._scores)), rows)
        for side in (inside, ~inside):
            step = self._slopes[:, side].sum(axis=1) / (
                self._curvatures[:, side].sum(axis=1) + _RIDGE
            )
            self._scores[np.ix_(side, self.classes)] += step.clip(-3, 3) / 2
        self._renew()


def _orders(columns: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """Gaps come last. Equal values come in no order that has to do with the labels."""
    return np.nan_to_num(calculated(columns, terms), copy=False, nan=np.inf).argsort(axis=1)


def _useful_terms(
    columns: np.ndarray, pairs: Iterable[tuple[int, int]], residuals: Residuals, doubt: float
) -> np.ndarray:
    """Boost on the best candidates, so that one which repeats another is passed over."""
    terms = np.array([(code, *pair) for pair in pairs for code in range(len(OPERATIONS))])
    blocks = np.array_split(terms, 1 + len(terms) * columns.shape[1] // _BLOCK_CELLS)
    gains = np.concatenate([residuals.best_intervals(_orders(columns, b))[0] for b in blocks])
    shortlist = terms[np.argsort(-gains, kind="stable")[:_SHORTLIST]]
    orders, kept = _orders(columns, shortlist), []
    by_chance = 2 * np.log(30 * len(terms)) + 2.5 * (len(residuals.classes) - 1)  # at most, mostly
    for _ in range(_STEPS):
        gains, intervals = residuals.best_intervals(orders)
        if gains[best := gains.argmax()] < doubt * by_chance:
            break
        kept.append(best)
        residuals.take_step(orders[best, slice(*intervals[best])])
    return np.unique(shortlist[kept], axis=0)


class FeatureCrosses:
    """`stages` has the terms that were found. A later one may use the columns of an earlier.

    A term is kept if it gains `doubt` times as much as the best of so many useless ones would.
    """

    def __init__(self, doubt: float) -> None:
        self.doubt = doubt
        self.stages: list[np.ndarray] = []

    def fit(self, table: EncodedTable, labels: np.ndarray, seed: int) -> "FeatureCrosses":
        rows = np.random.default_rng(seed).permutation(len(labels))[:_MOST_ROWS]
        table, labels = table[rows], np.unique(labels[rows], return_inverse=True)[1]
        columns = np.ascontiguousarray(table.numbers.T)
        if (
            len(places := varied(table.numbers).tolist()) < 2
            or len(rows) < _FEWEST_ROWS
            or not labels.any()
        ):
            return self
        scores, worth = _first_booster(table, labels, seed)
        residuals = Residuals(scores, labels)
        most = int((_MOST_CELLS / len(rows) / (1 + len(residuals.classes))) ** 0.5)
        leading = sorted(places, key=lambda place: -worth[place])[:most]
        pairs: Iterable[tuple[int, int]] = combinations(leading, 2)
        while len(self.stages) < _STAGES:
            if not len(terms := _useful_terms(columns, pairs, residuals, self.doubt)):
                break
            self.stages.append(terms)
            pairs = product(range(len(columns), len(columns) + len(terms)), leading)
            columns = np.vstack([columns, calculated(columns, terms)])
        return self

    def columns(self, table: EncodedTable) -> np.ndarray:
        numbers = table.numbers
        for terms in self.stages:
            numbers = np.hstack([numbers, calculated(numbers.T, terms).T])
        return numbers[:, table.numbers.shape[1] :]
