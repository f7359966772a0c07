"""How much worse a model does on held-out rows when one column is shuffled."""

import time

import numpy as np
import pandas as pd

from quintet.automl.record import RaceRecord
from quintet.data.positive import positive_class
from quintet.ensemble.combination import Ensemble, Prediction
from quintet.ensemble.metrics import METRICS, Metric
from quintet.model.classifier import EnsembleClassifier
from quintet.settings import Settings

_PREDICTED_ROWS = 60_000  # over all columns and shuffles
_FEWEST_ROWS, _MOST_ROWS = 200, 2000
_FEWEST_SHUFFLES, _MOST_SHUFFLES = 2, 5


def permutation_importance(
    model: EnsembleClassifier,
    features: pd.DataFrame,
    truth: np.ndarray,
    metric: Metric,
    positive: int | None,
    seed: int,
    deadline: float,
) -> pd.DataFrame:
    """A row per column, the most important first. `model` answers with class codes.

    `importance` is the mean worsening of the metric, and `spread` its standard deviation over the
    shuffles. A column that was not reached by the `deadline` has no `shuffles` and no figures.
    """
    draw, width = np.random.default_rng(seed), features.shape[1]
    count = int(np.clip(_PREDICTED_ROWS // (_FEWEST_SHUFFLES * width), _FEWEST_ROWS, _MOST_ROWS))
    rows = draw.permutation(len(truth))[:count]
    features, truth = features.iloc[rows], truth[rows]
    shuffles = int(np.clip(_PREDICTED_ROWS // (len(rows) * width), 1, _MOST_SHUFFLES))

    def merit(table: pd.DataFrame) -> float:
        return metric.sign * metric(truth, Prediction(*model.answer(table)), positive)

    whole = merit(features) if time.monotonic() < deadline else np.nan
    worsening = pd.DataFrame(np.nan, features.columns, range(shuffles))
    for shuffle in range(shuffles):
        order = draw.permutation(len(rows))
        for name, column in features.items():
            if time.monotonic() < deadline:
                shuffled = features.copy(deep=False)
                shuffled[name] = column.array[order]
                worsening.loc[name, shuffle] = whole - merit(shuffled)
    table = worsening.agg(["mean", "std", "count"], axis=1).astype({"count": int})
    table = table.set_axis(["importance", "spread", "shuffles"], axis=1).assign(rows=len(rows))
    return table.sort_values("importance", ascending=False, kind="stable").reset_index(
        names="column"
    )


def importances(
    race: RaceRecord, ensemble: Ensemble, tested: pd.DataFrame, settings: Settings, deadline: float
) -> pd.DataFrame:
    """Of the members as they were fitted in the first split, on the rows that it `tested`."""
    rows, members = race.schedule.rows, race.first_members
    model = EnsembleClassifier(
        ensemble,
        {i: members[race.field[i]] for i in ensemble.learners},
        np.arange(len(rows.classes)),
    )
    metric, positive = (
        METRICS[settings.metric],
        positive_class(settings.positive, rows.label, rows.classes),
    )
    return permutation_importance(
        model, tested, race.truths[0], metric, positive, settings.seed, deadline
    )
