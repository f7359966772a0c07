"""Make the content of a model's files, and check that it loads."""

import pickle
import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from quintet import store
from quintet.data.checks.shift import NUMBER_KINDS
from quintet.data.columns.record import Columns
from quintet.errors import QuintetError, brief
from quintet.model.classifier import EnsembleClassifier
from quintet.model.folder import CARD, GRAPH, PICKLE, file_record
from quintet.model.serving.runtime import Runtime

_CHECKED_ROWS = 500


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
