"""How each column was read in training, to read any later file, frame or row alike."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from quintet.data.frames import as_cells, as_frame, declared_cells, with_plain_names
from quintet.data.raw import Raw
from quintet.data.spec import Reading, find_column
from quintet.data.times import days_since_1970
from quintet.data.words import NO_WORD, Vocabulary
from quintet.errors import DatasetError, about_file, listed
from quintet.portable import Portable

_NONE = "None"  # a category to Quintet, and a gap to `pandas.read_csv`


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


class Columns(Portable, TransformerMixin, BaseEstimator):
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

    @classmethod
    def of(cls, features: pd.DataFrame, conventions: Mapping[str, Any]) -> "Columns":
        """The record of a typed table, with the conventions that reading it found."""
        kinds = dict.fromkeys(conventions.get("date_columns", []), "date")
        kinds |= dict.fromkeys(conventions.get("time_columns", []), "time")
        counts = features.count()
        return cls(
            {
                name: kinds.get(name, "numeric")
                if column.dtype == float
                else list(column.dropna().unique())
                for name, column in features.items()
            },
            {key: conventions[key] for key in ("decimal", "dates") if key in conventions},
            list(counts.index[counts == 0]),
            list(counts.index[counts == len(features)]),
        )

    @classmethod
    def learn(cls, table: Any) -> tuple["Columns", pd.DataFrame]:
        """Read a frame as its file would be read. Returns the record and the typed table."""
        from quintet.data.columns import typed

        with about_file("X"):
            raw = Raw(declared_cells(as_frame(table).infer_objects()))
            features = typed(raw, Reading(), {}).reset_index(drop=True)
        for doubt in raw.warnings:
            warnings.warn(doubt, stacklevel=2)
        return cls.of(features, raw.conventions), features

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, X: Any, y: Any = None) -> "Columns":
        return self

    @property
    def feature_names_in_(self) -> np.ndarray:
        return np.array(list(self.features), object)

    @property
    def n_features_in_(self) -> int:
        return len(self.features)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return self.feature_names_in_

    def _categories(self, column: pd.Series, name: str, notes: list[str]) -> pd.Categorical:
        """Each value as it was spelt in training. Unseen ones become further categories."""
        known = list(self.features[name])
        vocabulary, (rows, values) = Vocabulary(known), pd.factorize(column)
        gap = _NONE if _NONE in known and name in self.complete else None
        words = []
        for value in values.tolist():
            found, text = vocabulary.matches(value), str(value).strip()
            if len(found) > 1 and not isinstance(value, str):
                raise DatasetError(
                    f"column '{name}' has the number {value}, which could be any of "
                    f"{listed(found)}. Read that column as text."
                )
            words.append(found[0] if len(found) == 1 else gap if text.lower() in NO_WORD else text)
        names = pd.Index(dict.fromkeys([*known, *filter(None, words)]), dtype="str")
        codes = names.get_indexer([*words, gap])[rows]
        if (unseen := codes[codes >= len(known)]).size:
            notes.append(
                f"Column '{name}' has {len(unseen)} value(s) not seen in training, such as "
                f"'{names[unseen[0]]}'. They count as unknown."
            )
        return pd.Categorical.from_codes(codes, names)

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
                done[name] = self._categories(column, name, raw.warnings)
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

    def transform(self, X: Any) -> pd.DataFrame:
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
    elif _NONE in known and column.hasnans and not column.eq(_NONE).any():
        warnings.warn(
            f"Column '{column.name}' has gaps but no '{_NONE}', which was a category in training. "
            "If pandas read the file, give it keep_default_na=False.",
            stacklevel=2,
        )
