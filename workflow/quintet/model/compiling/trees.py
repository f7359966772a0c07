"""Compile the trees of LightGBM and scikit-learn to one ONNX operator.

They are written from arrays, because a fit compiles every learner in order to time it. The usual
converters take longer than the training did.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from quintet.ensemble.combiners.label_tree import LabelTree
from quintet.model.compiling.graph import ML, Graph, Unconvertible

_MODES = np.array(["LEAF", "BRANCH_LEQ", "BRANCH_EQ"], object)
_LEAF, _AT_MOST, _EQUAL = range(3)
_CATEGORICAL, _GAP_GOES_LEFT, _GAP_IS_ZERO, _GAP_IS_NAN = 1, 2, 4, 8  # LightGBM's `decision_type`
_LOG_ODDS = re.compile(r"\nobjective=(binary sigmoid:1|cross_entropy|multiclass num_class:\d+)\n")


class Tree(NamedTuple):
    """A tree as arrays by node, the root first. A row goes `left` if it passes the test.

    `values` (leaves, scores) are in the leaves' order, and add to the scores from `target` on.
    """

    mode: np.ndarray
    column: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    right: np.ndarray
    gap_left: np.ndarray
    values: np.ndarray
    target: int = 0


def _rounded_down(thresholds: np.ndarray) -> np.ndarray:
    """Round thresholds down to float32, so that float32 inputs pass exactly as before."""
    nearest = thresholds.clip(-3e38, 3e38).astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32("-inf")), nearest)


def sum_leaves(graph: Graph, inputs: str, trees: Sequence[Tree], scores: int) -> str:
    """Sum the values of the leaves that each row reaches, in the shape (rows, scores)."""
    mode, column, threshold, left, right, gap_left = map(
        np.concatenate, zip(*(tree[:6] for tree in trees), strict=True)
    )
    sizes, inner = [len(tree.mode) for tree in trees], mode != _LEAF
    owner = np.repeat(np.arange(len(trees)), sizes)
    node = np.concatenate(list(map(np.arange, sizes)))
    values = np.vstack([tree.values for tree in trees], dtype=float)
    leaves, targets = np.nonzero((values != 0) | (values.shape[1] == 1))
    leaf_nodes = np.flatnonzero(~inner)[leaves]
    return graph(
        "TreeEnsembleRegressor",
        inputs,
        domain=ML,
        n_targets=scores,
        nodes_treeids=owner,
        nodes_nodeids=node,
        nodes_modes=_MODES[mode],
        nodes_featureids=column * inner,
        nodes_values=_rounded_down(threshold),
        nodes_truenodeids=left * inner,
        nodes_falsenodeids=right * inner,
        nodes_missing_value_tracks_true=gap_left * inner,
        target_treeids=owner[leaf_nodes],
        target_nodeids=node[leaf_nodes],
        target_ids=targets + np.array([tree.target for tree in trees])[owner[leaf_nodes]],
        target_weights=values[leaves, targets],
    )


def scikit_tree(tree: Any) -> Tree:
    """Convert a scikit-learn tree, whose leaves hold the shares of the classes."""
    leaf = tree.children_left < 0
    tests = tree.feature, tree.threshold, tree.children_left, tree.children_right
    mode = np.where(leaf, _LEAF, _AT_MOST)
    return Tree(mode, *tests, tree.missing_go_to_left.astype(int), tree.value[leaf, 0])


def label_tree(tree: LabelTree) -> Tree:
    leaf, (no, yes) = tree.leaf >= 0, tree.children.astype(int).T
    tests = tree.member.astype(int), tree.label.astype(float), yes, no
    return Tree(np.where(leaf, _LEAF, _EQUAL), *tests, 0 * no, tree.probabilities[tree.leaf[leaf]])


def _lightgbm_tree(text: str, target: int) -> Tree:
    """Parse one tree. A set of categories becomes a chain of tests, which the runtime rejoins."""
    fields = dict(line.split("=") for line in text.splitlines() if "=" in line)
    if fields["is_linear"] != "0":
        raise Unconvertible("has linear trees")

    def read(name: str, kind: type = int) -> list[Any]:
        return list(map(kind, fields.get(name, "").split()))

    values, bounds, bits = read("leaf_value", float), read("cat_boundaries"), read("cat_threshold")
    columns, inner = read("split_feature"), len(values) - 1
    children = [
        [c if c >= 0 else inner + ~c for c in read(f"{s}_child")] for s in ("left", "right")
    ]
    nodes: list[list[Any]] = [[_LEAF, 0, 0.0, 0, 0, 0] for _ in range(inner + len(values))]
    splits = zip(columns, read("threshold", float), read("decision_type"), *children, strict=True)
    for node, (column, threshold, kind, left, right) in enumerate(splits):
        if kind & _CATEGORICAL:
            words = bits[bounds[int(threshold)] : bounds[int(threshold) + 1]]
            codes = [32 * i + b for i, word in enumerate(words) for b in range(32) if word >> b & 1]
            for code in codes[1:]:
                nodes.append([_EQUAL, column, float(code), left, right, 0])
                right = len(nodes) - 1
            nodes[node] = [_EQUAL, column, float(codes[0]), left, right, 0]
        elif kind & _GAP_IS_ZERO:
            raise Unconvertible("takes zeros for gaps")
        else:
            gap_left = bool(kind & _GAP_GOES_LEFT) if kind & _GAP_IS_NAN else threshold >= 0
            nodes[node] = [_AT_MOST, column, threshold, left, right, int(gap_left)]
    arrays = [np.array(part) for part in zip(*nodes, strict=True)]
    return Tree._make([*arrays, np.array(values)[:, None], target])


def lightgbm_trees(booster: Any) -> list[Tree]:
    """Convert a booster to trees that sum to log odds. A forest's are scaled to give their mean."""
    head, *texts = booster.model_to_string().partition("end of trees")[0].split("\nTree=")
    if not _LOG_ODDS.search(head):
        raise Unconvertible("has an objective that has no converter")
    scores = booster.num_model_per_iteration()
    divisor = booster.current_iteration() if "average_output" in head.splitlines() else 1
    trees = [_lightgbm_tree(text, number % scores) for number, text in enumerate(texts)]
    return [tree._replace(values=tree.values / divisor) for tree in trees]
