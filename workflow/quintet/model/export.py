"""Refit the recommended ensemble on all rows, and save it with its card."""

import pickle
import re
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits

from quintet import store
from quintet.analysis.stored import Stored
from quintet.combiners.fitting import fit_ensemble
from quintet.data.dataset import Dataset
from quintet.data.record import Columns
from quintet.data.splits import in_time_order
from quintet.errors import DatasetError, QuintetError, brief
from quintet.learners.member import Member
from quintet.learners.spec import Learner
from quintet.learners.trainer import scikit_engine
from quintet.model.card import card
from quintet.model.classifier import EnsembleClassifier
from quintet.model.folder import write_model
from quintet.model.weka import WekaModel
from quintet.selection.procedure import meta_options
from quintet.serving.latency import measure
from quintet.settings import AnySettings, Settings

_CHECKED_ROWS = 500
_TIMING_SECONDS = 0.2


def original_labels(classes: list[str]) -> np.ndarray:
    """Whole numbers and booleans as such, so that they compare equal to a user's own column."""
    if sorted(name.lower() for name in classes) == ["false", "true"]:
        return np.array([name.lower() == "true" for name in classes])
    whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in classes)
    return np.array([int(name) for name in classes]) if whole else np.array(classes, object)


def refit(learner: Learner, dataset: Dataset, settings: Settings) -> Member:
    """On all rows, as each fold did on its own."""
    if learner.engine == "weka":
        model, classes = (
            WekaModel.trained(learner, dataset, settings.weka_jar),
            len(dataset.classes),
        )
        return Member(model, np.arange(classes), classes)
    rows = in_time_order(np.arange(len(dataset.target)), dataset.ties.get("time"))
    try:
        with warnings.catch_warnings(action="ignore"):
            engine = scikit_engine(dataset, dataset.codes, settings.seed)
            return engine.member(learner, rows)
    except Exception as error:  # a learner can raise anything
        raise DatasetError(
            f"learner '{learner.name}' failed on all rows ({brief(error)}). Leave it out."
        ) from error


def as_pipeline(columns: Columns, classifier: EnsembleClassifier, its_card: dict[str, Any]) -> Any:
    model = Pipeline([("columns", columns), ("ensemble", classifier)])
    model.quintet_card_ = its_card
    return model


def build_model(
    dataset: Dataset,
    stored: Stored,
    pool: list[Learner],
    recommendation: dict[str, Any],
    conventions: dict[str, Any],
    settings: AnySettings,
) -> Any:
    """A pipeline that takes a frame with the features in any order, and gives original labels.

    `conventions` are the training file's. The model's card is its attribute `quintet_card_`.
    """
    settings = replace(Settings.of(settings), metric=stored.metric)
    chosen = [stored.learners.index(name) for name in recommendation["members"].split(";")]
    evidence, meta = stored.out_of_fold, meta_options(settings)
    ensemble = fit_ensemble(recommendation["combiner"], chosen, evidence, meta)
    learners = {learner.name: learner for learner in pool}
    members = {i: refit(learners[stored.learners[i]], dataset, settings) for i in ensemble.members}
    columns = Columns.of(dataset.features, conventions)
    classifier = EnsembleClassifier(ensemble, members, original_labels(dataset.classes))
    return as_pipeline(
        columns, classifier, card(dataset, columns, classifier, recommendation, settings)
    )


def _made_up_row(columns: Columns) -> pd.DataFrame:
    kinds = columns.features.items()
    row = {name: 0.0 if isinstance(kind, str) else next(iter(kind), None) for name, kind in kinds}
    return columns.transform(row)


def _check_saved(content: bytes, model: Any, features: pd.DataFrame) -> None:
    """The loaded model must answer plain rows as the one in memory answers the typed ones."""
    plain = features.astype(dict.fromkeys(features.select_dtypes("category"), object))
    with warnings.catch_warnings(action="ignore"):
        found = pickle.loads(content).predict_proba(plain)
        if not np.allclose(found, model["ensemble"].predict_proba(features), atol=1e-5):
            raise ValueError("its predictions changed")


def save_model(
    model: Any,
    path: store.StrPath,
    card_path: store.StrPath,
    features: pd.DataFrame | None = None,
    compiled: bytes | None = None,
) -> dict[str, Any]:
    """Write nothing unless the model loads again, and predicts some of the training `features`.

    A model that has not been timed is timed on those. Returns the card as written.
    """
    try:
        features = _made_up_row(model["columns"]) if features is None else features
        if "latency" not in model.quintet_card_:
            with threadpool_limits(1):
                (latency,) = measure(
                    [model.predict_proba], model["columns"], features, _TIMING_SECONDS
                )
            model.quintet_card_ = model.quintet_card_ | {"latency": latency._asdict()}
        content = pickle.dumps(model, protocol=5)
        _check_saved(content, model, features[:: max(1, len(features) // _CHECKED_ROWS)])
    except Exception as error:  # a member can raise anything
        raise QuintetError(
            f"{path}: was not saved, because it fails when loaded again ({brief(error)}). One of "
            f"its members ({model.quintet_card_['members']}) is the cause: take it out of its pool."
        ) from error
    return write_model(Path(path), Path(card_path), model.quintet_card_, content, compiled)
