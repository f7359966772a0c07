"""Test a model that was chosen on random folds on the latest rows, trained on earlier ones."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from quintet.automl.record import RaceRecord
from quintet.automl.schedule import LATEST
from quintet.ensemble.combination import Decision, Ensemble, decide
from quintet.ensemble.estimate import score_in_blocks, score_summary
from quintet.ensemble.evidence import Evidence
from quintet.ensemble.labelled_predictions import LabelledPredictions
from quintet.ensemble.metrics import Metric
from quintet.model.card import Estimate, LatestRows

_MIN_SCORE_DROP = 0.02  # chosen by judgement: a smaller drop is not worth a warning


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
        """Score the latest rows. A metric is `worse` if its interval and the folds' are apart."""
        predictions = replace(
            self.found, prediction=decide(self.found.prediction.probabilities, decision)
        )
        estimates, worse = {}, []
        for name, metric in metrics.items():
            baseline = random_folds[name]
            estimate = Estimate(**score_summary(score_in_blocks(predictions, metric)))
            best, worst = ("high", "low")[:: metric.sign]
            disjoint = metric.sign * (getattr(baseline, worst) - getattr(estimate, best)) > 0
            if disjoint and abs(baseline.value - estimate.value) >= _MIN_SCORE_DROP:
                worse.append(name)
            estimates[name] = estimate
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
    """Combine the members' probabilities for the latest rows, if there were such rows and time."""
    names, rows = race.active_learners, race.schedule.rows
    if not probabilities:
        return None
    test = race.schedule.rows_of(LATEST)[1]
    truth, weights = rows.label[test], rows.weights_of(test)
    unused = np.zeros((len(names), len(truth)), int)  # a weighted vote asks for no labels
    evidence = Evidence(unused, truth, len(rows.classes), lambda i: probabilities[names[i]])
    labelled = LabelledPredictions(
        truth, ensemble.predict(evidence), rows.classes, positive, weights
    )
    return LatestRowsTrial(column, labelled)
