"""How a model that was tested on random folds does on the latest rows, having seen only earlier."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from quintet.automl.record import RaceRecord
from quintet.automl.schedule import LATEST
from quintet.ensemble.combination import Ensemble
from quintet.ensemble.diagnosis import Diagnosis
from quintet.ensemble.estimate import score_of_one_model
from quintet.ensemble.evidence import Evidence
from quintet.ensemble.metrics import METRICS
from quintet.model.card import without_nan

_LEAST_FALL = 0.02


@dataclass(frozen=True)
class Latest:
    """`column` orders the rows."""

    column: str
    found: Diagnosis

    def record(self, random_folds: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
        """`worse` lists the scores whose whole interval is worse than that of random folds."""
        estimates, worse = {}, []
        for name, usual in random_folds.items():
            metric, found = METRICS[name], self.found
            own = estimates[name] = score_of_one_model(
                metric, found.truth, found.prediction, found.classes, found.positive
            )
            best, worst = ("high", "low")[:: metric.sign]
            apart = metric.sign * (np.array(usual[worst], float) - own[best]) > 0
            if apart and abs(usual["value"] - own["value"]) >= _LEAST_FALL:
                worse.append(name)
        plain = {name: without_nan(own) for name, own in estimates.items()}
        return {"column": self.column, "rows": len(found.truth), "estimate": plain, "worse": worse}


def tried_on_latest(
    race: RaceRecord,
    given: Mapping[str, np.ndarray],
    ensemble: Ensemble,
    column: str,
    positive: int | None,
) -> Latest | None:
    """`given` has the members' probabilities, unless there are no such rows or time ran out."""
    names, rows = race.field, race.schedule.rows
    if not given:
        return None
    truth = rows.label[race.schedule.rows_of(LATEST)[1]]
    unused = np.zeros((len(names), len(truth)), int)  # a weighted vote asks for no labels
    evidence = Evidence(unused, truth, len(rows.classes), lambda i: given[names[i]])
    return Latest(column, Diagnosis(truth, ensemble.predict(evidence), rows.classes, positive))
