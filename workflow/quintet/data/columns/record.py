"""A column reader as the first step of a scikit-learn pipeline, and how one is learnt."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from quintet.data.checks.profile import learn_profile
from quintet.data.columns.reader import ColumnReader


class Columns(ColumnReader, TransformerMixin, BaseEstimator):
    @classmethod
    def of(cls, features: pd.DataFrame, conventions: Mapping[str, Any]) -> "Columns":
        """The record of a typed table, with the conventions that reading it found."""
        special = dict.fromkeys(conventions.get("date_columns", []), "date")
        special |= dict.fromkeys(conventions.get("time_columns", []), "time")
        special |= dict.fromkeys(features.attrs.get("texts", []), "text")
        kinds = {
            name: special.get(name)
            or ("numeric" if column.dtype == float else sorted(column.dropna().unique()))
            for name, column in features.items()
        }
        counts = features.count()
        return cls(
            kinds,
            {key: conventions[key] for key in ("decimal", "dates") if key in conventions},
            list(counts.index[counts == 0]),
            list(counts.index[counts == len(features)]),
            learn_profile(features, kinds, conventions.get("notations", {})),
        )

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
        return self.read_table(X, self.accept_shift)
