"""Make the files of a model, and refit the one that a study recommends."""

import pickle
import re
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits

from quintet import store
from quintet.data.checks.shift import NUMBER_KINDS
from quintet.data.columns.record import Columns
from quintet.data.dataset import Dataset
from quintet.data.splits.roles import in_time_order
from quintet.ensemble.combiners.fitting import fit_ensemble
from quintet.ensemble.selectors.procedure import meta_options
from quintet.errors import DatasetError, QuintetError, brief
from quintet.learners.member import Member
from quintet.learners.spec import Learner
from quintet.learners.trainer import scikit_engine
from quintet.model.card import card
from quintet.model.classifier import EnsembleClassifier
from quintet.model.compiling.served import checked_rows, serve
from quintet.model.folder import CARD, GRAPH, PICKLE, file_record
from quintet.model.serving.runtime import Runtime
from quintet.model.weka import WekaModel
from quintet.settings import Settings
from quintet.study.selection.stored import Stored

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


def _check_pickle(content: bytes, model: Any, features: pd.DataFrame) -> None:
    """The loaded model must answer plain rows as the one in memory answers the typed ones."""
    loaded = pickle.loads(content)
    plain = features.astype(dict.fromkeys(features.select_dtypes("category"), object))
    with warnings.catch_warnings(action="ignore"):
        found = loaded["ensemble"].predict_proba(loaded["columns"].read_table(plain, True))
        if not np.allclose(found, model["ensemble"].predict_proba(features), atol=1e-5):
            raise ValueError("its predictions changed")


def _made_up_row(columns: Columns) -> pd.DataFrame:
    kinds = columns.features.items()
    row = {
        n: 0.0 if kind in NUMBER_KINDS else next(iter(columns.known(n)), None) for n, kind in kinds
    }
    with warnings.catch_warnings(action="ignore"):
        return columns.read_table(row, accept_shift=True)


def model_files(
    model: Any, runtime: Runtime | None, features: pd.DataFrame | None = None
) -> tuple[dict[str, bytes], dict[str, Any]]:
    """The content of a pipeline's files by name, and its card as it is among them.

    The pickle must load again, and predict some of the training `features`.
    """
    try:
        features = _made_up_row(model["columns"]) if features is None else features
        files = {PICKLE: pickle.dumps(model, protocol=5)}
        _check_pickle(files[PICKLE], model, features[:: max(1, len(features) // _CHECKED_ROWS)])
    except Exception as error:  # a member can raise anything
        raise QuintetError(
            f"The model was not saved, because it fails when loaded again ({brief(error)}). One of "
            f"its members ({model.quintet_card_['members']}) is the cause: take it out of its pool."
        ) from error
    files |= {GRAPH: runtime.compiled.content} if runtime else {}
    records = {name: file_record(content) for name, content in files.items()}
    its_card = model.quintet_card_ | {"files": records}
    return files | {CARD: store.json_text(its_card).encode()}, its_card


def study_model(
    dataset: Dataset,
    stored: Stored,
    pool: list[Learner],
    recommendation: dict[str, Any],
    about: dict[str, Any],
    settings: Settings,
) -> tuple[Any, Runtime | None]:
    """The recommended ensemble as a pipeline, and its compiled form if it has one.

    The pipeline takes a frame with the features in any order, and gives original labels. `about`
    says how the training file was read.
    """
    settings, names = replace(settings, metric=stored.metric), stored.learners
    dataset = dataset.anonymised()
    chosen = [names.index(name) for name in recommendation["members"].split(";")]
    evidence, meta = stored.out_of_fold, meta_options(settings)
    ensemble = fit_ensemble(recommendation["combiner"], chosen, evidence, meta)
    learners = {learner.name: learner for learner in pool}
    members = {i: refit(learners[names[i]], dataset, settings) for i in ensemble.members}
    columns, rows = Columns.of(dataset.features, about["habits"]), checked_rows(dataset.features)
    classifier = EnsembleClassifier(ensemble, members, original_labels(dataset.classes))
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        served = serve(columns, classifier, names, rows, rows, _TIMING_SECONDS)
    its_card = card(dataset, columns, classifier, recommendation, settings, names, about)
    its_card |= {"latency": served.latency._asdict(), "onnx": served.record}
    return as_pipeline(columns, classifier, its_card), served.runtime
