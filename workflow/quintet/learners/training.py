"""The training stage: one pool on a batch of folds."""

import platform
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from quintet import store
from quintet.data.dataset import Dataset
from quintet.data.folds import Folds, stratified
from quintet.learners.recording import prediction_writer
from quintet.learners.spec import Learner, LearnerFailure, Outcome
from quintet.learners.trainer import Limits, Trainer

_TIMES = ("fit_seconds", "predict_seconds", "spent_seconds")


def processor() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return model[1] if model else platform.processor() or platform.machine()


def splits(
    folds: Folds, fold: int, part: str, inner_folds: int, seed: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Rows to fit on and rows to predict. No label of the test fold is looked at."""
    train = np.flatnonzero(folds.fold != fold)
    if part == "test":
        yield train, np.flatnonzero(folds.fold == fold)
    elif part == "resubstitution":
        yield train, train
    else:
        inner = stratified(folds.label[train], inner_folds, [seed, fold])
        for held_out in np.unique(inner):
            yield train[inner != held_out], train[inner == held_out]


def train(
    dataset: Dataset,
    folds: Folds,
    learners: list[Learner],
    part: str,
    batch: Sequence[int],
    inner_folds: int,
    limits: Limits,
    path: store.StrPath,
) -> pd.DataFrame:
    """Write predictions to `path`, and return a record per fold and learner.

    `part` is "test", "nested" or "resubstitution". A learner that fails once is out of this
    data set's pool, so it is not tried again.
    """
    records, machine = [], processor()
    names = [learner.name for learner in learners]
    with (
        Trainer(dataset, folds.label, limits) as trainer,
        prediction_writer(path, names, folds.classes) as write,
    ):
        failures = trainer.warm_up_all(learners, np.flatnonzero(folds.fold != batch[0]))
        for fold in batch:
            outcomes: dict[str, list[Outcome]] = {name: [] for name in names}
            rows = []
            for fitted, predicted in splits(folds, fold, part, inner_folds, limits.seed):
                rows.append(predicted)
                for learner in learners:
                    try:
                        if learner.name not in failures:
                            outcomes[learner.name].append(trainer.run(learner, fitted, predicted))
                    except LearnerFailure as failure:
                        failures[learner.name] = failure
            write(fold, np.concatenate(rows), {n: outcomes[n] for n in names if n not in failures})
            for learner in learners:
                failed, done = failures.get(learner.name), outcomes[learner.name]
                times = {t: np.nan if failed else sum(getattr(o, t) for o in done) for t in _TIMES}
                records.append(
                    {
                        "fold": fold,
                        "learner": learner.name,
                        "family": learner.family,
                        "status": failed.status if failed else "ok",
                        "reason": failed.reason if failed else "",
                        **times,
                        "abstained": sum(outcome.abstained for outcome in done),
                        "processor": machine,
                    }
                )
            print(f"fold {fold}: {len(names) - len(failures)} of {len(names)} learners ran")
    for name, why in failures.items():
        print(f"{name}: {why.status}: {why.reason}")
    return pd.DataFrame(records)
