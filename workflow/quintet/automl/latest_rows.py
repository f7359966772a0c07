"""Test a model that was chosen on random folds on the latest rows, trained on earlier ones."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from quintet.automl.record import RaceRecord
from quintet.automl.schedule import LATEST
from quintet.ensemble.combination import Decision, Ensemble, decide
from quintet.ensemble.evidence import Evidence
from quintet.ensemble.labelled_predictions import LabelledPredictions
from quintet.ensemble.metrics import Metric
from quintet.model.card import Estimate, LatestRows
from quintet.model.estimates import estimate_in_blocks, has_fallen


@dataclass(frozen=True)
class LatestRowsTrial:
    """The predictions for the rows that come last when ordered by `column`."""

    column: str
    found: LabelledPredictions

    def record(
        self,
        decision: Decision,
        metrics: Mapping[str, Metric],
        random_folds: Mapping[str, Estimate],
    ) -> LatestRows:
        """Score the latest rows. A metric is `worse` if it is clearly below the folds'."""
        predictions = replace(
            self.found, prediction=decide(self.found.prediction.probabilities, decision)
        )
        estimates = {name: estimate_in_blocks(predictions, m) for name, m in metrics.items()}
        worse = [
            n
            for n, m in metrics.items()
            if has_fallen(random_folds[n], estimates[n], m, refitted=True)
        ]
        return LatestRows(
            column=self.column, rows=len(predictions.truth), estimate=estimates, worse=worse
        )


def latest_rows_trial(
    race: RaceRecord,
    probabilities: Mapping[str, np.ndarray],
    ensemble: Ensemble,
    column: str,
    positive: int | None,
) -> LatestRowsTrial | None:
    """Combine the members' probabilities for the latest rows, if each member has any."""
    names, rows = race.active_learners, race.schedule.rows
    if any(names[i] not in probabilities for i in ensemble.learners):
        return None
    test = race.schedule.rows_of(LATEST)[1]
    truth, weights = rows.label[test], rows.weights_of(test)
    unused = np.zeros((len(names), len(truth)), int)  # a weighted vote asks for no labels
    evidence = Evidence(unused, truth, len(rows.classes), lambda i: probabilities[names[i]])
    labelled = LabelledPredictions(
        truth, ensemble.predict(evidence), rows.classes, positive, weights, rows.units(test)
    )
    return LatestRowsTrial(column, labelled)
