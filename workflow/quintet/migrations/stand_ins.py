"""Stand in for the classes that pickles of earlier formats name, and turn them into today's.

This is the one module that imports from the layers above its own. Format 2 carries the source of
some of its classes, so those are known by their attributes.
"""

import re
from dataclasses import fields, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin

from quintet.automl.classifier import QuintetClassifier
from quintet.automl.estimator import PoolEstimator
from quintet.automl.record import RaceRecord
from quintet.data.checks.screening import TableFindings
from quintet.data.columns.frames import as_frame
from quintet.data.reader import RowReader
from quintet.learners.modern.encoding import CategoryColumn, Encoder
from quintet.migrations.cards import schema_and_profile, upgraded_card
from quintet.migrations.pickles import extract_ensemble
from quintet.model.card import Card
from quintet.model.model import Model
from quintet.model.pipeline import SchemaTransformer


def _row_reader(state: dict[str, Any]) -> RowReader:
    old_card = {"habits": state["conventions"], "empty_features": state["empty"]}
    old_card |= {"complete_features": state.get("complete", []), "profile": state.get("profile")}
    return RowReader.from_json(schema_and_profile(old_card | {"features": state["features"]}))


class Columns(SchemaTransformer):
    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__class__ = SchemaTransformer
        self.reader, self.accept_shift = _row_reader(state), state.get("accept_shift", False)


class ColumnReader(Columns):
    pass


class Compiled(NamedTuple):
    content: bytes
    entry: dict[str, Any]


def Runtime(compiled: Compiled, reader: Any) -> bytes:
    return compiled.content


class SavedModel(Model):
    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__class__ = Model  # type: ignore[assignment]
        card = upgraded_card(
            state["quintet_card_"] | {"columns": state["reader"].reader.schema.names}
        )
        ensemble = extract_ensemble(state["pipeline"]) if "pipeline" in state else None
        Model.__init__(self, Card(**card), state["runtime"], ensemble, state["folder"])
        self.accept_shift, self.decision = state["accept_shift"], state.get("decision")


class ScikitEnsemble(ClassifierMixin, BaseEstimator):
    """An ensemble of format 1, which is made of scikit-learn's own classes."""

    def __init__(self, model: Any) -> None:
        self.model, self.classes_ = model, model.classes_

    def fit(self, X: Any, y: Any) -> None:
        raise TypeError("This model is fitted already. Build another with Quintet.")

    def answer(self, features: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Return labels and probabilities. A plain vote gives its answer all the probability."""
        labels = self.model.predict(features)
        if hasattr(self.model, "predict_proba"):
            return labels, self.model.predict_proba(features)
        return labels, (labels[:, None] == self.classes_).astype(float)

    def predict(self, features: pd.DataFrame) -> np.ndarray:
        return np.asarray(self.model.predict(features))

    def predict_proba(self, features: pd.DataFrame) -> np.ndarray:
        return self.answer(features)[1]


class _TidiedRows(NamedTuple):
    features: pd.DataFrame


class _Tidier(NamedTuple):
    """The reader of an estimator of format 1."""

    transformer: Any

    def read(self, X: Any, accept_shift: bool) -> _TidiedRows:
        return _TidiedRows(self.transformer.transform(as_frame(X)))


class _WordScoredColumn(CategoryColumn):
    """A column of categories of format 2, which also sums the weights of each value's words."""

    vocabulary: dict[str, int]
    weights: np.ndarray

    def transform(self, column: pd.Series) -> tuple[np.ndarray, list[np.ndarray]]:
        codes, numbers = super().transform(column)
        texts, word_ids = column.astype("str").fillna("").str.lower(), self.vocabulary
        bags = (set(re.findall(r"\w+", text)) & word_ids.keys() for text in texts)
        scores = [self.weights[[word_ids[word] for word in bag]].sum(axis=0) for bag in bags]
        return codes, [*numbers, np.array(scores)]


def _upgrade_estimator(estimator: Any) -> None:
    state = vars(estimator)
    state |= vars(type(estimator)()) | state  # the parameters that came later
    if "_tidier" in state:
        state["_reader"] = _Tidier(state.pop("_tidier"))
    if (columns := state.pop("columns_", None)) is None:
        return
    state["_reader"] = reader = getattr(columns, "reader", None) or _row_reader(vars(columns))
    if isinstance(estimator, QuintetClassifier):
        card = Card(**upgraded_card(state.pop("card_") | {"columns": reader.schema.names}))
        findings = state.pop("_about", {})
        state["_model"] = Model(card, state.pop("_runtime"), state["ensemble_"])
        state["_findings"] = TableFindings(
            **{f.name: findings[f.name] for f in fields(TableFindings) if f.name in findings}
        )
        if "_fitted_under" in state:
            state["_fitted_under"] = replace(state["_fitted_under"], positive=card.positive)


def upgrade(instance: Any) -> None:
    """Give an unpickled object the attributes that it has today."""
    if isinstance(instance, PoolEstimator):
        _upgrade_estimator(instance)
    elif isinstance(instance, RaceRecord):
        vars(instance).setdefault("monotone", {})
    elif isinstance(instance, Encoder):
        vars(instance).update({"origins": np.zeros(1), "texts": {}} | vars(instance))
        for column in instance.categories.values():
            if vars(column).get("vocabulary"):
                column.__class__ = _WordScoredColumn
