"""Compile scikit-learn's transformers and classifiers, from doubles to doubles.

`skl2onnx` converts most. Written out here are those that it lacks or gets wrong.
"""

import logging
import warnings
from contextlib import suppress
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier, RandomTreesEmbedding
from sklearn.feature_selection import SelectorMixin
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import Matern
from sklearn.impute import KNNImputer
from sklearn.kernel_approximation import Nystroem
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import SplineTransformer
from sklearn.tree import DecisionTreeClassifier

from quintet.model.compiling import trees
from quintet.model.compiling.graph import OPSETS, Graph, Unconvertible
from quintet.model.serving.compiled_model import open_session

_NO_CONVERTER = "is of a kind that has no converter"
_HERMITE_POINTS = 40  # trades the quadrature's precision against time; chosen by judgement


class ClassifierOutputs(NamedTuple):
    """Positions among a classifier's own classes (rows,), and its probabilities if it has any."""

    labels: str
    probabilities: str | None


def _convert_with_skl2onnx(model: Any, graph: Graph, inputs: str) -> list[str]:
    """Convert a model in doubles, unless the converter or the runtime has only floats for it."""
    from skl2onnx import to_onnx

    logging.getLogger("skl2onnx").disabled = True
    for kind in (np.float64, np.float32):
        for options in ({id(model): {"zipmap": False}}, None):
            with suppress(Exception), warnings.catch_warnings(action="ignore"):  # of any family
                sample = np.zeros((1, model.n_features_in_), kind)
                converted = to_onnx(model, sample, target_opset=OPSETS, options=options)
                open_session(converted.SerializeToString()).run(None, {"X": sample})
                return graph.include(converted, graph.cast(inputs, kind))
    raise Unconvertible(_NO_CONVERTER)


def _affine(graph: Graph, inputs: str, function: Any, width: int) -> str:
    """Compile a function that is known to be affine, by probing it for its matrix and offset."""
    with warnings.catch_warnings(action="ignore"):
        outputs = function(np.vstack([np.zeros(width), np.eye(width)])).reshape(width + 1, -1)
    return graph("Gemm", inputs, outputs[1:] - outputs[0], outputs[0])


def _squared_distances(graph: Graph, inputs: str, points: np.ndarray) -> str:
    products = graph("Gemm", inputs, -2 * points.T, (points**2).sum(axis=1))
    squares = graph("Add", products, graph.row_sums(graph("Mul", inputs, inputs)))
    return graph("Max", squares, np.float64(0))


@singledispatch
def _transform(step: Any, graph: Graph, inputs: str) -> str:
    return graph.cast(_convert_with_skl2onnx(step, graph, inputs)[-1], float)


@_transform.register
def _feature_selector(step: SelectorMixin, graph: Graph, inputs: str) -> str:
    return graph.columns(inputs, step.get_support(indices=True))


@_transform.register
def _discriminants(step: LinearDiscriminantAnalysis, graph: Graph, inputs: str) -> str:
    return _affine(graph, inputs, step.transform, step.n_features_in_)


@_transform.register
def _cluster_distances(step: KMeans, graph: Graph, inputs: str) -> str:
    return graph("Sqrt", _squared_distances(graph, inputs, step.cluster_centers_))


@_transform.register
def _knn_imputer(step: KNNImputer, graph: Graph, inputs: str) -> str:
    """Fill a gap with the mean of the nearest rows that have the value, or else of all rows."""
    if step.weights not in ("uniform", "distance") or step.add_indicator:
        raise Unconvertible(_NO_CONVERTER)
    points = np.asarray(step.training_rows_[0], float).T
    zero, far = np.float64(0), np.float64("inf")
    means = np.nansum(points, axis=1) / np.isfinite(points).sum(axis=1).clip(1)

    def impute_row(row: str) -> str:
        deltas = graph("Sub", points, graph("Unsqueeze", row, np.array([1])))
        shared = graph.cast(graph("Not", missing := graph("IsNaN", deltas)), float)
        squares = graph("Where", missing, zero, graph("Mul", deltas, deltas))
        mean = graph("Div", *(graph("ReduceSum", x, np.array([0])) for x in (squares, shared)))
        distances = graph("Where", graph("Or", graph("IsNaN", mean), np.isnan(points)), far, mean)
        count = np.array([min(step.n_neighbors, points.shape[1])])
        distances, nearest = graph.multi_output(2, "TopK", distances, count, largest=0)
        weights = graph.cast(graph("Less", distances, far), float)
        if step.weights == "distance":
            weights = graph("Pow", graph("Max", distances, np.float64(1e-30)), np.float64(-0.5))
        values = graph("GatherElements", np.nan_to_num(points), nearest, axis=1)
        filled = graph(
            "Div", graph.row_sums(graph("Mul", values, weights)), graph.row_sums(weights)
        )
        filled = graph("Reshape", filled, np.array([-1]))
        return graph.cast(graph("Where", graph("IsNaN", filled), means, filled), np.float32)

    gaps, as_floats = graph("IsNaN", inputs), graph.cast(inputs, np.float32)
    any_gap = graph.cast(graph("Size", graph("NonZero", gaps)), bool)
    guesses = graph.only_if(
        any_gap, lambda: graph.each_row(inputs, impute_row, len(points)), as_floats
    )
    imputed = graph("Where", gaps, graph.cast(guesses, float), inputs)
    return graph.columns(
        imputed, np.flatnonzero(np.isfinite(points).any(axis=1) | step.keep_empty_features)
    )


