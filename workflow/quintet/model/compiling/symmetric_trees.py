"""Compile CatBoost's symmetric trees to operations on whole columns.

On a batch that is two to four times quicker than the operator for trees, and the file is smaller.
"""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from quintet.model.compiling.graph import Graph, Unconvertible


def _catboost_json(model: Any) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        model.save_model(f"{folder}/model.json", format="json")
        return dict(json.loads(Path(folder, "model.json").read_bytes()))


def _leaf_numbers(graph: Graph, inputs: str, tests: np.ndarray) -> str:
    """Compute the leaf that each row reaches in each tree, in the shape (trees, rows).

    `tests` is (levels, trees, 3), with each test's column, border, and whether a gap passes it. A
    tree asks the same of every row at one level, so whole columns are compared at once.
    """
    levels, trees, _ = tests.shape
    distinct, test_ids = np.unique(tests.reshape(-1, 3), axis=0, return_inverse=True)
    values = graph("Gather", graph("Transpose", inputs), distinct[:, 0].astype(np.int64))
    passed = graph("Greater", values, distinct[:, 1:2].astype(np.float32))
    if distinct[:, 2].any():
        passed = graph("Or", passed, graph("And", graph("IsNaN", values), distinct[:, 2:] > 0))
    bits, number = graph.cast(passed, np.int32), None
    for level_tests in test_ids.reshape(levels, trees)[::-1].astype(np.int64):
        bit = graph("Gather", bits, level_tests)
        number = graph("Add", graph("Add", number, number), bit) if number else bit
    return str(number)


def catboost_scores(
    graph: Graph, model: Any, by_category: Callable[[int, int], int], inputs: Callable[[], str]
) -> tuple[str, int]:
    """Compile a CatBoost model to its scores (rows, scores), and say how many those are.

    `by_category(tree, bit)` gives a column of 0 and 1 that stands for a test of categories. The
    `inputs` are asked for after that, and have those columns.
    """
    content = _catboost_json(model)
    if "oblivious_trees" not in content:
        raise Unconvertible("has trees that are not symmetric")
    features, (scale, bias) = content["features_info"]["float_features"], content["scale_and_bias"]
    trees = content["oblivious_trees"]
    levels = max(1, *(len(tree["splits"] or []) for tree in trees))
    tests = np.tile([0, np.inf, 0], (levels, len(trees), 1))  # a test that no row passes
    leaves = np.zeros((len(bias), len(trees), 2**levels), np.float32)
    for number, tree in enumerate(trees):
        for bit, split in enumerate(tree["splits"] or []):
            if split["split_type"] == "FloatFeature":
                nan_rule = features[column := split["float_feature_index"]]["nan_value_treatment"]
                tests[bit, number] = column, np.float32(split["border"]), nan_rule == "AsTrue"
            else:
                tests[bit, number] = by_category(number, bit), 0.5, False
        values = np.reshape(tree["leaf_values"], (-1, len(bias))).T
        leaves[:, number, : values.shape[1]] = scale * values
    reached, ones = _leaf_numbers(graph, inputs(), tests), np.ones((1, len(trees)), np.float32)
    sums = [
        graph("MatMul", ones, graph("GatherElements", leaf, reached, axis=1)) for leaf in leaves
    ]
    return graph("Add", graph("Transpose", graph("Concat", *sums, axis=0)), bias), len(bias)
