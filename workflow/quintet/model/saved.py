"""A saved model. It answers through its graph, and opens its pickle only if it must."""

import pickle
import warnings
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from quintet.data.columns.reader import ColumnReader
from quintet.ensemble.combination import Decision, decide
from quintet.ensemble.decision_rule import DecisionRule
from quintet.errors import QuintetError, brief
from quintet.migrations import todays_card
from quintet.model.folder import PICKLE, checked_bytes
from quintet.model.importance import importances, shares_of
from quintet.model.reasons import shapley_values
from quintet.model.reference import Reference
from quintet.model.serving.runtime import Answer, Compiled, Runtime, session_of
from quintet.settings import Settings
from quintet.versions import mismatch

_OF_PROBABILITIES = ("log_loss", "brier", "roc_auc", "average_precision")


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

    decision: Decision = None  # in place of the one that was saved

    def __init__(
        self,
        folder: Path,
        card: dict[str, Any],
        graph: bytes | None,
        accept_shift: bool,
        pipeline: Any = None,
    ) -> None:
        """`pipeline` is for a model that is in memory already."""
        vars(self).update({"pipeline": pipeline} if pipeline else {})
        self.folder, self.accept_shift = folder.absolute(), accept_shift
        self.quintet_card_, self.reader = todays_card(card), _reader(card, graph)
        self.runtime = graph and Runtime(Compiled(graph, card["onnx"]["entry"]), self.reader)
        self.classes_ = self.runtime.classes if self.runtime else self.pipeline.classes_
        self.feature_names_in_ = np.array(list(self.reader.features), object)
        self.n_features_in_ = len(self.reader.features)

    @property
    def positive(self) -> int | None:
        """The position of the class of interest in `classes_`."""
        card = self.quintet_card_
        return card["classes"].index(card["positive"]) if card["positive"] else None

    def decide_by(self, settings: Settings) -> None:
        """The card loses the scores of labels, which were those of the saved rule."""
        card = self.quintet_card_
        rule = DecisionRule.of(settings, card["classes"], self.positive)
        held_out = self._newer("held_out") if rule.top else card["held_out"] or {"percentiles": []}
        spread = np.outer(held_out["percentiles"], np.ones(len(card["classes"])))
        self.decision = rule.decision(spread)
        kept = {name: own for name, own in card["estimate"].items() if name in _OF_PROBABILITIES}
        changes = {"estimate": kept, "held_out": card["held_out"] and held_out | {"answers": {}}}
        self.quintet_card_ = card | rule.record(self.decision) | changes

    def _newer(self, key: str) -> Any:
        if not self.quintet_card_[key]:
            raise QuintetError(
                f"{self.folder}: is of format {self.quintet_card_['format']}, and its card lacks "
                f"the `{key}` that this needs. Fit the model again."
            )
        return self.quintet_card_[key]

    @cached_property
    def reference(self) -> Reference:
        return Reference(self._newer("reference"), self.reader)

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

    def _decided(self, answer: Answer) -> Answer:
        if self.decision is None:
            return answer
        return self.classes_[decide(answer[1], self.decision).labels], answer[1]

    def answer(self, features: pd.DataFrame, probabilities: bool = True) -> Answer:
        """For a table that has been read. The second part may be empty unless it is asked for."""
        if self.runtime:
            return self._decided(self.runtime.answer(features))
        model = self._in_python()
        if not (probabilities or self.decision):
            return model.predict(features), np.empty((len(features), 0))
        if hasattr(model, "answer"):
            return self._decided(model.answer(features))
        if not hasattr(model, "predict_proba"):
            raise QuintetError("This model of format 1 gives no probabilities. Build it again.")
        return self._decided((model.predict(features), model.predict_proba(features)))

    def _asked(self, X: Any, probabilities: bool) -> Answer:
        if self.runtime:
            return self._decided(self.runtime(X, self.accept_shift))
        return self.answer(self.reader.read_table(X, self.accept_shift), probabilities)

    def predict(self, X: Any) -> np.ndarray:
        """The predicted label of each row."""
        return self._asked(X, False)[0]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Probabilities of shape (rows, classes), in the order of `classes_`."""
        return self._asked(X, True)[1]

    def reasons_of(self, features: pd.DataFrame) -> pd.DataFrame:
        """For a table that has been read."""
        made_up, codes = self.reference.made_up, np.full(len(features), self.positive or 0)
        if self.positive is None:
            codes = pd.Index(self.classes_).get_indexer(self.answer(features)[0])
        return shapley_values(self.answer, features, made_up, codes)

    def reasons(self, X: Any) -> pd.DataFrame:
        """What each column adds to each row's probability, as Shapley values.

        The frame has a column for each input, and `(base)` for the probability of a usual row. A
        row sums to the probability of `positive`, or without such a class, to that of the answer.
        """
        return self.reasons_of(self.reader.read_table(X, self.accept_shift))

    def as_saved(self) -> "SavedModel":
        """Itself. A fitted `QuintetClassifier` has this method too, so either may be checked."""
        return self

    @cached_property
    def importance(self) -> pd.DataFrame:
        return importances(self.answer, self.reference.made_up)

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each input's share of how far the inputs move the probabilities."""
        return shares_of(self.importance, list(self.reader.features))

    def score(self, X: Any, y: Any) -> float:
        """The share of rows whose predicted label is the one in `y`."""
        return float(np.mean(self.predict(X) == np.asarray(y)))