@_transform.register
def _nystroem(step: Nystroem, graph: Graph, inputs: str) -> str:
    if step.kernel != "rbf":
        raise Unconvertible(_NO_CONVERTER)
    gamma = np.float64(step.gamma or 1 / step.n_features_in_)
    exponents = graph("Mul", _squared_distances(graph, inputs, step.components_), -gamma)
    return graph("MatMul", graph("Exp", exponents), step.normalization_.T)


@_transform.register
def _splines(step: SplineTransformer, graph: Graph, inputs: str) -> str:
    """Compile each column's splines as sums of its powers, and of the highest from each knot on."""
    if step.extrapolation != "constant":
        raise Unconvertible(_NO_CONVERTER)
    knots = np.array([spline.t[step.degree : -step.degree] for spline in step.bsplines_])
    low, high = knots[:, 0], knots[:, -1]
    starts = np.column_stack([*[low] * step.degree, knots[:, :-1]])[:, None]
    powers = np.minimum(np.arange(starts.shape[2]), step.degree).astype(float)
    grid = np.linspace(low, high, 10 * len(powers))
    with warnings.catch_warnings(action="ignore"):
        targets = step.transform(grid).reshape(*grid.shape, -1).swapaxes(0, 1)
    weights = np.linalg.pinv((grid.T[:, :, None] - starts).clip(0) ** powers) @ targets
    columns = graph("Unsqueeze", graph("Transpose", graph.clip(inputs, low, high)), np.array([2]))
    basis = graph("Pow", graph("Max", graph("Sub", columns, starts), np.float64(0)), powers)
    return graph("Flatten", graph("Transpose", graph("MatMul", basis, weights), perm=[1, 0, 2]))


@_transform.register
def _tree_embedding(step: RandomTreesEmbedding, graph: Graph, inputs: str) -> str:
    forest = [trees.scikit_tree(tree.tree_) for tree in step.estimators_]
    ends = np.cumsum([len(tree.values) for tree in forest])
    indicators = np.split(np.eye(ends[-1], dtype=np.float32), ends[:-1])
    forest = [tree._replace(values=values) for tree, values in zip(forest, indicators, strict=True)]
    return graph.cast(
        trees.sum_leaves(graph, graph.cast(inputs, np.float32), forest, len(indicators[0].T)), float
    )


def _argmax_outputs(graph: Graph, probabilities: str) -> ClassifierOutputs:
    return ClassifierOutputs(graph("ArgMax", probabilities, axis=1, keepdims=0), probabilities)


@singledispatch
def _classify(model: Any, graph: Graph, inputs: str) -> ClassifierOutputs:
    labels, *others = _convert_with_skl2onnx(model, graph, inputs)
    labels = graph("Reshape", graph.cast(labels, np.int64), np.array([-1]))
    return ClassifierOutputs(labels, others[0] if hasattr(model, "predict_proba") else None)


@_classify.register
def _pipeline(model: Pipeline, graph: Graph, inputs: str) -> ClassifierOutputs:
    for _, step in model.steps[:-1]:
        inputs = inputs if step in (None, "passthrough") else _transform(step, graph, inputs)
    return _classify(model[-1], graph, inputs)


@_classify.register(DecisionTreeClassifier | RandomForestClassifier | ExtraTreesClassifier)
def _forest(model: Any, graph: Graph, inputs: str) -> ClassifierOutputs:
    forest = [trees.scikit_tree(tree.tree_) for tree in getattr(model, "estimators_", [model])]
    total = trees.sum_leaves(graph, graph.cast(inputs, np.float32), forest, len(model.classes_))
    return _argmax_outputs(graph, graph("Div", total, len(forest)))


@_classify.register
def _neighbours(model: KNeighborsClassifier, graph: Graph, inputs: str) -> ClassifierOutputs:
    """Convert nearest neighbours, which `skl2onnx` gets wrong if they are weighted by distance."""
    points, codes = np.asarray(model.training_rows_[0], float), model.training_rows_[1]

    def manhattan(row: str) -> str:
        differences = graph("Abs", graph("Sub", points, row))
        return graph.cast(graph("ReduceSum", differences, np.array([1]), keepdims=0), np.float32)

    if model.effective_metric_ == "euclidean":
        distances = graph("Sqrt", _squared_distances(graph, inputs, points))
    elif model.effective_metric_ == "manhattan":
        distances = graph.cast(graph.each_row(inputs, manhattan, len(points)), float)
    else:
        raise Unconvertible(f"has the distance '{model.effective_metric_}', which has no converter")
    distances, nearest = graph.multi_output(
        2, "TopK", distances, np.array([model.n_neighbors]), largest=0
    )
    power = np.float64(-1 if model.weights == "distance" else 0)
    weights = graph("Pow", graph("Max", distances, np.float64(1e-30)), power)
    votes = graph("Gather", np.eye(len(model.classes_)), graph("Gather", codes, nearest))
    total = graph("Flatten", graph("MatMul", graph("Unsqueeze", weights, np.array([1])), votes))
    return _argmax_outputs(graph, graph("Div", total, graph.row_sums(total)))


