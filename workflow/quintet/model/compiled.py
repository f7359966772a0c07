"""A saved model that answers through its compiled file."""

import pickle
from functools import cached_property
from typing import Any

import numpy as np

from quintet.data.reader import ColumnReader
from quintet.serving.runtime import Compiled, Runtime


def reader_of(card: dict[str, Any]) -> ColumnReader:
    empty, complete = (card.get(f"{kind}_features", []) for kind in ("empty", "complete"))
    return ColumnReader(card["features"], card["habits"], empty, complete)


class CompiledModel:
    """Anything else that is asked of it goes to the Python model, which is loaded only then."""

    def __init__(self, card: dict[str, Any], pickled: bytes, compiled: bytes) -> None:
        self.quintet_card_, self._pickled = card, pickled
        self.runtime = Runtime(Compiled(compiled, card["onnx"]["entry"]), reader_of(card))
        self.classes_ = self.runtime.classes

    def predict(self, X: Any) -> np.ndarray:
        return self.runtime(X)[0]

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.runtime(X)[1]

    @cached_property
    def pipeline(self) -> Any:
        return pickle.loads(self._pickled)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") and not name.startswith("__sklearn"):
            raise AttributeError(name)
        return getattr(self.pipeline, name)

    def __getitem__(self, step: Any) -> Any:
        return self.pipeline[step]
