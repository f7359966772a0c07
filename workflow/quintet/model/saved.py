"""A saved model. It answers through its graph, and opens its pickle only if it must."""

import pickle
import warnings
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from quintet.data.columns.reader import ColumnReader
from quintet.errors import QuintetError, brief
from quintet.model.folder import PICKLE, checked_bytes
from quintet.model.serving.runtime import Answer, Compiled, Runtime, session_of
from quintet.versions import mismatch


def _reader(card: dict[str, Any], graph: bytes | None) -> ColumnReader:
    """The order of a JSON object's keys means nothing. Format 2 has the order in its graph only."""
    order = card.get("columns", card["features"])
    if graph and "columns" not in card:
        order = [column.name for column in session_of(graph).get_inputs()]
    empty, complete = (card.get(f"{kind}_features", []) for kind in ("empty", "complete"))
    features = {name: card["features"][name] for name in order}
    return ColumnReader(features, card["habits"], empty, complete, card.get("profile"))


class SavedModel:
    """What `quintet.load` returns.

    Its methods take a pandas or polars frame, a list of dicts, or one row as a dict.
    """

    def __init__(
        self, folder: Path, card: dict[str, Any], graph: bytes | None, accept_shift: bool
    ) -> None:
        self.folder, self.quintet_card_, self.accept_shift = folder.absolute(), card, accept_shift
        self.reader = _reader(card, graph)
        self.runtime = graph and Runtime(Compiled(graph, card["onnx"]["entry"]), self.reader)
        self.classes_ = self.runtime.classes if self.runtime else self.pipeline.classes_
        self.feature_names_in_ = np.array(list(self.reader.features), object)
        self.n_features_in_ = len(self.reader.features)

    @cached_property
    def pipeline(self) -> Any:
        """The model in Python. Opening it runs the code in `model.pkl`."""
        from sklearn.exceptions import InconsistentVersionWarning

        content = checked_bytes(self.folder / PICKLE, self.quintet_card_)
        try:
            with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
                model = pickle.loads(content)  # one sentence stands for a warning per estimator
            first = model["columns"]
        except Exception as error:  # unpickling can raise anything
            raise QuintetError(
                f"{self.folder / PICKLE}: is not a model that loads here ({brief(error)}). Install "
                "the versions in its card.json and any learners of your own, or build it again."
            ) from None
        if isinstance(first, ColumnReader):
            first.accept_shift = self.accept_shift
        if other_versions := mismatch(self.quintet_card_["versions"]):
            warnings.warn(other_versions, stacklevel=3)
        return model

    def _in_python(self) -> Any:
        """What takes a table that has been read. Format 1 has steps of its own for that."""
        return self.pipeline if self.quintet_card_["format"] == 1 else self.pipeline["ensemble"]

    def answer(self, features: pd.DataFrame, probabilities: bool) -> Answer:
        """For a table that has been read. The second part is empty unless it is asked for."""
        if self.runtime:
            return self.runtime.answer(features)
        model = self._in_python()
        if not probabilities:
            return model.predict(features), np.empty((len(features), 0))
        if not hasattr(model, "predict_proba"):
            raise QuintetError("This model of format 1 gives no probabilities. Build it again.")
        return model.predict(features), model.predict_proba(features)

    def predict(self, X: Any) -> np.ndarray:
        """The predicted label of each row."""
        if self.runtime:
            return self.runtime(X, self.accept_shift)[0]
        return self.answer(self.reader.read_table(X, self.accept_shift), False)[0]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Probabilities of shape (rows, classes), in the order of `classes_`."""
        if self.runtime:
            return self.runtime(X, self.accept_shift)[1]
        return self.answer(self.reader.read_table(X, self.accept_shift), True)[1]

    def score(self, X: Any, y: Any) -> float:
        """The share of rows whose predicted label is the one in `y`."""
        return float(np.mean(self.predict(X) == np.asarray(y)))
