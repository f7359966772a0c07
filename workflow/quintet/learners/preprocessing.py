"""Impute, encode and scale as a learner's `input` asks. A missing category is a category."""

from functools import cached_property
from time import process_time
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    KBinsDiscretizer,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    StandardScaler,
)

# Both were chosen by judgement, and trade detail against the size of the inputs.
MAX_CATEGORIES = 32  # rarer values share one column, so free text cannot blow up memory
BINS = 8


def _conversion_steps() -> tuple[list[Any], list[Any]]:
    """Build the steps that turn columns into an array, for numbers and for categories."""
    no_infinities = {"nan": np.nan, "posinf": np.nan, "neginf": np.nan}
    return [FunctionTransformer(np.nan_to_num, kw_args=no_infinities)], [
        FunctionTransformer(pd.DataFrame.astype, kw_args={"dtype": "str"}),
        FunctionTransformer(pd.DataFrame.to_numpy, kw_args={"dtype": object, "na_value": ""}),
    ]


def _fitted_steps(kind: str) -> tuple[list[Any], list[Any]]:
    """Build the steps that are fitted on training rows, for numbers and for categories."""
    imputer = SimpleImputer(strategy="median", keep_empty_features=True)
    if kind == "binned":
        bins = KBinsDiscretizer(
            BINS, encode="ordinal", quantile_method="averaged_inverted_cdf", subsample=None
        )
        codes = OrdinalEncoder(
            handle_unknown="use_encoded_value",
            unknown_value=MAX_CATEGORIES,
            max_categories=MAX_CATEGORIES,
        )
        return [imputer, bins], [codes]
    scaler = MinMaxScaler(clip=True) if kind == "unit" else StandardScaler()
    one_hot = OneHotEncoder(
        handle_unknown="infrequent_if_exist", max_categories=MAX_CATEGORIES, sparse_output=False
    )
    return [imputer, scaler], [one_hot]


def _columns_by_kind(features: pd.DataFrame) -> tuple[list[Any], list[Any]]:
    numeric = list(features.select_dtypes("number"))
    return numeric, list(features.columns.difference(numeric, sort=False))


def preprocessor(kind: str, features: pd.DataFrame) -> BaseEstimator:
    """Build the preprocessing as one stock scikit-learn transformer of data frames."""
    if kind == "raw":
        return FunctionTransformer()
    branches = zip(_conversion_steps(), _fitted_steps(kind), strict=True)
    pipelines = [make_pipeline(*conversion, *fitted) for conversion, fitted in branches]
    names = ("numeric", "categorical")
    return ColumnTransformer(list(zip(names, pipelines, _columns_by_kind(features), strict=True)))


def take(features: Any, rows: np.ndarray) -> Any:
    return features.iloc[rows] if isinstance(features, pd.DataFrame) else features[rows]


class PreparedSplit(NamedTuple):
    train: Any
    test: Any
    fit_seconds: float
    apply_seconds: float


class Preparer:
    """A faster equivalent of `preprocessor` for splits of one table, which caches the latest.

    The table becomes arrays once, off the clock. Picking columns from a data frame takes longer
    than a cheap learner's whole fit, and would hide the differences in cost between learners.
    """

    def __init__(self, features: pd.DataFrame) -> None:
        self.features, self._split = features, b""
        self._prepared: dict[str, PreparedSplit] = {}

    @cached_property
    def _arrays(self) -> list[np.ndarray]:
        branches = zip(_conversion_steps(), _columns_by_kind(self.features), strict=True)
        return [
            np.asarray(make_pipeline(*steps).fit_transform(self.features[columns]))
            for steps, columns in branches
        ]

    def prepare(self, kind: str, train: np.ndarray, test: np.ndarray) -> PreparedSplit:
        split = train.tobytes() + b"|" + test.tobytes()
        if split != self._split:
            self._split, self._prepared = split, {}
        if kind not in self._prepared:
            self._prepared[kind] = self._fit(kind, train, test)
        return self._prepared[kind]

    def _fit(self, kind: str, train: np.ndarray, test: np.ndarray) -> PreparedSplit:
        if kind == "raw":
            return PreparedSplit(take(self.features, train), take(self.features, test), 0.0, 0.0)
        branches = zip(self._arrays, _fitted_steps(kind), strict=True)
        used = [(array, make_pipeline(*steps)) for array, steps in branches if array.shape[1]]
        start = process_time()
        # Column-major like a data frame, so that sums round alike.
        fitted = np.hstack([steps.fit_transform(np.asfortranarray(a[train])) for a, steps in used])
        middle = process_time()
        held_out = np.hstack([steps.transform(np.asfortranarray(a[test])) for a, steps in used])
        return PreparedSplit(fitted, held_out, middle - start, process_time() - middle)
