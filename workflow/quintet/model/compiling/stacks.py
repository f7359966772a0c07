"""Compile a stack's meta-learner, from the members' labels to its probabilities."""

from functools import singledispatch

import numpy as np

from quintet.ensemble.combination import MetaModel
from quintet.ensemble.combiners.label_tree import LabelTree
from quintet.ensemble.combiners.meta_models import NaiveBayes, Perceptron
from quintet.model.compiling import trees
from quintet.model.compiling.graph import Graph, Unconvertible


def _summed_rows(graph: Graph, weights: np.ndarray, table: str, classes: int) -> str:
    cells = graph("Add", table, np.arange(0, len(weights), classes))
    rows = graph("Gather", weights.astype(float), cells)
    return graph("ReduceSum", rows, np.array([1]), keepdims=0)


def _softmax(graph: Graph, scores: str, seen: np.ndarray, classes: int) -> str:
    return graph.cast(graph("MatMul", graph("Softmax", scores), np.eye(classes)[seen]), np.float32)


@singledispatch
def compile_meta_learner(meta: MetaModel, graph: Graph, table: str) -> str:
    """Compile a meta-learner for a `table` of class codes, in the shape (rows, members)."""
    raise Unconvertible("its meta-learner has no converter")


@compile_meta_learner.register
def _tree(meta: LabelTree, graph: Graph, table: str) -> str:
    inputs, classes = graph.cast(table, np.float32), meta.probabilities.shape[1]
    return trees.sum_leaves(graph, inputs, [trees.label_tree(meta)], classes)


@compile_meta_learner.register
def _bayes(meta: NaiveBayes, graph: Graph, table: str) -> str:
    scores = _summed_rows(graph, meta.given_class, table, meta.classes)
    return _softmax(graph, graph("Add", scores, meta.prior.astype(float)), meta.seen, meta.classes)


@compile_meta_learner.register
def _perceptron(meta: Perceptron, graph: Graph, table: str) -> str:
    hidden = _summed_rows(graph, meta.hidden_weights, table, meta.classes)
    hidden = graph("Relu", graph("Add", hidden, meta.hidden_bias.astype(float)))
    scores = graph(
        "Gemm", hidden, meta.output_weights.astype(float), meta.output_bias.astype(float)
    )
    if len(meta.seen) == 2:
        scores = graph("Pad", scores, np.array([0, 1, 0, 0]))
    return _softmax(graph, scores, meta.seen, meta.classes)
