"""Define the base class of the two scikit-learn estimators."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from quintet import store
from quintet.automl import inputs
from quintet.data.columns.frames import as_frame, is_table
from quintet.data.reader import RowReader
from quintet.data.splits.roles import Splits
from quintet.migrations.pickles import restore
from quintet.model.classifier import EnsembleClassifier
from quintet.model.importance import importance_shares


class PoolEstimator(ClassifierMixin, BaseEstimator):
    """A base class that handles named `estimators`, reading `X`, and a fitted `ensemble_`."""

    estimators: list[tuple[str, Any]] | None
    accept_shift: bool
    classes_: np.ndarray
    ensemble_: EnsembleClassifier
    _reader: RowReader

    def __getstate__(self) -> dict[str, Any]:
        return store.with_format(super().__getstate__())

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        restore(self, {})

    @property
    def _by_name(self) -> dict[str, Any]:
        """The `estimators` by name, or none if they are malformed, which only `fit` may reject."""
        try:
            return {name: model for name, model in self.estimators or []}  # noqa: C416
        except (TypeError, ValueError):
            return {}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params, nested = super().get_params(deep), self._by_name if deep else {}
        for name, model in nested.items():
            inner = model.get_params() if hasattr(model, "get_params") else {}
            params = {name: model, **{f"{name}__{k}": v for k, v in inner.items()}, **params}
        return dict(params)

    def set_params(self, **params: Any) -> Self:
        if "estimators" in params:
            self.estimators = params.pop("estimators")
        if replaced := (params.keys() & self._by_name) - self.get_params(deep=False).keys():
            changes = {name: params.pop(name) for name in replaced}
            self.estimators = list((self._by_name | changes).items())
        super().set_params(**params)
        return self

    @property
    def _infers_column_types(self) -> bool:
        """Whether `X` is read as a file would be, or else handed on as it is."""
        return self.estimators is None

    def _validate_X(self, X: Any, reset: bool) -> Any:
        """Validate `X`. A table may hold text, and anything else must be numeric."""
        if is_table(X):
            X = X if isinstance(X, pd.DataFrame) else as_frame(X)
            return validate_data(self, X, reset=reset, skip_check_array=True)
        finite, min_rows = "allow-nan" if self._infers_column_types else True, 2 if reset else 1
        checks = {"ensure_all_finite": finite, "ensure_min_samples": min_rows}
        return validate_data(self, X, reset=reset, accept_sparse="csr", **checks)

    def _encode_labels(self, y: Any, groups: Any, time: Any) -> tuple[Splits, np.ndarray]:
        """Set `classes_`, and return the unsplit rows and where their classes are in `classes_`."""
        y = validate_data(self, y=inputs.checked_labels(y))
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        names, positions = inputs.class_names(self.classes_)
        return inputs.unsplit_rows(np.argsort(positions)[codes], names, groups, time), positions

    def _as_table(self, X: Any) -> Any:
        """Give new rows as a table. An array must be of numbers, and gets the names of training."""
        if is_table(X):
            return X
        names = getattr(self, "feature_names_in_", None)
        return pd.DataFrame(inputs.dense(self._validate_X(X, reset=False)), columns=names)

    def _importances(self) -> pd.DataFrame:
        raise NotImplementedError

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each input's share of how far the inputs move the probabilities."""
        check_is_fitted(self, "ensemble_")
        names = getattr(self, "feature_names_in_", range(self.n_features_in_))
        return importance_shares(
            self._importances(),
            names,
            self._reader.schema.sources if self._infers_column_types else {},
        )

    def _notebook_summary(self) -> str:
        raise NotImplementedError

    @property
    def _repr_html_(self) -> Callable[[], str]:
        """The renderer for notebooks: a summary if fitted, and else scikit-learn's diagram."""
        return self._notebook_summary if hasattr(self, "ensemble_") else super()._repr_html_

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        fitted = {"text/html": self._notebook_summary()} if hasattr(self, "ensemble_") else {}
        return dict(super()._repr_mimebundle_(**options)) | fitted
