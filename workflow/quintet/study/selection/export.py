"""Refit the ensemble that a study recommends, as a model."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from quintet.data.columns.labels import original_labels
from quintet.data.columns.record import Columns
from quintet.data.dataset import Dataset
from quintet.data.splits.roles import in_time_order
from quintet.ensemble.combiners.fitting import fit_ensemble
from quintet.ensemble.decision_rule import DecisionRule
from quintet.ensemble.diagnosis import Diagnosis
from quintet.ensemble.selectors.procedure import meta_options
from quintet.errors import DatasetError, brief
from quintet.learners.member import Member
from quintet.learners.spec import Learner
from quintet.learners.trainer import scikit_engine
from quintet.model.card import Described, card, held_out_answers, without_nan
from quintet.model.classifier import EnsembleClassifier
from quintet.model.compiling.served import checked_rows, serve
from quintet.model.files import as_pipeline
from quintet.model.serving.runtime import Runtime
from quintet.model.weka import WekaModel
from quintet.settings import Settings
from quintet.study.selection.answering import parted
from quintet.study.selection.stored import Stored

_TIMING_SECONDS = 0.2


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


def _estimates(advice: Mapping[str, Any]) -> dict[str, Any]:
    """From a row of `recommendations.csv`. One of format 1 has none."""
    if "value" not in advice:
        return {}
    ends = ("low", "high")
    accuracy = {"value": advice["plain_accuracy"], "commonest": advice["commonest_accuracy"]}
    accuracy |= {end: advice[f"plain_accuracy_{end}"] for end in ends}
    own = {"value": advice["value"], "commonest": advice["commonest_value"]}
    return {"accuracy": accuracy, advice["metric"]: own | {end: advice[end] for end in ends}}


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
    weights = parted(recommendation.get("selected_weights", ""))
    ensemble = fit_ensemble(recommendation["combiner"], chosen, evidence, meta, weights)
    learners = {learner.name: learner for learner in pool}
    members = {i: refit(learners[names[i]], dataset, settings) for i in ensemble.members}
    columns, rows = Columns.of(dataset.features, about["habits"]), checked_rows(dataset.features)
    classifier = EnsembleClassifier(ensemble, members, original_labels(dataset.classes))
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        served = serve(columns, classifier, names, rows, rows, _TIMING_SECONDS)
    model = Described(columns, classifier, served, names)
    held_out = Diagnosis(
        evidence.truth,
        ensemble.predict(evidence),
        dataset.classes,
        stored.positive,
        evidence.sample_weight,
    )
    found = without_nan(recommendation) | {
        **DecisionRule(dataset.classes, stored.positive).record(ensemble.decision),
        "estimate": {name: without_nan(own) for name, own in _estimates(recommendation).items()},
        "held_out": held_out_answers(held_out),
    }
    its_card = card(model, dataset, about, found, settings)
    return as_pipeline(columns, classifier, its_card), served.runtime
