"""The evaluation stage: learners and chosen ensembles, scored on the test folds.

Every table has both accuracies. Another metric adds a column of its name. Where a mean over folds
would mislead, `pooled` is the metric of all the test predictions of the row's method and repeat.
"""

from collections import defaultdict
from collections.abc import Mapping
from itertools import compress
from time import process_time
from typing import Any

import numpy as np
import pandas as pd

from quintet.ensemble.combination import ALONE, Prediction
from quintet.ensemble.combiners.fitting import fit_ensemble
from quintet.ensemble.combiners.stacking import MetaOptions
from quintet.ensemble.estimate import FoldScores, commonest_class, commonest_held_out, needs_pooling
from quintet.ensemble.evidence import METRICS as ACCURACIES
from quintet.ensemble.evidence import Evidence
from quintet.ensemble.metrics import METRICS
from quintet.ensemble.selectors.costs import ensemble_cost
from quintet.ensemble.selectors.procedure import meta_options
from quintet.settings import Settings
from quintet.study.selection.answering import EnsembleChoice, FoldAnswers, joined
from quintet.study.selection.prediction_store import PredictionStore

TIMED_COLUMNS = ["select_seconds", "combine_seconds"]  # these differ each time they are made
LEARNER_COLUMNS = [
    *("dataset", "fold", "learner", "status", "accuracy", "fit_seconds", "predict_seconds"),
    *("balanced_accuracy", "validation_score", "seconds", "family", "reason", "abstained"),
    "processor",
]
ENSEMBLE_COLUMNS = [
    *("dataset", "fold", "selector", "combiner", "members", "accuracy", "seconds", "exact"),
    *("balanced_accuracy", "cost", "score", "member_weights", *TIMED_COLUMNS),
]


def held_out_for(stored: PredictionStore, metric: str | None = None) -> FoldScores:
    return FoldScores(stored.folds, METRICS[metric or stored.metric], stored.positive)


def _pooled(held_out: FoldScores) -> dict[int, float]:
    """By fold, the score of its repeat."""
    return {
        f: value for folds in held_out.repeats for value in [held_out.over(folds)] for f in folds
    }


def _further_columns(
    held_out: Mapping[Any, FoldScores], methods: Any, folds: Any
) -> dict[str, Any]:
    """The configured metric's own columns, for rows of these methods and folds."""
    some, rows = next(iter(held_out.values())), list(zip(methods, folds, strict=True))
    columns = {}
    if not some.metric.counts_hits:
        columns[some.metric.name] = [held_out[method].scores[fold] for method, fold in rows]
    if some.pooled:
        pooled = {method: _pooled(own) for method, own in held_out.items()}
        columns["pooled"] = [pooled[method][fold] for method, fold in rows]
    return columns


def _alone(learner: int, validation: Evidence, test: Evidence) -> Prediction:
    """Under an accuracy a learner's labels stand, as in the papers."""
    if validation.scorer.counts_hits:
        return Prediction(test.labels[learner], np.empty((len(test.truth), 0)))
    return fit_ensemble(ALONE, [learner], validation, MetaOptions()).predict(test)


def _learner_scores(stored: PredictionStore) -> pd.DataFrame:
    scores, seconds, metric = [], stored.seconds("both"), METRICS[stored.metric]
    held_out: dict[str, FoldScores] = defaultdict(lambda: held_out_for(stored))
    best, further = (
        held_out_for(stored),
        needs_pooling(metric, stored.folds) or not metric.counts_hits,
    )
    for fold in stored.evaluated:
        test, validation = stored.test(fold), stored.validation(fold)
        columns = {name: test.score(test.labels, name) for name in ACCURACIES}
        columns |= {"validation_score": validation.merits, "seconds": seconds}
        columns["cost"] = stored.seconds(stored.cost_time)
        scores.append(pd.DataFrame({"fold": fold, "learner": stored.learners, **columns}))
        if further:
            for i, name in enumerate(stored.learners):
                held_out[name].add(fold, _alone(i, validation, test))
            best.add(fold, _alone(int(validation.merits.argmax()), validation, test))
    table = pd.concat(scores)
    if further:
        table = table.assign(**_further_columns(held_out, table["learner"], table["fold"]))
    return table.assign(pooled_best=table["fold"].map(_pooled(best))) if best.pooled else table


def evaluate_learners(stored: PredictionStore) -> pd.DataFrame:
    """A row per fold and learner. One that was left out has its status and reason on every fold.

    `pooled_best` is `pooled` for taking, in each fold, the learner that is best on validation.
    """
    scores, fits = _learner_scores(stored), stored.fits
    table = fits[fits["fold"].isin(stored.evaluated)].merge(scores, "left", ["fold", "learner"])
    out = table["learner"].isin(stored.failures.index)
    for column in ("status", "reason"):
        table.loc[out, column] = table.loc[out, "learner"].map(stored.failures[column])
    table.loc[out, ["fit_seconds", "predict_seconds"]] = np.nan
    table = table.assign(dataset=stored.name).sort_values("fold", kind="stable")
    return table[list(dict.fromkeys([*LEARNER_COLUMNS, *scores]))].reset_index(drop=True)


def evaluate_ensembles(
    stored: PredictionStore, selections: pd.DataFrame, settings: Settings
) -> pd.DataFrame:
    """A row per fold, selector and combiner. `seconds` is the slowest member's fit and predict.

    A learner that was selected and then got no weight is no member, and costs nothing.
    """
    seconds, records = stored.seconds("both"), []
    held_out: dict[tuple[str, str], FoldScores] = defaultdict(lambda: held_out_for(stored))
    for fold, chosen in selections[selections["rank"] == 1].groupby("fold"):
        answers = FoldAnswers(stored.validation(fold), stored.test(fold), meta_options(settings))
        alike = defaultdict(list)  # selectors often agree, so each ensemble is fitted once
        for place, row in chosen.to_dict("index").items():
            alike[EnsembleChoice.of(row)].append(row | {"place": place})
        for choice, rows in alike.items():
            members, began = answers.positions(choice), process_time()
            prediction, shares = answers(choice)
            if 0 in shares and settings.drop_unweighted:
                members, shares = list(compress(members, shares)), list(filter(None, shares))
            found: dict[str, Any] = {
                "members": ";".join(stored.learners[i] for i in members),
                "member_weights": joined(shares),
                "combine_seconds": process_time() - began,
            }
            found |= {name: answers.test.score(prediction.labels, name) for name in ACCURACIES}
            costs, found["seconds"] = stored.costs_under(choice.combiner), seconds[members].max()
            found["cost"] = ensemble_cost(costs, members, settings.cost_members)
            for row in rows:
                held_out[row["selector"], choice.combiner].add(fold, prediction)
                records.append(row | found)
    table = pd.DataFrame(records).sort_values(["fold", "place"], ignore_index=True)
    methods = zip(table["selector"], table["combiner"], strict=True)
    further = _further_columns(held_out, methods, table["fold"])
    return table.assign(dataset=stored.name)[ENSEMBLE_COLUMNS].assign(**further)


def evaluate_commonest(stored: PredictionStore) -> pd.DataFrame:
    """One row: the accuracy, and the metric's `value`, of always answering the commonest class."""
    accuracy, value = (
        commonest_held_out(held_out_for(stored, metric), stored.evaluated).value
        for metric in ("accuracy", stored.metric)
    )
    label = stored.folds.classes[commonest_class(stored.folds)]
    row = {"dataset": stored.name, "commonest_class": label, "accuracy": accuracy, "value": value}
    return pd.DataFrame([row])
