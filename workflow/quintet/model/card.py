"""A model's card: what it is, how good it is, and what it reads."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from quintet import store, versions
from quintet.data.columns.record import Columns
from quintet.data.dataset import Dataset
from quintet.ensemble.diagnosis import Diagnosis
from quintet.model.classifier import EnsembleClassifier
from quintet.model.compiling.served import Served
from quintet.model.copies import holds_rows
from quintet.model.reference import learn_reference, probability_bins
from quintet.model.sketch import sketch
from quintet.model.weka import WekaModel
from quintet.settings import Settings


class Described(NamedTuple):
    """A model's parts. `names` are the learners', by position."""

    columns: Columns
    classifier: EnsembleClassifier
    served: Served
    names: Sequence[str]


def without_nan(scores: Mapping[str, Any]) -> dict[str, Any]:
    """As a card holds them."""
    return {key: None if pd.isna(value) else value for key, value in scores.items()}


def held_out_answers(found: Diagnosis) -> dict[str, Any]:
    """How the answers are spread. `percentiles` are of the positive class's probability."""
    (labels, given), positive = found.prediction, found.positive
    answers = np.bincount(labels, minlength=len(found.classes)).tolist()
    percentiles = []
    if positive is not None:
        spread: dict[str, Any] = {"method": "inverted_cdf", "weights": found.weights}
        percentiles = np.quantile(given[:, positive], np.linspace(0, 1, 201), **spread).tolist()
    return {
        "answers": dict(zip(found.classes, answers, strict=True)),
        "probabilities": probability_bins(given, positive).tolist(),
        "percentiles": [float(f"{value:.6g}") for value in percentiles],
    }


def card(
    model: Described,
    dataset: Dataset,
    about: Mapping[str, Any],
    found: Mapping[str, Any],
    settings: Settings,
) -> dict[str, Any]:
    """Plain data. `classes` are spelt as in the file, in the order of the model's `classes_`.

    `about` has what reading the table found, and `found` how the ensemble was chosen and how it
    did on held-out rows.
    """
    columns, classifier, served, names = model
    ensemble, members = classifier.ensemble, classifier.members.values()
    in_weka = any(isinstance(member.model, WekaModel) for member in members)
    return {
        "format": store.FORMAT,
        **found,
        "metric": settings.metric,
        "validation": settings.validation,
        "group": None if dataset.group is None else dataset.group.name,
        "time": None if dataset.time is None else dataset.time.name,
        "weight": None if dataset.weight is None else dataset.weight.name,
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
        "reference": learn_reference(columns, dataset, (served.runtime or classifier).answer),
        "latency": served.latency._asdict(),
        "onnx": served.record,
        "needs_weka": in_weka or ensemble.combiner in settings.weka_meta_learners,
        "weka_jar": settings.weka_jar,
        "versions": versions.packages(),
    }