@_classify.register
def _discriminant(
    model: LinearDiscriminantAnalysis, graph: Graph, inputs: str
) -> ClassifierOutputs:
    scores = _affine(graph, inputs, model.decision_function, model.n_features_in_)
    if len(model.classes_) == 2:
        scores = graph("Pad", scores, np.array([0, 1, 0, 0]))
    return _argmax_outputs(graph, graph("Softmax", scores))


@_classify.register
def _prior(model: DummyClassifier, graph: Graph, inputs: str) -> ClassifierOutputs:
    first = graph.cast(graph("IsNaN", graph.columns(inputs, [0])), float)
    constant = model.predict_proba(np.zeros((1, 1))).astype(float)
    return _argmax_outputs(graph, graph("Gemm", first, 0 * constant, constant[0]))


@_classify.register
def _centroids(model: NearestCentroid, graph: Graph, inputs: str) -> ClassifierOutputs:
    """Label by the nearest centroid, but take the probabilities from scaled distances."""
    nearest = graph(
        "ArgMin", _squared_distances(graph, inputs, model.centroids_), axis=1, keepdims=0
    )
    spread = np.where(model.within_class_std_dev_ == 0, 1, model.within_class_std_dev_)
    squares = _squared_distances(graph, graph("Div", inputs, spread), model.centroids_ / spread)
    return ClassifierOutputs(
        nearest, graph("Softmax", graph("Sub", 2 * np.log(model.class_prior_), squares))
    )


def _laplace_posterior(model: Any, graph: Graph, inputs: str) -> str:
    """Compile the second class's probability (rows, 1): Rasmussen and Williams, Algorithm 3.2."""
    kernel = model.kernel_
    if type(kernel) is not Matern or kernel.nu != 1.5:
        raise Unconvertible(_NO_CONVERTER)
    scale, unit = np.sqrt(3) / np.asarray(kernel.length_scale, float), np.float64(1)
    squares = _squared_distances(graph, graph("Mul", inputs, scale), model.X_train_ * scale)
    distances = graph("Sqrt", squares)
    covariances = graph("Mul", graph("Add", distances, unit), graph("Exp", graph("Neg", distances)))
    mean = graph("MatMul", covariances, (model.y_train_ - model.pi_)[:, None])
    whitening = np.linalg.solve(model.L_, np.diag(model.W_sr_)).T.astype(np.float32)
    whitened = graph.cast(graph("MatMul", graph.cast(covariances, np.float32), whitening), float)
    spread = graph("Sqrt", graph("Sub", unit, graph.row_sums(graph("Mul", whitened, whitened))))
    points, weights = np.polynomial.hermite_e.hermegauss(_HERMITE_POINTS)
    probabilities = graph("Sigmoid", graph("Add", mean, graph("Mul", spread, points)))
    return graph("MatMul", probabilities, weights[:, None] / weights.sum())


@_classify.register
def _gaussian_process(
    model: GaussianProcessClassifier, graph: Graph, inputs: str
) -> ClassifierOutputs:
    binary = getattr(model.base_estimator_, "estimators_", [model.base_estimator_])
    posteriors = [_laplace_posterior(estimator, graph, inputs) for estimator in binary]
    if len(posteriors) <= 1:
        posteriors = [graph("Sub", np.float64(1), posteriors[0]), *posteriors]
    matrix = graph.side_by_side(*posteriors)
    return _argmax_outputs(graph, graph("Div", matrix, graph.row_sums(matrix)))


def _refuses_gaps(model: Any) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            model.predict(np.full((1, model.n_features_in_), np.nan))
    except ValueError:
        return True
    return False


def compile_classifier(
    model: Any, graph: Graph, inputs: str, may_have_gaps: bool
) -> ClassifierOutputs:
    """Compile a classifier. If it refuses gaps, so does the graph, by an index out of range."""
    if not hasattr(model, "n_features_in_"):
        raise Unconvertible(_NO_CONVERTER)
    if may_have_gaps and _refuses_gaps(model):
        gaps = graph.cast(graph("IsNaN", inputs), np.int64)
        inputs = graph("Add", inputs, graph("Gather", np.zeros(1), gaps))
    labels, probabilities = _classify(model, graph, inputs)
    return ClassifierOutputs(labels, probabilities and graph.cast(probabilities, np.float32))
