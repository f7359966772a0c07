"""How a model that was tested on random folds does on the latest rows, having seen only earlier."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from quintet.automl.record import RaceRecord
from quintet.automl.schedule import LATEST
from quintet.ensemble.combination import Decision, Ensemble, decide
from quintet.ensemble.estimate import in_blocks, scores
from quintet.ensemble.evidence import Evidence
from quintet.ensemble.labelled_predictions import LabelledPredictions
from quintet.ensemble.metrics import Metric
from quintet.model.card import Estimate, LatestRows

_LEAST_FALL = 0.02


@dataclass(frozen=True)
class LatestRowsTrial:
    """`column` orders the rows."""

    column: str
    found: LabelledPredictions

    def record(
        self,
        decision: Decision,
        metrics: Mapping[str, Metric],
        random_folds: Mapping[str, Estimate],
    ) -> LatestRows:
        """`worse` lists the scores whose whole interval is worse than that of random folds."""
        found = replace(
            self.found, prediction=decide(self.found.prediction.probabilities, decision)
        )
        estimates, worse = {}, []
        for name, metric in metrics.items():
            usual, own = random_folds[name], Estimate(**scores(in_blocks(found, metric)))
            best, worst = ("high", "low")[:: metric.sign]
            apart = metric.sign * (getattr(usual, worst) - getattr(own, best)) > 0
            if apart and abs(usual.value - own.value) >= _LEAST_FALL:
                worse.append(name)
            estimates[name] = own
        return LatestRows(
            column=self.column, rows=len(found.truth), estimate=estimates, worse=worse
        )


def tried_on_latest(
    race: RaceRecord,
    given: Mapping[str, np.ndarray],
    ensemble: Ensemble,
    column: str,
    positive: int | None,
) -> LatestRowsTrial | None:
    """`given` has the members' probabilities, unless there are no such rows or time ran out."""
    names, rows = race.active_learners, race.schedule.rows
    if not given:
        return None
    tested = race.schedule.rows_of(LATEST)[1]
    truth, weights = rows.label[tested], rows.weights_of(tested)
    unused = np.zeros((len(names), len(truth)), int)  # a weighted vote asks for no labels
    evidence = Evidence(unused, truth, len(rows.classes), lambda i: given[names[i]])
    found = LabelledPredictions(truth, ensemble.predict(evidence), rows.classes, positive, weights)
    return LatestRowsTrial(column, found)
