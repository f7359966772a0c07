"""The files that a fit's steps leave for each other, and for an audit."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from quintet import csv_io, disk, store
from quintet.automl.finalists import Finalists
from quintet.automl.record import RaceRecord
from quintet.data.splits.roles import Splits
from quintet.ensemble.combination import (
    Calibration,
    Ensemble,
    ErrorCosts,
    Gate,
    Prediction,
    Threshold,
    decide,
)
from quintet.ensemble.procedure import SelectionResult
from quintet.ensemble.selectors.choice import Selection
from quintet.errors import QuintetError, brief
from quintet.learners.learner import Learner
from quintet.learners.outcome import FitOutcome
from quintet.learners.predictions import ENSEMBLE, PredictionFile, prediction_writer
from quintet.learners.user_code import make_importable
from quintet.model.serving.latency import Latency

_LATENCY = ["one_row_ms", "predict_us_per_row"]


def write_predictions(path: disk.StrPath, race: RaceRecord, vote: Prediction | None = None) -> None:
    """Each learner's, for the splits that it ran."""
    splits, start = race.splits, 0
    given = {name: decide(race.held_out(name)) for name in race.tried}
    given |= {ENSEMBLE: vote} if vote else {}
    with prediction_writer(path, list(given), splits.classes) as write:
        for split, test in enumerate(map(splits.test, range(splits.count))):
            own, start = slice(start, start + len(test)), start + len(test)
            outcomes = {
                name: [FitOutcome(labels[own], probabilities[own].astype(np.float32), 0, 0, 0)]
                for name, (labels, probabilities) in given.items()
                if len(labels) >= start
            }
            write(split, test, outcomes)


def write_standings(path: disk.StrPath, race: RaceRecord) -> None:
    """In the order of entry. Latency is measured by now only where speed counts."""
    rows = [
        (name, *race.out.get(name, ("finalist", "")), *race.latency.get(name, (np.nan, np.nan)))
        for name in race.learners
    ]
    csv_io.write_csv(path, pd.DataFrame(rows, columns=["learner", "status", "reason", *_LATENCY]))


def read_finalists(
    folds: disk.StrPath, predictions: disk.StrPath, standings: disk.StrPath
) -> Finalists:
    """A leaderboard serves as `standings` too."""
    splits, file = Splits.load(folds), PredictionFile(predictions)
    table = csv_io.read_csv(standings).set_index("learner")
    table = table[table["status"].isin(["member", "finalist"])]
    names = [name for name in file.learners if name in table.index]
    latency = {name: Latency(*table.loc[name, _LATENCY]) for name in names}
    return Finalists(splits, {name: file.all_probabilities(name) for name in names}, latency)


def write_trials(path: disk.StrPath, race: RaceRecord, spent: float) -> None:
    """With the seconds of the budget `spent` so far."""
    store.write_pickle(path, race, spent)


def read_trials(path: disk.StrPath, learners: Iterable[Learner]) -> tuple[RaceRecord, float]:
    """`learners` say where the user's own modules lie now."""
    by_name = {learner.name: learner for learner in learners}
    for learner in by_name.values():
        make_importable(learner.folder)
    try:
        race, *_, spent = store.read_pickle(path)
    except Exception as error:  # unpickling can raise anything
        raise QuintetError(
            f"{path}: cannot be loaded ({brief(error)}), as may happen after an upgrade. Delete "
            "it, and the learners race again."
        ) from error
    race.learners = {name: by_name[name] for name in race.learners}
    return race, spent


def write_choice(path: disk.StrPath, made: SelectionResult, names: Sequence[str]) -> None:
    """Members are positions among the `finalists`. `weights` repeats them by name, for a reader."""
    content = {"weights": made.ensemble.named_weights(names), "finalists": list(names)}
    parts = {"selection": asdict(made.selection), "ensemble": asdict(made.ensemble)}
    store.write_json(path, content | parts)


def _tuples(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: tuple(value) if isinstance(value, list) else value for key, value in fields.items()
    }


def _vote(fields: Mapping[str, Any]) -> Ensemble:
    cut, costs, calibration = fields["threshold"], fields.get("error_costs"), fields["calibration"]
    parts = {
        "threshold": cut and Threshold(**cut),
        "error_costs": costs and ErrorCosts(tuple(costs["costs"])),
        "calibration": calibration and Calibration(**_tuples(calibration)),
        "gates": [Gate(_vote(gate["ensemble"]), tuple(gate["cuts"])) for gate in fields["gates"]],
    }
    return Ensemble(**_tuples({**fields, **parts}))


def read_choice(path: disk.StrPath) -> SelectionResult:
    content = store.read_json(path)
    return SelectionResult(Selection(**_tuples(content["selection"])), _vote(content["ensemble"]))
