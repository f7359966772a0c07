"""Fit kernel ridge regression to the classes, with a distance that is learnt from the data."""

import numpy as np
from scipy.linalg import lapack, solve_triangular

from quintet.data.checks.privacy import FEWEST_SHARING
from quintet.learners.modern.base import TableClassifier
from quintet.learners.modern.encoding import EncodedTable
from quintet.learners.modern.linear import Link
from quintet.learners.modern.scaler import Scaler

# These were chosen by judgement. They trade time and memory against the quality of the fit.
_DISTANCE_ROWS = 900  # the sample on which the distance is learnt
_RIDGES: tuple[float, ...] = (0.01, 0.1, 0.5, 2.0)
_BLOCK_ROWS = 256
MAX_DISTANCE = 30  # beyond this distance come subnormal numbers, which are slow


def distances(rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    squared = (-2 * rows) @ centres.T
    squared += (rows**2).sum(axis=1)[:, None]
    squared += (centres**2).sum(axis=1)
    return np.asarray(np.sqrt(np.abs(squared, out=squared), out=squared))


def laplace(rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    distance = distances(rows, centres)
    np.minimum(distance, MAX_DISTANCE, out=distance)
    return np.asarray(np.exp(np.negative(distance, out=distance), out=distance))


def solve(kernel: np.ndarray, targets: np.ndarray, ridge: float) -> tuple[np.ndarray, np.ndarray]:
    """Solve kernel ridge regression, and return the coefficients and leave-one-out predictions."""
    system = kernel.copy().T
    np.fill_diagonal(system, 1 + ridge)
    factor, failed = lapack.spotrf(system, lower=True, overwrite_a=True)
    if failed:  # rounding, with rows that are nearly the same
        return solve(kernel, targets, 4 * ridge)
    inverse, _ = lapack.strtri(factor, lower=True, overwrite_c=True)
    coefficients = inverse.T @ (inverse @ targets)
    return coefficients, targets - coefficients / np.einsum("ij,ij->j", inverse, inverse)[:, None]


def gradient_products(points: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """Average the outer products of the fitted function's gradients at the training points."""
    distance = distances(points, points)
    pull = np.where(distance > 1e-2, np.exp(-distance) / np.maximum(distance, 1e-2), 0)
    np.fill_diagonal(pull, 0)
    products = np.zeros((points.shape[1],) * 2)
    for column in coefficients.T:
        slopes = pull @ (column[:, None] * points) - (pull @ column)[:, None] * points
        products += slopes.T @ slopes
    return products / len(points)


def group_means(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Average disjoint groups of at least `FEWEST_SHARING` near points, mostly of one class.

    The outermost point that is left takes the nearest others, as in microaggregation.
    """
    sizes = np.bincount(labels)
    pools = np.where(sizes[labels] < FEWEST_SHARING, sizes.argmax(), labels)
    pools *= np.bincount(pools)[sizes.argmax()] >= FEWEST_SHARING
    means = []
    for members in (points[pools == pool] for pool in np.unique(pools)):
        distance, free = distances(members, members), np.ones(len(members), bool)
        for outermost in np.argsort(-distance.mean(axis=1), kind="stable"):
            if free[outermost] and len(left := np.flatnonzero(free)) >= 2 * FEWEST_SHARING:
                near = left[
                    np.argpartition(distance[outermost, left], FEWEST_SHARING)[:FEWEST_SHARING]
                ]
                means.append(members[near].mean(axis=0))
                free[near] = False
        means.append(members[free].mean(axis=0))
    return np.array(means)


def solve_at_centres(
    points: np.ndarray,
    centres: np.ndarray,
    targets: np.ndarray,
    ridge: float,
    weights: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Solve the regression as `solve` does, with terms only at the centres (Nyström's method)."""
    centres = centres.astype(float)
    kernel = laplace(points.astype(float), centres)
    root = 1 if weights is None else np.sqrt(weights)[:, None]
    weighted = kernel * root
    system = weighted.T @ weighted + ridge * laplace(centres, centres) + 1e-3 * np.eye(len(centres))
    factor = np.linalg.cholesky(system)
    whitened = solve_triangular(factor, weighted.T, lower=True)
    coefficients = solve_triangular(factor.T, whitened @ (targets * root))
    leverage = np.einsum("ij,ij->j", whitened, whitened)[:, None]
    left_out = targets - (targets - kernel @ coefficients) / (1 - leverage)
    return coefficients.astype(np.float32), left_out


class KernelMachine(TableClassifier):
    """A Laplace kernel whose distance stretches the directions in which the answer changes.

    This is the recursive feature machine of Radhakrishnan and others. Up to `passes` times, a
    sample is fitted and the distance is taken from the gradients. The pass and the ridge of the
    least leave-one-out loss are kept. `diagonal` only weighs the columns, and does not mix them.

    Its centres are means of rows, so that it holds no row. Beyond `max_centres` rows, it learns
    from a sample.
    """

    def __init__(
        self,
        passes: int = 3,
        diagonal: bool = True,
        reach: float = 1.5,
        whiten: bool = False,
        max_centres: int = 4000,
        random_state: int | None = None,
    ) -> None:
        self.passes = passes
        self.diagonal = diagonal
        self.reach = reach
        self.whiten = whiten
        self.max_centres = max_centres
        self.random_state = random_state

    def _learn(self, table: EncodedTable, labels: np.ndarray) -> None:
        rows = np.random.default_rng(self._seed).permutation(len(labels))[: self.max_centres]
        table, labels = table[rows], labels[rows]
        self.scaler_ = Scaler(whiten=self.whiten).fit(table)
        inputs = self.scaler_.transform(table)
        self.mean_ = inputs.mean(axis=0)
        inputs -= self.mean_
        targets = np.eye(len(self.classes_), dtype=np.float32)[labels]
        targets -= targets.mean(axis=0)
        sample = slice(_DISTANCE_ROWS)
        self.stretch_, ridge = self._learn_distance(inputs[sample], targets[sample], labels[sample])
        points = inputs @ self.stretch_
        self.centres_ = group_means(points, labels)
        self.coefficients_, left_out = solve_at_centres(
            points, self.centres_, targets, ridge, table.weights
        )
        self.link_ = Link().fit(left_out, labels, table.weights)

    def _learn_distance(
        self, inputs: np.ndarray, targets: np.ndarray, labels: np.ndarray
    ) -> tuple[np.ndarray, float]:
        stretch, ridges, attempts = np.eye(inputs.shape[1], dtype=np.float32), _RIDGES, []
        for passes in range(self.passes + 1):
            spread = np.sqrt(2 * (inputs @ stretch).var(axis=0).sum())
            stretch = (stretch / (self.reach * spread or 1)).astype(np.float32)
            points = inputs @ stretch
            kernel = laplace(points, points)
            fits = [(ridge, *solve(kernel, targets, ridge)) for ridge in ridges]
            errors = [((left_out - targets) ** 2).sum() for _, _, left_out in fits]
            ridge, coefficients, _ = fits[np.argmin(errors)]
            attempts.append((min(errors), stretch, ridge))
            if passes == self.passes or (passes and attempts[-1][0] > attempts[-2][0]):
                break
            ridges = (ridge,)
            products = stretch @ gradient_products(points, coefficients) @ stretch.T
            if self.diagonal:
                stretch = np.diag(np.sqrt(np.diag(products)))
            else:
                values, axes = np.linalg.eigh(products)
                stretch = axes * np.sqrt(values.clip(0))
        return min(attempts, key=lambda attempt: attempt[0])[1:]

    def _probabilities(self, table: EncodedTable) -> np.ndarray:
        points = (self.scaler_.transform(table) - self.mean_) @ self.stretch_
        blocks = np.split(points, range(_BLOCK_ROWS, len(points), _BLOCK_ROWS))
        scores = [laplace(block, self.centres_) @ self.coefficients_ for block in blocks]
        return self.link_.probabilities(np.vstack(scores))
