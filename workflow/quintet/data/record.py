"""A column reader as the first step of a scikit-learn pipeline, and how one is learnt."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from quintet.data.frames import as_frame, declared_cells
from quintet.data.raw import Raw
from quintet.data.reader import ColumnReader
from quintet.data.spec import Reading
from quintet.errors import about_file


class Columns(ColumnReader, TransformerMixin, BaseEstimator):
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

    def transform(self, X: Any) -> pd.DataFrame:
        return self.read_table(X)
