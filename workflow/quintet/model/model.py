"""Define `Model`, which reads rows by its card's schema and answers them."""

import pickle
import warnings
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from quintet import disk, store
from quintet.data.columns.schema import TypedRows
from quintet.data.reader import RowReader
from quintet.data.spec import ReadOptions
from quintet.ensemble.combination import Decision, decide
from quintet.ensemble.decision_rule import DecisionRule
from quintet.errors import QuintetError, brief
from quintet.migrations.cards import upgraded_card
from quintet.migrations.pickles import extract_ensemble
from quintet.model.card import Card
from quintet.model.folder import CARD, GRAPH, PAGE, PICKLE, checked_bytes, file_record, write_model
from quintet.model.importance import importance_shares, importances
from quintet.model.reasons import BASE, shapley_values
from quintet.model.reference import Reference
from quintet.model.serving.compiled_model import Answer, CompiledModel
from quintet.model.words import reason_words
from quintet.settings import Settings
from quintet.versions import version_warning

_PROBABILITY_METRICS = ("log_loss", "brier", "roc_auc", "average_precision")


class Model:
    """A fitted model with its card, as `quintet.load` returns it.

    Its methods take a pandas or polars frame, a list of dicts, or one row as a dict. A row with no
    values gets None as its label and NaN as its probabilities.
    """

    accept_shift: bool = False
    decision: Decision = None  # in place of the one that was saved

    def __init__(
        self, card: Card, graph: bytes | None, ensemble: Any = None, folder: Path | None = None
    ) -> None:
        """Answer by the `graph` if there is one. A missing `ensemble` is loaded from `folder`."""
        self.card, self.graph, self._ensemble = card, graph, ensemble
        self.folder = folder and folder.absolute()
        self.reader = RowReader(card.table_schema, card.profile)
        entry = card.onnx.entry
        self.compiled = CompiledModel(graph, entry, self.reader) if graph and entry else None
        self.classes_ = (self.compiled or self.ensemble).classes_
        self.feature_names_in_ = np.array(card.columns, object)
        self.n_features_in_ = len(card.columns)

    def __getstate__(self) -> dict[str, Any]:
        parts = self.graph, self._ensemble, self.folder
        choices = {"accept_shift": self.accept_shift, "decision": self.decision}
        return {"card": store.with_format(self.card.to_json()), "parts": parts, "choices": choices}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Model.__init__(self, Card(**upgraded_card(state["card"])), *state["parts"])
        vars(self).update(state["choices"])

    @classmethod
    def load(cls, path: disk.StrPath, options: ReadOptions | None = None) -> Self:
        """Open a model's folder. `options` may override its decimal mark and order of dates."""
        folder = Path(path)
        folder = folder.parent if folder.name in (CARD, GRAPH, PICKLE) else folder
        if not (folder / CARD).is_file():
            raise QuintetError(
                f"{path}: no such model. Give the folder with its {CARD}, or build one with "
                "`quintet fit`."
            )
        if not store.is_stored(folder / CARD):
            raise QuintetError(
                f"{folder / CARD}: is not a model's card. Copy it again, or fit again."
            )
        card, graph = Card.load(folder / CARD), None
        if GRAPH in card.files:
            if (folder / GRAPH).exists() or not (folder / PICKLE).exists():
                graph = checked_bytes(folder / GRAPH, card)
            else:
                warnings.warn(f"{folder / GRAPH} is missing, so {PICKLE} is used.", stacklevel=3)
        schema = card.table_schema.with_options(options or ReadOptions())
        return cls(card.updated(table_schema=schema), graph, folder=folder)

    def _checked_pickle(self) -> bytes:
        """Pickle the pipeline, and make sure that it loads again and answers alike."""
        try:
            content = pickle.dumps(self.pipeline, protocol=5)
            loaded = pickle.loads(content)["ensemble"]
            if self.card.reference:
                rows = self.reference.background
                if not np.allclose(
                    loaded.answer(rows)[1], self.ensemble.answer(rows)[1], atol=1e-5
                ):
                    raise ValueError("its predictions changed")
        except Exception as error:  # a member can raise anything
            raise QuintetError(
                f"The model was not saved, because it fails when loaded again ({brief(error)}). "
                f"One of its members ({self.card.members}) is the cause: take it out of its pool."
            ) from error
        return content

    def save(
        self, folder: Path, earlier: Path, page: Callable[[Card], str] | None = None
    ) -> Path | None:
        """Write the model's files, and return where in `earlier` any model before it is kept."""
        files = {PICKLE: self._checked_pickle()} | ({GRAPH: self.graph} if self.graph else {})
        self.card = self.card.updated(files={name: file_record(files[name]) for name in files})
        files[CARD] = store.json_text(self.card.to_json()).encode()
        files |= {PAGE: page(self.card).encode()} if page else {}
        return write_model(folder, files, earlier)

    @property
    def ensemble(self) -> Any:
        """The Python model of typed rows. Opening it runs the code in `model.pkl`."""
        if self._ensemble is None:
            from sklearn.exceptions import InconsistentVersionWarning

            content = checked_bytes(path := Path(self.folder or "") / PICKLE, self.card)
            try:
                with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
                    self._ensemble = extract_ensemble(pickle.loads(content))
            except Exception as error:  # unpickling can raise anything
                raise QuintetError(
                    f"{path}: is not a model that loads here ({brief(error)}). Install the "
                    "versions in its card.json and any learners of your own, or build it again."
                ) from None
            if other_versions := version_warning(self.card.versions):
                warnings.warn(other_versions, stacklevel=3)
        return self._ensemble

    @cached_property
    def pipeline(self) -> Any:
        """The model as a scikit-learn pipeline. Opening it runs the code in `model.pkl`."""
        from quintet.model.pipeline import as_pipeline

        return as_pipeline(self.reader, self.ensemble, self.accept_shift)

    @property
    def positive(self) -> int | None:
        """The position of the class of interest in `classes_`."""
        return self.card.classes.index(self.card.positive) if self.card.positive else None

    def _missing_key_error(self, key: str) -> QuintetError:
        return QuintetError(
            f"{self.folder or 'The model'}: its card lacks the `{key}` that this needs. Fit the "
            "model again."
        )

    def decide_by(self, settings: Settings) -> None:
        """Answer by another rule. The card loses the scores that were of the saved rule."""
        card, held_out = self.card, self.card.held_out
        rule = DecisionRule.of(settings, card.classes, self.positive)
        if rule.top and not held_out:
            raise self._missing_key_error("held_out")
        self.decision = rule.decision(held_out.ladder if held_out else None)
        self.card = card.updated(
            **rule.describe(self.decision)._asdict(),
            estimate={
                name: estimate
                for name, estimate in card.estimate.items()
                if name in _PROBABILITY_METRICS or "_top_" in name
            },
            latest=None,
            held_out=held_out and held_out.updated(answers={}, fresh_answers={}),
        )

    @cached_property
    def reference(self) -> Reference:
        if not self.card.reference:
            raise self._missing_key_error("reference")
        return Reference(self.card.reference, self.card.table_schema)

    def _apply_decision(self, answer: Answer) -> Answer:
        if self.decision is None:
            return answer
        return self.classes_[decide(answer[1], self.decision).labels], answer[1]

    def answer(self, features: pd.DataFrame) -> Answer:
        """Give the labels and the probabilities of a typed table."""
        return self._apply_decision((self.compiled or self.ensemble).answer(features))

    def answer_rows(self, rows: TypedRows, probabilities: bool = True) -> Answer:
        """Answer rows that were read. Without `probabilities`, a vote may ask fewer members."""
        if self.compiled:
            return self._apply_decision(self.compiled.answer_rows(rows))
        if probabilities or self.decision:
            return self.answer(rows.features)
        return self.ensemble.predict(rows.features), np.empty((len(rows.index), 0))

    def ask(self, X: Any, probabilities: bool = True, guess: bool = False) -> Answer:
        """Read, check and answer a user's rows. With `guess`, even empty rows are answered."""
        if self.compiled and (answer := self.compiled.answer_plain_row(X)):
            return self._apply_decision(answer)
        rows = self.reader.read(X, self.accept_shift)
        labels, distributions = self.answer_rows(rows, probabilities)
        if guess or not rows.blank.any():
            return labels, distributions
        labels = np.where(rows.blank, None, labels)  # type: ignore[call-overload]
        return labels, np.where(rows.blank[:, None], np.nan, distributions)

    def predict(self, X: Any) -> np.ndarray:
        """Predict the label of each row."""
        return self.ask(X, probabilities=False)[0]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Predict probabilities of shape (rows, classes), in the order of `classes_`."""
        return self.ask(X)[1]

    def _explained_classes(self, features: pd.DataFrame) -> np.ndarray:
        """Give the position of the class that each row's reasons are about."""
        if self.positive is None:
            return np.asarray(pd.Index(self.classes_).get_indexer(self.answer(features)[0]))
        return np.full(len(features), self.positive)

    def explain_words(
        self, rows: TypedRows, columns: np.ndarray, contributions: np.ndarray
    ) -> pd.Series:
        """Name the words behind one reason of each row, where its column is free text."""
        codes, background = self._explained_classes(rows.features), self.reference.background
        return reason_words(self.answer, rows, background, codes, columns, contributions)

    def explain_rows(self, rows: TypedRows) -> pd.DataFrame:
        """Explain rows that were read. The flags of a list of tags count together."""
        features, schema = rows.features, self.card.table_schema
        codes = self._explained_classes(features)
        values = shapley_values(self.answer, features, self.reference.background, codes)
        if schema.tag_lists:
            values = values.T.groupby(schema.sources | {BASE: BASE}).sum().T[[*schema.names, BASE]]
        return values.mask(np.broadcast_to(rows.blank[:, None], values.shape))

    def reasons(self, X: Any) -> pd.DataFrame:
        """Compute what each column adds to each row's probability, as Shapley values.

        The frame has a column for each input, and `(base)` for the probability of a usual row. A
        row sums to the probability of `positive`, or without such a class, to that of the answer.
        """
        return self.explain_rows(self.reader.read(X, self.accept_shift))

    def as_model(self) -> "Model":
        """Return the model itself. A fitted `QuintetClassifier` has this method too."""
        return self

    @cached_property
    def importance(self) -> pd.DataFrame:
        return importances(self.answer, self.reference.background)

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each input's share of how far the inputs move the probabilities."""
        return importance_shares(self.importance, self.card.columns, self.card.table_schema.sources)

    def score(self, X: Any, y: Any) -> float:
        """Compute the share of rows whose predicted label is the one in `y`."""
        return float(np.mean(self.predict(X) == np.asarray(y)))
