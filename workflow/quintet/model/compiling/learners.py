"""Each kind of fitted learner as steps of a graph that end in its probabilities."""

from collections.abc import Callable
from dataclasses import replace
from functools import singledispatch
from typing import Any

import numpy as np

from quintet.learners.member import Member
from quintet.learners.modern import kernel, scaler
from quintet.learners.modern.base import TableClassifier
from quintet.learners.modern.boosting import CatBoost, LightGBM
from quintet.learners.modern.crosses import OPERATIONS
from quintet.learners.modern.discriminants import DiscriminantFeatures
from quintet.learners.modern.encoding import LARGEST, EncodedTable, indicator_count
from quintet.learners.modern.forest import PRIOR_VOTES, Forest
from quintet.learners.modern.linear import Link, Logistic
from quintet.learners.modern.network import WAVES, Layers, Network
from quintet.model.compiling import trees
from quintet.model.compiling.columns import TableNodes, encode
from quintet.model.compiling.front import InputNodes
from quintet.model.compiling.graph import Graph, Unconvertible
from quintet.model.compiling.preprocessing import prepared
from quintet.model.compiling.symmetric_trees import catboost_scores


def _linear(graph: Graph, inputs: str, weights: np.ndarray, biases: Any = 0) -> str:
    biases = np.broadcast_to(biases, weights.shape[1]).astype(np.float32)
    return graph("Gemm", inputs, weights.astype(np.float32), biases)


def _softmax(graph: Graph, scores: str, width: int) -> str:
    """A lone score is the second class's log odds."""
    return graph("Softmax", _linear(graph, scores, np.array([[0, 1]])) if width == 1 else scores)


def _linked(graph: Graph, scores: str, link: Link) -> str:
    sloped = graph("Mul", scores, float(link.slope))
    return graph("Softmax", graph("Add", sloped, link.biases.astype(np.float32)))


def _standardised(graph: Graph, numbers: str, scaler: scaler.Scaler) -> str:
    scaled = graph("Div", graph("Sub", numbers, scaler.centre), scaler.spread)
    return graph("Where", graph("IsNaN", numbers), 0, graph.clip(scaled, scaler.least, scaler.most))


def _bent(graph: Graph, values: str) -> str:
    squares = graph("Mul", graph("Mul", values, values), scaler.CLIP**-2)
    return graph("Div", values, graph("Sqrt", graph("Add", squares, 1)))


def _scaled(graph: Graph, table: TableNodes, scaler: scaler.Scaler) -> str:
    blocks = []
    if table.numbers:
        scaled = _standardised(graph, table.numbers, scaler)
        blocks.append(_bent(graph, scaled))
        if scaler.rotation.size:
            rotated = graph("MatMul", graph("Sub", scaled, scaler.mean), scaler.rotation)
            blocks.append(_bent(graph, rotated))
        if scaler.ramped.size:
            risen = graph.repeated(scaled, table.width, scaler.ramped, scaler.starts)
            blocks.append(
                graph("Sub", graph("Clip", graph("Div", risen, scaler.widths), 0, 1), 0.5)
            )
        if scaler.gappy.size:
            gaps = graph.columns(graph("IsNaN", table.numbers), scaler.gappy)
            blocks.append(graph.cast(gaps, np.float32))
    return graph.side_by_side(*blocks, table.indicators(graph))


def _slants(graph: Graph, numbers: str, slants: DiscriminantFeatures) -> str:
    scaled = graph.cast(_standardised(graph, numbers, slants.scaler), float)
    return graph.cast(graph("MatMul", scaled, slants.directions.astype(float)), np.float32)


def _calculated(graph: Graph, numbers: str, terms: np.ndarray) -> str:
    """The `terms` are in the order of their operations."""
    blocks = [
        graph(name, graph.columns(numbers, own[:, 1]), graph.columns(numbers, own[:, 2]))
        for code, name in enumerate(OPERATIONS)
        if len(own := terms[terms[:, 0] == code])
    ]
    values = graph.side_by_side(*blocks)
    return graph("Where", graph("LessOrEqual", graph("Abs", values), LARGEST), values, np.nan)


def _widened(graph: Graph, table: TableNodes, model: TableClassifier) -> TableNodes:
    if not table.numbers:
        return table
    blocks, width = [table.numbers], table.width
    if model.slants_ and model.slants_.directions.size:
        blocks.append(_slants(graph, table.numbers, model.slants_))
        width += model.slants_.directions.shape[1]
    known = [table.numbers]
    for terms in model.arithmetic_.stages if model.arithmetic_ else []:
        known.append(_calculated(graph, graph.side_by_side(*known), terms))
        width += len(terms)
    return replace(table, numbers=graph.side_by_side(*blocks, *known[1:]), width=width)


@singledispatch
def _probabilities(model: TableClassifier, graph: Graph, table: TableNodes) -> str:
    raise Unconvertible("is of a kind that has no converter")


@_probabilities.register
def _logistic(model: Logistic, graph: Graph, table: TableNodes) -> str:
    slopes, biases = model.weights_[:, :-1].T, model.weights_[:, -1]
    inputs = _scaled(graph, table, model.scaler_)
    return graph("Softmax", _linear(graph, inputs, slopes, biases - model.mean_ @ slopes))


def _with_waves(
    graph: Graph, inputs: str, weights: np.ndarray, layers: Layers
) -> tuple[str, np.ndarray]:
    """The inputs with their cosines, and first weights that take in the mixing of those."""
    count, sums, _ = layers.mixes.shape
    frequencies = np.eye(count).repeat(WAVES, axis=1) * layers.frequencies.ravel()
    angles = _linear(graph, graph.columns(inputs, layers.waved), frequencies, layers.phases.ravel())
    mixed = layers.mixes.mT @ weights[-count * sums :].reshape(count, sums, -1)
    return graph.side_by_side(inputs, graph("Cos", angles)), np.vstack(
        [weights[: -count * sums], *mixed]
    )


