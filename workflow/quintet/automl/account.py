"""What a fit says of itself: its card, its leaderboard and its list of trials."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from quintet import store
from quintet.automl.fit import Fit
from quintet.automl.record import RaceRecord
from quintet.automl.scorecard import Scorecard
from quintet.data.columns.record import Columns
from quintet.data.dataset import Dataset
from quintet.ensemble.metrics import METRICS
from quintet.learners.spec import UNAVAILABLE
from quintet.model.card import Described, card
from quintet.model.serving.latency import Latency

RACE_COLUMNS = ["learner", "split", "rows", "status", "reason", "log_loss", "cpu_seconds"]
_LEADERBOARD_COLUMNS = [
    *("learner", "family", "weight", "score", "ensemble_score", "accuracy", "splits", "rows"),
    *("fit_seconds", "one_row_ms", "predict_us_per_row", "status", "reason"),
]


def _gates(fit: Fit, classes: list[str]) -> list[dict[str, Any]]:
    """`cuts` are the probabilities from which a gate answers, and `share` its rows held out."""
    return [
        {
            "weights": gate.ensemble.named_weights(fit.race.field),
            "cuts": {name: cut for name, cut in zip(classes, gate.cuts, strict=True) if cut <= 1},
            "share": share,
        }
        for gate, share in zip(fit.ensemble.gates, fit.shares, strict=False)
    ]


def fit_card(
    fit: Fit, dataset: Dataset, columns: Columns, name: str, about: Mapping[str, Any]
) -> dict[str, Any]:
    """The card of any model, and what only a race can say."""
    race, settings, calibration = fit.race, fit.settings, fit.ensemble.calibration
    advice = {
        "dataset": name,
        "selector": settings.model_selector,
        "combiner": fit.ensemble.combiner,
        "members": ";".join(fit.weights),
        "single": race.field[int(race.finalists().evidence(settings).merits.argmax())],
        "exact": fit.selection.exact,
    }
    rising = 1 if fit.scorecard.rule.positive == 1 else -1
    own = {
        "validation": "race",
        "group_guessed": dataset.group is not None and dataset.group is dataset.likely_group,
        "monotone": {name: "+" if sign == rising else "-" for name, sign in race.monotone.items()},
        "weights": fit.weights,
        "calibration": asdict(calibration) if calibration else None,
        "gates": _gates(fit, dataset.classes),
        "prefer": settings.prefer,
        "latency_ms": settings.latency_ms,
        "race": {
            "time_budget": settings.time_budget,
            "hurried": race.hurried,
            "ended_early": race.ended_early,
            "unavailable": {n: why for n, (how, why) in race.out.items() if how == UNAVAILABLE},
            "splits": race.depth,
            "held_out_rows": len(fit.scorecard.diagnosis.truth),
            "copied_rows": race.schedule.copies,
            "member_rows": {race.field[i]: rows for i, rows in fit.rows.items()},
        },
    }
    model = Described(columns, fit.classifier, fit.served, race.field)
    shared = card(model, dataset, about, advice | fit.scorecard.record(), settings)
    return dict(store.as_json(shared | own))


def _costs(race: RaceRecord, name: str) -> dict[str, Any]:
    trials, latency = race.trials[name], race.latency.get(name, Latency(np.nan, np.nan))
    return {
        "splits": len(trials),
        "rows": trials[0].rows,
        "fit_seconds": np.mean([trial.fit_seconds for trial in trials]),
        "one_row_ms": latency.one_row_ms,
        "predict_us_per_row": latency.per_row_us,
    }


def leaderboard(fit: Fit) -> pd.DataFrame:
    race, weights, rows = fit.race, fit.weights, []
    used = [race.field[i] for i in fit.ensemble.learners]
    for name, learner in race.learners.items():
        status, reason = race.out.get(name, ("member" if name in used else "finalist", ""))
        row = {"learner": name, "family": learner.family, "weight": weights.get(name, 0.0)}
        costs = _costs(race, name) if name in race.trials else {}
        rows.append(row | costs | {"status": status, "reason": reason})
    return ranked(pd.DataFrame(rows).astype({"splits": "Int64", "rows": "Int64"}), fit.scorecard)


def ranked(learners: pd.DataFrame, scorecard: Scorecard) -> pd.DataFrame:
    """With their scores: those tested on the most splits first, and of them the best."""
    scores = scorecard.learner_scores()
    table = learners.drop(columns=scores.columns[1:], errors="ignore").merge(scores, "left")
    ascending = [False, not METRICS[scorecard.metric].higher_is_better]
    table = table.sort_values(["splits", "score"], ascending=ascending, ignore_index=True)
    return table[_LEADERBOARD_COLUMNS]


def race_table(fit: Fit) -> pd.DataFrame:
    """Every fit in order. Split -1 is the final one, on all rows, and -2 tests on the latest."""
    return pd.DataFrame(fit.race.log, columns=RACE_COLUMNS)
