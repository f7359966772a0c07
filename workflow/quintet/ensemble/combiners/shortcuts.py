"""What two scikit-learn meta-learners would predict, computed straight from a table of labels.

A study fits them hundreds of times per data set, on tables so small that scikit-learn spends
most of each fit on checks. Each shortcut reads its settings from the unfitted estimator and
returns the fitted model as arrays.
"""

from typing import Any

import numpy as np

from quintet.ensemble.combiners.meta_models import NaiveBayes, Perceptron, one_hot_cells
from quintet.ensemble.jit import kernel


def naive_bayes(
    model: Any, table: np.ndarray, truth: np.ndarray, weights: np.ndarray, classes: int
) -> NaiveBayes:
    """`CategoricalNB`."""
    seen, codes = np.unique(truth, return_inverse=True)
    counts, totals = np.zeros((table.shape[1] * classes, len(seen))), np.bincount(codes, weights)
    np.add.at(counts, (one_hot_cells(table, classes), codes[:, None]), weights[:, None])
    given_class = np.log(counts + model.alpha) - np.log(totals + classes * model.alpha)
    prior = np.log(totals) - np.log(totals.sum())
    return NaiveBayes(given_class, prior, seen, classes)


@kernel
def _layers(flat: np.ndarray, hidden: int, outputs: int) -> tuple[np.ndarray, ...]:
    """Views of both layers' weights, then of their biases."""
    end = len(flat) - hidden - outputs
    middle = end - hidden * outputs
    first, second = flat[:middle].reshape(-1, hidden), flat[middle:end].reshape(hidden, outputs)
    return first, second, flat[end : end + hidden], flat[end + hidden :]


@kernel
def _loss_and_gradient(
    flat: np.ndarray,
    cells: np.ndarray,
    codes: np.ndarray,
    weights: np.ndarray,
    hidden: int,
    outputs: int,
    alpha: float,
) -> tuple[float, np.ndarray]:
    """Penalised log loss. With one output, class 0 has a fixed score of 0 beside it."""
    gradient = alpha * flat
    gradient[-hidden - outputs :] = 0
    loss, fixed = (gradient * flat).sum() / 2, int(outputs == 1)
    w1, w2, b1, b2 = _layers(flat, hidden, outputs)
    dw1, dw2, db1, db2 = _layers(gradient, hidden, outputs)
    units, scores = np.empty(hidden), np.empty(outputs + fixed)
    for row in range(len(cells)):
        scores[0] = 0
        scores[fixed:] = b2
        for h in range(hidden):
            total = b1[h]
            for cell in cells[row]:
                total += w1[cell, h]
            units[h] = max(total, 0)
            for o in range(outputs):
                scores[fixed + o] += units[h] * w2[h, o]
        scores -= scores.max()
        errors = np.exp(scores)
        loss += weights[row] * (np.log(errors.sum()) - scores[codes[row]])
        errors *= weights[row] / errors.sum()
        errors[codes[row]] -= weights[row]
        db2 += errors[fixed:]
        for h in range(hidden):
            if units[h] > 0:
                back = 0.0
                for o in range(outputs):
                    dw2[h, o] += units[h] * errors[fixed + o]
                    back += w2[h, o] * errors[fixed + o]
                db1[h] += back
                for cell in cells[row]:
                    dw1[cell, h] += back
    return loss / weights.sum(), gradient / weights.sum()


def perceptron(
    model: Any, table: np.ndarray, truth: np.ndarray, weights: np.ndarray, classes: int
) -> Perceptron:
    """`MLPClassifier` with one ReLU layer and L-BFGS, from the same starting weights."""
    from scipy.optimize import minimize

    seen, codes = np.unique(truth, return_inverse=True)
    (hidden,), outputs = model.hidden_layer_sizes, len(seen) if len(seen) > 2 else 1
    draw, layers = np.random.RandomState(model.random_state), []
    for fan_in, fan_out in ((table.shape[1] * classes, hidden), (hidden, outputs)):
        bound = np.sqrt(6 / (fan_in + fan_out))
        layers.append(draw.uniform(-bound, bound, (fan_in + 1, fan_out)))  # biases come last
    start = np.concatenate([*(w[:-1].ravel() for w in layers), *(w[-1] for w in layers)])
    problem = (one_hot_cells(table, classes), codes, weights, hidden, outputs, model.alpha)
    limits = {"maxiter": model.max_iter, "gtol": model.tol}
    fitted = minimize(_loss_and_gradient, start, problem, "L-BFGS-B", jac=True, options=limits)
    w1, w2, b1, b2 = _layers(fitted.x, hidden, outputs)
    return Perceptron(w1, w2, b1, b2, seen, classes)
