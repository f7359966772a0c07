"""Wrap a model as a scikit-learn pipeline, which is what `model.pkl` holds."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline

from quintet.data.reader import RowReader


class SchemaTransformer(TransformerMixin, BaseEstimator):
    """A transformer that reads and checks rows by a schema that training has fixed."""

    def __init__(self, reader: RowReader, accept_shift: bool = False) -> None:
        self.reader = reader
        self.accept_shift = accept_shift

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    @property
    def feature_names_in_(self) -> np.ndarray:
        return np.array(self.reader.schema.names, object)

    @property
    def n_features_in_(self) -> int:
        return len(self.reader.schema.names)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(list(self.reader.schema.features), object)

    def transform(self, X: Any) -> pd.DataFrame:
        return self.reader.read(X, self.accept_shift).features


def as_pipeline(reader: RowReader, ensemble: Any, accept_shift: bool = False) -> Pipeline:
    return Pipeline([("columns", SchemaTransformer(reader, accept_shift)), ("ensemble", ensemble)])
