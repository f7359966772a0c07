"""Search for sums, differences, products and ratios of columns that a first booster is missing.

The idea of scoring a new column by what it adds to a fitted booster is that of OpenFE (Zhang and
others, 2023). Here the score is the gain of one interval of its values.
"""

from collections.abc import Iterable
from itertools import combinations, product

import numpy as np
from scipy.special import softmax

from quintet.learners.modern.encoding import MAX_MAGNITUDE, EncodedTable, non_binary_columns

OPERATIONS = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide}
# These were chosen by judgement. They trade the search's time and memory against what it can find.
_MIN_ROWS, _MAX_ROWS = 100, 12_000
_MAX_CELLS, _BLOCK_CELLS = 30_000_000, 500_000  # candidates times rows, in a stage and at once
_STAGES, _SHORTLIST, _STEPS = 2, 150, 16
_BINS, _MAX_CLASSES, _RIDGE = 24, 6, 3.0
_BOOSTER_ROUNDS, _BOOSTER_FOLDS = 60, 3
_BOOSTER_PARAMS = {"learning_rate": 0.1, "num_leaves": 8, "min_data_in_leaf": 10, "max_bin": 63}
_BOOSTER_PARAMS |= {"feature_fraction_bynode": 0.5, "lambda_l2": _RIDGE, "max_cat_to_onehot": 8}
_BOOSTER_PARAMS |= {"num_threads": 1, "force_col_wise": True, "verbosity": -1}


