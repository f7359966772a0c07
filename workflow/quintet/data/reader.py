"""How each column was read in training, to read any later file, frame or row alike."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from quintet.data.frames import as_cells, as_frame, with_plain_names
from quintet.data.raw import Raw
from quintet.data.spec import Reading, find_column
from quintet.data.times import days_since_1970
from quintet.data.words import NO_WORD, Vocabulary
from quintet.errors import DatasetError, about_file, listed
from quintet.portable import Portable

NONE = "None"  # a category to Quintet, and a gap to `pandas.read_csv`


def _without_parsing(column: pd.Series, kind: str, in_frame: bool) -> np.ndarray | None:
    """The column as floats, if its type says what they are. A frame may give dates as days."""
    if column.dtype == object or isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object).where(column.notna(), np.nan).infer_objects()
    letter = column.dtype.kind
    if kind == "date" and letter == "M":
        column = days_since_1970(column)
    elif kind == "time" and letter == "m":
        column = column.dt.total_seconds()
    elif letter not in "biuf" or not (kind == "numeric" or in_frame):
        return None
    values = column.to_numpy(float, na_value=np.nan)
    return np.where(np.isinf(values), np.nan, values)


class Speller:
    """Gives a value of a column of categories as training spelt it, or None for a gap."""

    def __init__(self, name: str, known: list[str], complete: bool) -> None:
        self._name, self._vocabulary = name, Vocabulary(known)
        self._gap = NONE if complete and NONE in known else None

    def __call__(self, value: Any) -> str | None:
        found, text = self._vocabulary.matches(value), str(value).strip()
        if len(found) > 1 and not isinstance(value, str):
            raise DatasetError(
                f"column '{self._name}' has the number {value}, which could be any of "
                f"{listed(found)}. Read that column as text."
            )
        return found[0] if len(found) == 1 else self._gap if text.lower() in NO_WORD else text


class ColumnReader(Portable):
    """`features` gives each column's kind (numeric, date or time), or its categories.

    `empty` columns had no values in training, and `complete` ones no gaps. `conventions` are the
    training file's `decimal` mark and order of `dates`, for where a later table is unclear.
    """

    def __init__(
        self,
        features: dict[str, str | list[str]],
        conventions: dict[str, str],
        empty: list[str],
        complete: list[str],
    ) -> None:
        self.features = features
        self.conventions = conventions
        self.empty = empty
        self.complete = complete

    def speller(self, name: str) -> Speller:
        return Speller(name, list(self.features[name]), name in self.complete)

    def _categories(self, column: pd.Series, name: str) -> pd.Categorical:
        """Each value as it was spelt in training. Unseen ones become further categories."""
        rows, values = pd.factorize(column)
        words = list(map(self.speller(name), [*values.tolist(), ""]))
        names = pd.Index(dict.fromkeys([*self.features[name], *filter(None, words)]), dtype="str")
        return pd.Categorical.from_codes(names.get_indexer(words)[rows], names)

    def _cells(self, raw: Raw) -> dict[str, pd.Series]:
        names = list(raw.frame)
        present = set(names)
        found = {n: n if n in present else find_column(n, names) for n in self.features}
        if absent := [name for name, column in found.items() if column is None]:
            raise DatasetError(
                f"lacks the column(s) {listed(absent)}, which the model was trained on. Add them, "
                "with empty cells if the values are unknown."
            )
        cells = {name: raw.frame[column] for name, column in found.items()}
        written = {name: cells[name].dropna().astype("str").str.lower() for name in self.empty}
        if filled := [name for name in self.empty if not written[name].isin(NO_WORD).all()]:
            raw.warnings.append(
                f"Column(s) {listed(filled)} were empty in training, so their values are not used."
            )
        return cells | dict.fromkeys(self.empty, pd.Series(np.nan, raw.frame.index))

    def read(self, raw: Raw, reading: Reading, in_frame: bool = False) -> pd.DataFrame:
        """The model's columns, as floats and categories. Doubts go to `raw.warnings`."""
        done: dict[str, Any] = {}
        text = {}
        for name, column in self._cells(raw).items():
            kind = self.features[name]
            if not isinstance(kind, str):
                done[name] = self._categories(column, name)
            elif (values := _without_parsing(column, kind, in_frame)) is not None:
                done[name] = values
            else:
                text[name] = as_cells(column)
        if text:
            from quintet.data.columns import typed

            raw.conventions.update(self.conventions)
            kinds = {name: str(self.features[name]) for name in text}
            done |= dict(typed(replace(raw, frame=pd.DataFrame(text)), reading, kinds).items())
        features = pd.DataFrame({name: done[name] for name in self.features}, raw.frame.index)
        if dates := [name for name, kind in self.features.items() if kind == "date"]:
            features.attrs["dates"] = dates
        return features

    def read_table(self, X: Any) -> pd.DataFrame:
        """The same for a frame or a dict. An array's columns are taken in the order of training."""
        frame = as_frame(X)
        if isinstance(X, np.ndarray) and frame.shape[1] == len(self.features):
            frame.columns = list(self.features)
        with about_file("X"):
            features = self.read(Raw(with_plain_names(frame)), Reading(), in_frame=True)
        for name, known in self.features.items():
            if not isinstance(known, str) and len(frame) > 1:
                _warn_of_lost_categories(features[name], known)
        return features.set_axis(frame.index)


def _warn_of_lost_categories(column: pd.Series, known: list[str]) -> None:
    if known and column.count() and not column.isin(known).any():
        warnings.warn(f"No value of column '{column.name}' was seen in training.", stacklevel=2)
    elif NONE in known and column.hasnans and not column.eq(NONE).any():
        warnings.warn(
            f"Column '{column.name}' has gaps but no '{NONE}', which was a category in training. "
            "If pandas read the file, give it keep_default_na=False.",
            stacklevel=2,
        )
