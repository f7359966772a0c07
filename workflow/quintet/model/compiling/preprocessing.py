"""A member's preprocessing as steps of a graph, in doubles as scikit-learn does it."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import KBinsDiscretizer, MinMaxScaler, OneHotEncoder

from quintet.learners.member import Member
from quintet.model.compiling.front import InputNodes
from quintet.model.compiling.graph import Graph, Unconvertible


def _numbers(graph: Graph, numbers: str, imputer: Any, last: Any) -> str:
    filled = graph("Where", graph("IsNaN", numbers), imputer.statistics_.astype(float), numbers)
    if isinstance(last, KBinsDiscretizer):
        inner = pd.DataFrame([edges[1:-1] for edges in last.bin_edges_]).to_numpy(float)
        passed = graph("GreaterOrEqual", graph("Unsqueeze", filled, np.array([2])), inner)
        return graph("ReduceSum", graph.cast(passed, float), np.array([2]), keepdims=0)
    if isinstance(last, MinMaxScaler):
        scaled = graph("Add", graph("Mul", filled, last.scale_), last.min_)
        return graph.clip(scaled, np.float64(0), np.float64(1))
    return graph("Div", graph("Sub", filled, last.mean_), last.scale_)


def _widths(encoder: Any) -> list[int]:
    """How many columns the encoder makes of each of its own."""
    if not isinstance(encoder, OneHotEncoder):
        return [1] * len(encoder.categories_)
    pairs = zip(encoder.categories_, encoder.infrequent_categories_, strict=True)
    return [len(own) - (0 if rare is None else len(rare) - 1) for own, rare in pairs]


def _categories(graph: Graph, columns: dict[str, tuple[str, pd.Series]], steps: Any) -> list[str]:
    """`columns` has each one's ids and their values. The steps are asked about every value."""
    given = steps.transform(pd.DataFrame({name: own for name, (_, own) in columns.items()}))
    blocks = np.split(np.asarray(given, np.uint8), np.cumsum(_widths(steps[-1]))[:-1], axis=1)
    return [
        graph.cast(graph("GatherND", block[: len(values)], ids), float)
        for block, (ids, values) in zip(blocks, columns.values(), strict=True)
    ]


def _coded(graph: Graph, cells: InputNodes, member: Member, name: str) -> tuple[str, pd.Series]:
    if name in cells.values:
        return cells.own_ids(graph, list(cells.values).index(name)), cells.values[name]
    shared = (member.categories or {})[name]
    ids = graph.lookup(cells.text(graph, name), {w: i for i, w in enumerate(["", *shared])}, 0)
    return ids, pd.Series([None, *shared], dtype=object)


def prepared(member: Member, graph: Graph, cells: InputNodes) -> str:
    """What the member's model is given."""
    if member.prepare is None:
        if words := [*cells.values, *cells.texts]:
            raise Unconvertible(f"reads the text of column '{words[0]}' in its own way")
        return str(cells.numbers)
    (_, of_numbers, numeric), (_, of_words, words) = member.prepare.transformers_[:2]
    blocks = [_numbers(graph, str(cells.numbers), *of_numbers[-2:])] if numeric else []
    if words:
        columns = {name: _coded(graph, cells, member, name) for name in words}
        blocks += _categories(graph, columns, of_words)
    return graph.side_by_side(*blocks)