@_probabilities.register
def _network(model: Network, graph: Graph, table: TableNodes) -> str:
    layers, values = model.layers_, _scaled(graph, table, model.scaler_)
    first = layers.gates[:, None] * layers.weights[0]
    if len(layers.waved):
        values, first = _with_waves(graph, values, first, layers)
    values = _linear(graph, values, first, layers.biases[0])
    for weights, biases in zip(layers.weights[1:], layers.biases[1:], strict=True):
        values = _linear(graph, graph("Relu", values), weights, biases)
    return graph("Softmax", values)


@_probabilities.register
def _kernel(model: kernel.KernelMachine, graph: Graph, table: TableNodes) -> str:
    inputs, centres = _scaled(graph, table, model.scaler_), model.centres_
    points = _linear(graph, inputs, model.stretch_, -model.mean_ @ model.stretch_)
    with_length = graph.side_by_side(points, graph.row_sums(graph("Mul", points, points)))
    towards = np.vstack([-2 * centres.T, np.ones(len(centres))])
    squared = _linear(graph, with_length, towards, (centres**2).sum(axis=1))
    apart = graph("Sqrt", graph("Clip", squared, 0, kernel.FARTHEST**2))
    scores = _linear(graph, graph("Exp", graph("Neg", apart)), model.coefficients_)
    return _linked(graph, scores, model.link_)


@_probabilities.register
def _forest(model: Forest, graph: Graph, table: TableNodes) -> str:
    filled = table.numbers and graph(
        "Where", graph("IsNaN", table.numbers), model.fill_.astype(np.float32), table.numbers
    )
    inputs, classes = graph.side_by_side(filled, table.indicators(graph)), len(model.classes_)
    own = [trees.scikit_tree(tree.tree_) for tree in model.trees_]
    shares = graph("Div", trees.summed(graph, inputs, own, classes), len(own))
    prior = (PRIOR_VOTES * model.prior_).astype(np.float32)
    return _linked(graph, graph("Log", graph("Add", shares, prior)), model.link_)


@_probabilities.register
def _lightgbm(model: LightGBM, graph: Graph, table: TableNodes) -> str:
    inputs, own = (
        graph.side_by_side(table.numbers, table.codes),
        trees.lightgbm_trees(model.booster_),
    )
    width = model.booster_.num_model_per_iteration()
    return _softmax(graph, trees.summed(graph, inputs, own, width), width)


class _CategoryTests:
    """CatBoost's tests of categories as further columns.

    Each test is of one column, so it is found by putting every code of that column to the model.
    """

    def __init__(self, model: CatBoost, table: TableNodes) -> None:
        self._first = table.width + sum(map(indicator_count, table.levels))
        self._leaves: dict[int, np.ndarray] = {}
        for place in model.own_categories(table.levels):
            codes = np.zeros((table.levels[place], len(table.levels)), np.int32)
            codes[:, place] = range(len(codes))
            probe = EncodedTable(
                np.zeros((len(codes), table.width), np.float32), codes, table.levels
            )
            self._leaves[place] = model.model_.calc_leaf_indexes(model.pool(probe), thread_count=1)
        self._found: dict[tuple[int, tuple[int, ...]], int] = {}

    def __call__(self, tree: int, bit: int) -> int:
        passes = {place: leaves[:, tree] >> bit & 1 for place, leaves in self._leaves.items()}
        varying = [place for place, own in passes.items() if own.min() < own.max()]
        if len(varying) > 1:
            raise Unconvertible("combines categories")
        place = (varying or list(passes))[0]
        key = place, tuple(passes[place].tolist())
        return self._first + self._found.setdefault(key, len(self._found))

    def columns(self, graph: Graph, codes: str | None) -> str | None:
        if not (self._found and codes):
            return None
        places, results = zip(*self._found, strict=True)
        starts = np.cumsum([0, *map(len, results[:-1])])
        at = graph("Add", graph.cast(graph.columns(codes, places), np.int64), starts)
        return graph("Gather", np.concatenate(results).astype(np.float32), at)


@_probabilities.register
def _catboost(model: CatBoost, graph: Graph, table: TableNodes) -> str:
    tests = _CategoryTests(model, table)

    def inputs() -> str:
        of_categories = tests.columns(graph, table.codes)
        return graph.side_by_side(table.numbers, table.indicators(graph), of_categories)

    return _softmax(graph, *catboost_scores(graph, model.model_, tests, inputs))


def member_answers(
    member: Member, graph: Graph, cells: InputNodes
) -> tuple[Callable[[], str], str]:
    """A way to its class codes, and its probabilities of all classes, also those it never saw."""
    model, labels, given = member.model, None, None
    if not isinstance(model, TableClassifier):
        from quintet.model.compiling.scikit import said_by

        labels, given = said_by(
            model, graph, prepared(member, graph, cells), member.prepare is None
        )
    else:
        if member.prepare is not None:
            cells = InputNodes(prepared(member, graph, cells), None, {}, {})
        table = _widened(graph, encode(graph, cells, model.encoder_), model)
        given = _probabilities(model, graph, table)

    def codes() -> str:
        own = labels or graph("ArgMax", given, axis=1, keepdims=0)
        return graph("Gather", member.seen.astype(np.int64), own)

    if given is None:
        return codes, graph.one_hot(codes(), member.classes)
    if len(member.seen) == member.classes:
        return codes, given
    return codes, _linear(graph, given, np.eye(member.classes)[member.seen])
