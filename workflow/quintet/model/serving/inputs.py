"""Encode typed rows as the inputs of a compiled model."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from quintet.data.columns.kinds import CategorySchema
from quintet.data.columns.schema import CodedColumn, TableSchema, TypedRows
from quintet.data.spec import MAX_TEXT_LENGTH

Inputs = dict[str, np.ndarray]
UNSEEN, GAP, FIRST_KNOWN = range(3)  # a column's ids, counted from its first


def first_ids(schema: TableSchema) -> dict[CategorySchema, int]:
    """Give each categorical column's first id, when the values of all are numbered in a row."""
    columns = [column for column in schema.columns if isinstance(column, CategorySchema)]
    sizes = [FIRST_KNOWN + len(column.categories) for column in columns]
    return dict(zip(columns, np.cumsum([0, *sizes]).tolist(), strict=False))


def _clean_text(word: str | None) -> str:
    return (word or "")[:MAX_TEXT_LENGTH].encode(errors="replace").decode()


_TEXT_ROLES: dict[str, Callable[[str | None], str]] = {
    "text": _clean_text,
    "lower": lambda word: _clean_text(word).lower(),
}


class _CategoryIds(dict[str | None, int]):
    """The ids of one column's values."""

    def __init__(self, column: CategorySchema, first: int) -> None:
        super().__init__({word: i for i, word in enumerate(column.categories, first + FIRST_KNOWN)})
        self[None], self._unseen = first + GAP, first + UNSEEN

    def __missing__(self, word: str) -> int:
        return self._unseen


class InputEncoder:
    """An encoder that gathers columns as the front of a graph would.

    `names` gives the graph's inputs by their role: `numbers`, `ids`, or `text:<column>`.
    """

    def __init__(self, schema: TableSchema, names: Mapping[str, str]) -> None:
        self._schema, self._numbers, self._codes = schema, names.get("numbers"), names.get("ids")
        self._measures = [column.name for column in schema.measures]
        self._ids = {
            column.name: _CategoryIds(column, first) for column, first in first_ids(schema).items()
        }
        roles = ((name, *role.partition(":")[::2]) for role, name in names.items())
        self._texts = [(name, _TEXT_ROLES[kind], column) for name, kind, column in roles if column]

    def _encode(self, numbers: np.ndarray, words: Mapping[str, CodedColumn]) -> Inputs:
        """Make the graph's inputs of `words` and of `numbers`, in the shape (columns, rows)."""

        def each(name: str, convert: Callable[[Any], Any], kind: Any) -> np.ndarray:
            codes, values = words[name]
            return np.asarray(np.array(list(map(convert, values)), kind)[codes])

        inputs = {name: each(column, text, object)[:, None] for name, text, column in self._texts}
        if self._numbers:
            inputs[self._numbers] = numbers.T.copy()
        if self._codes:
            ids = [each(name, ids.__getitem__, np.int64) for name, ids in self._ids.items()]
            inputs[self._codes] = np.array(ids).T.copy()
        return inputs

    def encode_rows(self, rows: TypedRows) -> Inputs:
        flags = [rows.flags(column) for column in self._schema.tag_lists]
        return self._encode(
            np.vstack([rows.measures, *flags]) if flags else rows.measures, rows.words
        )

    def encode_features(self, features: pd.DataFrame) -> Inputs:
        numeric = [
            n for n, c in self._schema.features.items() if c.kind not in ("category", "text")
        ]
        columns = {name: features[name].array for name in features.columns.difference(numeric)}
        words = {
            n: CodedColumn(c.codes, [*c.categories.tolist(), None]) for n, c in columns.items()
        }
        return self._encode(features[numeric].to_numpy(float).T, words)

    def encode_row(self, values: Mapping[str, Any]) -> Inputs:
        """Encode one row's typed values, which is quicker than going through arrays."""
        inputs = {
            name: np.array([[text(values[column])]], object) for name, text, column in self._texts
        }
        if self._numbers:
            numbers = [values[name] for name in self._measures]
            for column in self._schema.tag_lists:
                numbers += values[column.name] or [0.0] * len(column.tags)
            inputs[self._numbers] = np.array([numbers], float)
        if self._codes:
            ids = [ids[values[name]] for name, ids in self._ids.items()]
            inputs[self._codes] = np.array([ids], np.int64)
        return inputs
