"""The evaluation stage: learners and chosen ensembles, scored on the test folds."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from quintet.analysis.stored import Stored
from quintet.combiners.registry import COMBINERS
from quintet.evidence import METRICS, score
from quintet.selection.costs import ensemble_cost
from quintet.selection.procedure import meta_options

LEARNER_COLUMNS = [
    *("dataset", "fold", "learner", "status", "accuracy", "fit_seconds", "predict_seconds"),
    *("balanced_accuracy", "validation_score", "seconds", "family", "reason", "abstained"),
    "processor",
]
ENSEMBLE_COLUMNS = [
    *("dataset", "fold", "selector", "combiner", "members", "accuracy", "seconds", "exact"),
    *("balanced_accuracy", "cost", "score"),
]


def evaluate_learners(stored: Stored) -> pd.DataFrame:
    """A row per fold and learner. One that was left out has its status and reason on every fold."""
    scores, seconds = [], stored.seconds("both")
    for fold in range(stored.folds.count):
        test, validation = stored.test(fold), stored.validation(fold)
        columns = {metric: score(test.labels, test.truth, metric) for metric in METRICS}
        columns |= {"validation_score": validation.hits / validation.total, "seconds": seconds}
        scores.append(pd.DataFrame({"fold": fold, "learner": stored.learners, **columns}))
    table = stored.fits.merge(pd.concat(scores), "left", ["fold", "learner"])
    out = table["learner"].isin(stored.failures.index)
    for column in ("status", "reason"):
        table.loc[out, column] = table.loc[out, "learner"].map(stored.failures[column])
    table.loc[out, ["fit_seconds", "predict_seconds"]] = np.nan
    table = table.assign(dataset=stored.name).sort_values("fold", kind="stable")
    return table[LEARNER_COLUMNS].reset_index(drop=True)


def evaluate_ensembles(
    stored: Stored, selections: pd.DataFrame, settings: Mapping[str, Any]
) -> pd.DataFrame:
    """A row per fold, selector and combiner. `seconds` is the slowest member's fit and predict."""
    meta, seconds = meta_options(settings), stored.seconds("both")
    position = {name: i for i, name in enumerate(stored.learners)}
    records = []
    for fold, chosen in selections[selections["rank"] == 1].groupby("fold"):
        test, validation = stored.test(fold), stored.validation(fold)
        scores: dict[tuple[str, str], dict[str, float]] = {}  # selectors often agree
        for row in chosen.to_dict("records"):
            members = [position[name] for name in row["members"].split(";")]
            key = row["members"], row["combiner"]
            if key not in scores:
                predicted = COMBINERS[row["combiner"]].predict(members, validation, test, meta)
                scores[key] = {
                    metric: float(score(predicted, test.truth, metric)) for metric in METRICS
                }
            cost = ensemble_cost(stored.costs, members, settings["cost_members"])
            records.append(row | scores[key] | {"seconds": seconds[members].max(), "cost": cost})
    return pd.DataFrame(records).assign(dataset=stored.name)[ENSEMBLE_COLUMNS]
