"""What a fit says of itself: its card, its leaderboard and its list of trials."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from quintet import store
from quintet.automl.fit import Fit
from quintet.data.columns.record import Columns
from quintet.data.dataset import Dataset
from quintet.ensemble.combination import Prediction, decide
from quintet.ensemble.metrics import METRICS
from quintet.model.card import Described, card
from quintet.model.serving.latency import Latency

RACE_COLUMNS = ["learner", "split", "rows", "status", "reason", "log_loss", "cpu_seconds"]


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
    evidence, race, metric = fit.evidence, fit.race, fit.settings.metric
    estimates = {one: fit.assessment.scores(one) for one in ("accuracy", "log_loss", metric)}
    advice = {
        "dataset": name,
        "selector": fit.settings.model_selector,
        "combiner": fit.ensemble.combiner,
        "members": ";".join(fit.weights),
        "accuracy": estimates["accuracy"]["value"],
        "single": race.field[int(evidence.merits.argmax())],
        **fit.assessment.findings(metric),
        "exact": fit.selection.exact,
    }
    calibration = fit.ensemble.calibration
    own = {
        "latest": fit.latest and fit.latest.record(estimates),
        "validation": "race",
        "group_guessed": dataset.group is not None and dataset.group is dataset.likely_group,
        "weights": fit.weights,
        "calibration": asdict(calibration) if calibration else None,
        "gates": _gates(fit, dataset.classes),
        "prefer": fit.settings.prefer,
        "latency_ms": fit.settings.latency_ms,
        "race": {
            "time_budget": fit.settings.time_budget,
            "hurried": race.hurried,
            "ended_early": race.ended_early,
            "splits": race.depth,
            "held_out_rows": len(evidence.truth),
            "copied_rows": race.schedule.copies,
            "member_rows": {race.field[i]: rows for i, rows in fit.rows.items()},
        },
    }
    model = Described(columns, fit.classifier, fit.served, race.field)
    shared = card(model, dataset, about, advice, estimates, fit.settings)
    return dict(store.as_json(shared | own))


def _scores(fit: Fit, name: str) -> dict[str, Any]:
    """On the splits that the learner ran, with the ensemble's score on the same rows."""
    given, evidence = fit.race.held_out(name), fit.evidence
    rows, first = slice(len(given)), fit.race.trials[name][0]
    truth, threshold = evidence.truth[rows], None
    if evidence.wants_threshold(soft=True):
        threshold = evidence.part(rows).threshold(given)
    latency = fit.race.latency.get(name, Latency(np.nan, np.nan))
    together = Prediction(*(part[rows] for part in fit.prediction))
    return {
        "score": evidence.scorer(truth, decide(given, threshold), evidence.positive),
        "ensemble_score": evidence.scorer(truth, together, evidence.positive),
        "accuracy": METRICS["accuracy"](truth, decide(given)),
        "splits": len(fit.race.trials[name]),
        "rows": first.rows,
        "fit_seconds": np.mean([trial.fit_seconds for trial in fit.race.trials[name]]),
        "one_row_ms": latency.one_row_ms,
        "predict_us_per_row": latency.per_row_us,
    }


def leaderboard(fit: Fit) -> pd.DataFrame:
    """Members, then the other finalists, then those that left the race, the latest first."""
    race, weights, rows = fit.race, fit.weights, []
    used = [race.field[i] for i in fit.ensemble.learners]
    for name, learner in race.learners.items():
        status, reason = race.out.get(name, ("member" if name in used else "finalist", ""))
        row = {"learner": name, "family": learner.family, "weight": weights.get(name, 0.0)}
        scores = _scores(fit, name) if name in race.trials else {}
        rows.append(row | scores | {"status": status, "reason": reason})
    table = pd.DataFrame(rows).astype({"splits": "Int64", "rows": "Int64"})
    table = table[[*table.columns.drop(["status", "reason"]), "status", "reason"]]
    ascending = [False, False, False, not fit.evidence.scorer.higher_is_better]
    order = ["weight", "splits", "rows", "score"]
    return table.sort_values(order, ascending=ascending, ignore_index=True)


def race_table(fit: Fit) -> pd.DataFrame:
    """Every fit in order. Split -1 is the final one, on all rows, and -2 tests on the latest."""
    return pd.DataFrame(fit.race.log, columns=RACE_COLUMNS)
