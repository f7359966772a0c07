"""Compile a member's preprocessing, in doubles as scikit-learn does it."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import KBinsDiscretizer, MinMaxScaler, OneHotEncoder

from quintet.learners.member import Member
from quintet.model.compiling.front import InputNodes
from quintet.model.compiling.graph import Graph, Unconvertible


def _prepare_numbers(graph: Graph, numbers: str, imputer: Any, last_step: Any) -> str:
    filled = graph("Where", graph("IsNaN", numbers), imputer.statistics_.astype(float), numbers)
    if isinstance(last_step, KBinsDiscretizer):
        inner_edges = pd.DataFrame([edges[1:-1] for edges in last_step.bin_edges_]).to_numpy(float)
        passed = graph("GreaterOrEqual", graph("Unsqueeze", filled, np.array([2])), inner_edges)
        return graph("ReduceSum", graph.cast(passed, float), np.array([2]), keepdims=0)
    if isinstance(last_step, MinMaxScaler):
        scaled = graph("Add", graph("Mul", filled, last_step.scale_), last_step.min_)
        return graph.clip(scaled, np.float64(0), np.float64(1))
    return graph("Div", graph("Sub", filled, last_step.mean_), last_step.scale_)


def _widths(encoder: Any) -> list[int]:
    """Count the columns that the encoder makes of each of its inputs."""
    if not isinstance(encoder, OneHotEncoder):
        return [1] * len(encoder.categories_)
    pairs = zip(encoder.categories_, encoder.infrequent_categories_, strict=True)
    return [len(levels) - (0 if rare is None else len(rare) - 1) for levels, rare in pairs]


def _encode_words(graph: Graph, columns: dict[str, tuple[str, pd.Series]], steps: Any) -> list[str]:
    """Compile the `steps` as tables of every value. `columns` has each one's ids and values."""
    encoded = steps.transform(pd.DataFrame({name: values for name, (_, values) in columns.items()}))
    blocks = np.split(np.asarray(encoded, np.uint8), np.cumsum(_widths(steps[-1]))[:-1], axis=1)
    return [
        graph.cast(graph("GatherND", block[: len(values)], ids), float)
        for block, (ids, values) in zip(blocks, columns.values(), strict=True)
    ]


def _column_ids(
    graph: Graph, cells: InputNodes, member: Member, name: str
) -> tuple[str, pd.Series]:
    if name in cells.values:
        return cells.column_ids(graph, list(cells.values).index(name)), cells.values[name]
    categories = (member.categories or {})[name]
    ids = graph.lookup(cells.text(graph, name), {w: i for i, w in enumerate(["", *categories])}, 0)
    return ids, pd.Series([None, *categories], dtype=object)


def compile_preprocessing(member: Member, graph: Graph, cells: InputNodes) -> str:
    """Compile a member's preprocessing, and return the matrix that its model takes."""
    if member.prepare is None:
        if words := [*cells.values, *cells.texts]:
            raise Unconvertible(f"reads the text of column '{words[0]}' in its own way")
        return str(cells.numbers)
    (_, number_steps, numeric), (_, word_steps, words) = member.prepare.transformers_[:2]
    blocks = [_prepare_numbers(graph, str(cells.numbers), *number_steps[-2:])] if numeric else []
    if words:
        columns = {name: _column_ids(graph, cells, member, name) for name in words}
        blocks += _encode_words(graph, columns, word_steps)
    return graph.side_by_side(*blocks)
