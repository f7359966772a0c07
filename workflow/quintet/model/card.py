"""A model's card: what it is, how good it is, and what it reads."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from quintet import store, versions
from quintet.data.columns.record import Columns
from quintet.data.dataset import Dataset
from quintet.model.classifier import EnsembleClassifier
from quintet.model.copies import holds_rows
from quintet.model.sketch import sketch
from quintet.model.weka import WekaModel
from quintet.settings import Settings


def _estimates(advice: Mapping[str, Any]) -> dict[str, Any]:
    if "value" not in advice:
        return {}
    ends = ("low", "high")
    accuracy = {"value": advice["plain_accuracy"], "commonest": advice["commonest_accuracy"]}
    accuracy |= {end: advice[f"plain_accuracy_{end}"] for end in ends}
    own = {"value": advice["value"], "commonest": advice["commonest_value"]}
    return {"accuracy": accuracy, advice["metric"]: own | {end: advice[end] for end in ends}}


def card(
    dataset: Dataset,
    columns: Columns,
    classifier: EnsembleClassifier,
    recommendation: Mapping[str, Any],
    settings: Settings,
    names: Sequence[str],
    about: Mapping[str, Any],
) -> dict[str, Any]:
    """Plain data. `classes` are spelt as in the file, in the order of the model's `classes_`.

    `names` are the learners', by position, and `about` has what reading the table found.
    """
    advice = {key: None if pd.isna(value) else value for key, value in recommendation.items()}
    ensemble, members = classifier.ensemble, classifier.members.values()
    in_weka = any(isinstance(member.model, WekaModel) for member in members)
    return {
        "format": store.FORMAT,
        **advice,
        "metric": settings.metric,
        "estimate": _estimates(advice),
        "threshold": ensemble.threshold.cut if ensemble.threshold else None,
        "validation": settings.validation,
        "group": None if dataset.group is None else dataset.group.name,
        "time": None if dataset.time is None else dataset.time.name,
        "seed": settings.seed,
        "rows": len(dataset.target),
        "target": dataset.target.name,
        "classes": [dataset.classes[code] for code in classifier.labels.argsort()],
        "columns": list(columns.features),
        "features": columns.features,
        "identifiers": about.get("identifiers", []),
        "giveaways": list(about.get("giveaways", [])),
        "copies_rows": [names[i] for i, one in classifier.members.items() if holds_rows(one.model)],
        "empty_features": columns.empty,
        "complete_features": columns.complete,
        "habits": columns.conventions,
        "profile": columns.profile,
        "sketch": sketch(dataset.features),
        "needs_weka": in_weka or ensemble.combiner in settings.weka_meta_learners,
        "weka_jar": settings.weka_jar,
        "versions": versions.packages(),
    }
