"""The training stage: one pool on a batch of folds."""

import platform
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from quintet import store
from quintet.data.dataset import Dataset
from quintet.data.splits.folds import Folds
from quintet.data.splits.roles import Split, Splits, load_inner
from quintet.data.splits.splitting import inner_splits
from quintet.learners.outcome import Outcome
from quintet.learners.predictions import prediction_writer
from quintet.learners.spec import Learner, LearnerFailure
from quintet.learners.trainer import Limits, Trainer

_TIMES = ("fit_seconds", "predict_seconds", "spent_seconds")


def processor() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return model[1] if model else platform.processor() or platform.machine()


def splits(
    folds: Splits | Folds, fold: int, part: str, inner_folds: int | store.StrPath, seed: int
) -> Iterator[Split]:
    """Rows to fit on and rows to predict. `inner_folds` is their file, or a number to deal."""
    outer = Splits.of(folds)
    if part != "nested":
        train = outer.train(fold)
        yield train, outer.test(fold) if part == "test" else np.sort(train)
        return
    if isinstance(inner_folds, int):
        inner = inner_splits("the data", outer, fold, inner_folds, seed)
    else:
        inner = replace(outer, roles=load_inner(inner_folds, fold))
    yield from ((inner.train(number), inner.test(number)) for number in range(inner.count))


def train(
    dataset: Dataset,
    folds: Splits | Folds,
    learners: list[Learner],
    part: str,
    batch: Sequence[int],
    inner_folds: int | store.StrPath,
    limits: Limits,
    path: store.StrPath,
) -> pd.DataFrame:
    """Write predictions to `path`, and return a record per fold and learner.

    `part` is "test", "nested" or "resubstitution". A learner that fails once is out of this
    data set's pool, so it is not tried again.
    """
    folds, records, machine = Splits.of(folds), [], processor()
    names = [learner.name for learner in learners]
    with (
        Trainer(dataset, folds.label, limits) as trainer,
        prediction_writer(path, names, folds.classes) as write,
    ):
        failures = trainer.warm_up_all(learners, folds.train(batch[0]))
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
                times = {
                    t: np.nan if failed else sum(getattr(fit, t) for fit in done) for t in _TIMES
                }
                weighing = sum(fit.answering_seconds(probabilities=True) for fit in done)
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
                        "probability_seconds": np.nan if failed else weighing,
                    }
                )
            print(f"fold {fold}: {len(names) - len(failures)} of {len(names)} learners ran")
    for name, why in failures.items():
        print(f"{name}: {why.status}: {why.reason}")
    return pd.DataFrame(records)
