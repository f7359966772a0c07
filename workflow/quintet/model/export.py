"""Refit the recommended ensemble on all rows, and save it with its card."""

import pickle
import re
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from quintet import store, versions
from quintet.analysis.stored import Stored
from quintet.data.dataset import Dataset
from quintet.evidence import Evidence
from quintet.learners import scikit
from quintet.learners.spec import Learner
from quintet.model.assemble import assemble, tidier
from quintet.model.weka import WekaModel
from quintet.selection.procedure import meta_options


def _original(classes: list[str]) -> np.ndarray:
    """Whole numbers as numbers, so that they compare equal to a user's own column."""
    whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in classes)
    return np.array([int(name) for name in classes]) if whole else np.array(classes, object)


def _refit(learner: Learner, dataset: Dataset, settings: Mapping[str, Any]) -> Any:
    if learner.engine == "weka":
        return WekaModel.trained(learner, dataset, settings["weka_jar"])
    steps = [
        ("prepare", scikit.preprocessor(learner.input, dataset.features)),
        ("learner", scikit.build(learner, settings["seed"])),
    ]
    return Pipeline(steps).fit(dataset.features, dataset.codes)


def build_model(
    dataset: Dataset,
    stored: Stored,
    pool: list[Learner],
    recommendation: dict[str, Any],
    habits: dict[str, Any],
    settings: Mapping[str, Any],
) -> Any:
    """A pipeline that takes a frame with the features in any order, and gives original labels.

    `habits` are the training file's conventions. The model's card is its attribute
    `quintet_card_`, a plain dictionary.
    """
    original, held_out = _original(dataset.classes), stored.out_of_fold
    # scikit-learn sorts "10.5" before "2.5"; everything saved uses its order.
    recode = np.unique(original, return_inverse=True)[1]
    evidence = Evidence(
        recode[held_out.labels], recode[held_out.truth], len(recode), metric=stored.metric
    )
    labels = original[dataset.codes]
    dataset = replace(dataset, classes=[dataset.classes[i] for i in np.argsort(recode)])
    members = [stored.learners.index(name) for name in recommendation["members"].split(";")]
    learners = {learner.name: learner for learner in pool}
    with warnings.catch_warnings(action="ignore"):
        fitted = {
            i: _refit(learners[stored.learners[i]], dataset, settings) for i in sorted({*members})
        }
        ensemble = assemble(
            fitted,
            stored.learners,
            members,
            recommendation["combiner"],
            evidence,
            meta_options(settings),
            dataset.features,
            labels,
        )
    model = Pipeline([("columns", tidier(dataset.features)), ("ensemble", ensemble)])
    in_weka = recommendation["combiner"] in settings["weka_meta_learners"]
    model.quintet_card_ = {
        "format": store.FORMAT,
        **recommendation,
        "metric": stored.metric,
        "validation": settings["validation"],
        "seed": settings["seed"],
        "rows": len(labels),
        "target": dataset.target.name,
        "classes": dataset.classes,
        "features": {
            name: list(column.dropna().unique()) if column.dtype != float else "numeric"
            for name, column in dataset.features.items()
        }
        | dict.fromkeys(habits.get("date_columns", []), "date")
        | dict.fromkeys(habits.get("time_columns", []), "time"),
        "empty_features": [name for name, column in dataset.features.items() if not column.count()],
        "habits": {key: habits[key] for key in ("decimal", "dates") if key in habits},
        "needs_weka": in_weka or any(isinstance(m, WekaModel) for m in fitted.values()),
        "weka_jar": settings["weka_jar"],
        "versions": versions.packages(),
    }
    return model


def save_model(model: Any, path: store.StrPath, card_path: store.StrPath) -> None:
    with store.atomic(path) as scratch:
        scratch.write_bytes(pickle.dumps(model, protocol=5))
    store.write_json(card_path, model.quintet_card_)
