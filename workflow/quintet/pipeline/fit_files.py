"""The workflow's side of a fit: its clock, its journal, and the files that it leaves."""

import hashlib
import json
import os
import shutil
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from quintet import store
from quintet.automl import account
from quintet.automl.fit import Fit
from quintet.data.dataset import Dataset
from quintet.data.splits.roles import roles_of
from quintet.learners.outcome import Outcome
from quintet.learners.predictions import ENSEMBLE, prediction_writer
from quintet.pipeline.job import CPU_PREFIX, HOST_VARIABLE, STARTED_VARIABLE

_IMPORTANCE_GRACE = 1.0  # seconds beyond the budget


def budget_start(reading_log: store.StrPath) -> float:
    """When the budget began, by `time.monotonic`: with `quintet fit`, if that runs on this machine.

    Otherwise waiting in a queue must not count, so it is this job's age plus the time of reading.
    """
    if os.environ.get(HOST_VARIABLE) and (started := os.environ.get(STARTED_VARIABLE)):
        return float(started)
    log = Path(reading_log)
    lines = log.read_text("utf-8", "replace").splitlines() if log.is_file() else []
    reading = sum(
        float(one.removeprefix(CPU_PREFIX)) for one in lines if one.startswith(CPU_PREFIX)
    )
    return time.monotonic() - max(0, time.time() - psutil.Process().create_time()) - reading


def journal_for(folder: Path, recipe: Mapping[str, Any]) -> Path:
    """The place in `folder` for the trials of this recipe. Those of any other are deleted."""
    own = folder / hashlib.sha256(json.dumps(recipe, sort_keys=True).encode()).hexdigest()[:16]
    for other in set(folder.glob("*")) - {own}:
        shutil.rmtree(other, ignore_errors=True)
    return own


def _write_predictions(fit: Fit, classes: list[str], path: store.StrPath) -> None:
    race, start = fit.race, 0
    given = {name: race.held_out(name) for name in race.trials}
    with prediction_writer(path, [*given, ENSEMBLE], classes) as write:
        for split, (_, test) in enumerate(race.schedule.splits[: race.depth]):
            own, start = slice(start, start + len(test)), start + len(test)
            said = {n: (p[own].argmax(axis=1), p[own]) for n, p in given.items() if len(p) >= start}
            said[ENSEMBLE] = fit.prediction.labels[own], fit.prediction.probabilities[own]
            outcomes = {
                name: [Outcome(labels, probabilities.astype(np.float32), 0, 0, 0)]
                for name, (labels, probabilities) in said.items()
            }
            write(split, test, outcomes)


def write_evidence(fit: Fit, dataset: Dataset, paths: Mapping[str, str], deadline: float) -> None:
    """`paths` are the outputs of the rule `fit_model`. The model itself is not written here."""
    schedule = fit.race.schedule
    roles = roles_of(schedule.splits[: fit.race.depth], len(dataset.target))
    replace(schedule.rows, roles=roles).save(paths["folds"])
    _write_predictions(fit, dataset.classes, paths["predictions"])
    store.write_csv(paths["leaderboard"], account.leaderboard(fit))
    store.write_csv(paths["race"], account.race_table(fit))
    importances = account.importances(fit, dataset, deadline + _IMPORTANCE_GRACE)
    store.write_csv(paths["importance"], importances)