def compute_terms(columns: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """Compute a row of values for each term (operation, left, right) of `columns` (columns, rows).

    A result that is NaN, infinite or huge becomes a gap.
    """
    values = np.empty((len(terms), columns.shape[1]), np.float32)
    with np.errstate(all="ignore"):
        for code, operation in enumerate(OPERATIONS.values()):
            mask = terms[:, 0] == code
            values[mask] = operation(columns[terms[mask, 1]], columns[terms[mask, 2]])
        values[~(np.abs(values) <= MAX_MAGNITUDE)] = np.nan
    return values


def _cross_validate_booster(
    table: EncodedTable, labels: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's out-of-fold scores, and each numeric column's importance by gain."""
    import lightgbm

    classes, numbers = labels.max() + 1, table.numbers.shape[1]
    objective = (
        {"objective": "multiclass", "num_class": classes}
        if classes > 2
        else {"objective": "binary"}
    )
    inputs = table.side_by_side()
    scores, importances = np.zeros((len(labels), classes)), np.zeros(inputs.shape[1])
    for test in (np.arange(len(labels)) % _BOOSTER_FOLDS == fold for fold in range(_BOOSTER_FOLDS)):
        categories = list(range(numbers, inputs.shape[1]))
        data = lightgbm.Dataset(inputs[~test], labels[~test], categorical_feature=categories)
        booster = lightgbm.train(
            _BOOSTER_PARAMS | objective | {"seed": seed}, data, _BOOSTER_ROUNDS
        )
        raw_scores = np.reshape(
            booster.predict(inputs[test], raw_score=True, num_threads=1), (test.sum(), -1)
        )
        scores[test, -raw_scores.shape[1] :] = raw_scores
        importances += booster.feature_importance("gain")
    return scores, importances[:numbers]


class Residuals:
    """The gradients and Hessians (classes, rows) of the log loss, for the commonest classes."""

    def __init__(self, scores: np.ndarray, labels: np.ndarray) -> None:
        commonest = np.argsort(-np.bincount(labels), kind="stable")
        self.classes = commonest[: _MAX_CLASSES if len(commonest) > 2 else 1]
        self._scores, self._truth = scores, labels == self.classes[:, None]
        self._update_derivatives()

    def _update_derivatives(self) -> None:
        probabilities = softmax(self._scores, axis=1)[:, self.classes].T.astype(np.float32)
        self._gradients = self._truth - probabilities
        self._hessians = probabilities * (1 - probabilities)

    def best_intervals(self, orders: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Find the best interval in each order of the rows, and return its gain and its ends.

        The gain is twice the log loss that a step on the interval would remove.
        """
        edges = np.linspace(0, orders.shape[1], _BINS + 1).astype(int)
        first, last = np.triu_indices(_BINS + 1, 1)
        gains = np.zeros((len(orders), len(first)), np.float32)
        for derivatives in zip(self._gradients, self._hessians, strict=True):
            binned = (np.add.reduceat(values[orders], edges[:-1], axis=1) for values in derivatives)
            g, h = (np.pad(sums.cumsum(axis=1), ((0, 0), (1, 0))) for sums in binned)
            inside, weight = g[:, last] - g[:, first], h[:, last] - h[:, first]
            gains += inside**2 / (weight + _RIDGE) - g[:, -1:] ** 2 / (h[:, -1:] + _RIDGE)
            gains += (g[:, -1:] - inside) ** 2 / (h[:, -1:] - weight + _RIDGE)
        best = gains.argmax(axis=1)
        return gains.max(axis=1), np.column_stack([edges[first[best]], edges[last[best]]])

    def take_step(self, rows: np.ndarray) -> None:
        """Take half a Newton step on these rows, and another on the rest."""
        inside = np.isin(np.arange(len(self._scores)), rows)
        for side in (inside, ~inside):
            step = self._gradients[:, side].sum(axis=1) / (
                self._hessians[:, side].sum(axis=1) + _RIDGE
            )
            self._scores[np.ix_(side, self.classes)] += step.clip(-3, 3) / 2
        self._update_derivatives()


def _row_orders(columns: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """Sort the rows by each term. Gaps come last, and ties fall independently of the labels."""
    return np.nan_to_num(compute_terms(columns, terms), copy=False, nan=np.inf).argsort(axis=1)


def _useful_terms(
    columns: np.ndarray, pairs: Iterable[tuple[int, int]], residuals: Residuals, gain_factor: float
) -> np.ndarray:
    """Boost on the best candidates, so that one which repeats another is passed over."""
    terms = np.array([(code, *pair) for pair in pairs for code in range(len(OPERATIONS))])
    blocks = np.array_split(terms, 1 + len(terms) * columns.shape[1] // _BLOCK_CELLS)
    gains = np.concatenate([residuals.best_intervals(_row_orders(columns, b))[0] for b in blocks])
    shortlist = terms[np.argsort(-gains, kind="stable")[:_SHORTLIST]]
    orders, chosen = _row_orders(columns, shortlist), []
    # A useless term seldom gains more than this.
    by_chance = 2 * np.log(30 * len(terms)) + 2.5 * (len(residuals.classes) - 1)
    for _ in range(_STEPS):
        gains, intervals = residuals.best_intervals(orders)
        if gains[best := gains.argmax()] < gain_factor * by_chance:
            break
        chosen.append(best)
        residuals.take_step(orders[best, slice(*intervals[best])])
    return np.unique(shortlist[chosen], axis=0)


class FeatureCrosses:
    """Derived columns that combine pairs of numeric columns.

    `stages` has the terms that were found, and a later stage may use the columns of an earlier one.
    A term is kept if it gains `doubt` times as much as the best of so many useless ones would.
    """

    def __init__(self, doubt: float) -> None:
        self.doubt = doubt
        self.stages: list[np.ndarray] = []

    def fit(self, table: EncodedTable, labels: np.ndarray, seed: int) -> "FeatureCrosses":
        rows = np.random.default_rng(seed).permutation(len(labels))[:_MAX_ROWS]
        table, labels = table[rows], np.unique(labels[rows], return_inverse=True)[1]
        columns = np.ascontiguousarray(table.numbers.T)
        if (
            len(numeric := non_binary_columns(table.numbers).tolist()) < 2
            or len(rows) < _MIN_ROWS
            or not labels.any()
        ):
            return self
        scores, importances = _cross_validate_booster(table, labels, seed)
        residuals = Residuals(scores, labels)
        limit = int((_MAX_CELLS / len(rows) / (1 + len(residuals.classes))) ** 0.5)
        leading = sorted(numeric, key=lambda column: -importances[column])[:limit]
        pairs: Iterable[tuple[int, int]] = combinations(leading, 2)
        while len(self.stages) < _STAGES:
            if not len(terms := _useful_terms(columns, pairs, residuals, self.doubt)):
                break
            self.stages.append(terms)
            pairs = product(range(len(columns), len(columns) + len(terms)), leading)
            columns = np.vstack([columns, compute_terms(columns, terms)])
        return self

    def columns(self, table: EncodedTable) -> np.ndarray:
        numbers = table.numbers
        for terms in self.stages:
            numbers = np.hstack([numbers, compute_terms(numbers.T, terms).T])
        return numbers[:, table.numbers.shape[1] :]
