"""Train one pool on a batch of folds, as a study's training stage."""

import platform
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from quintet import disk
from quintet.data.dataset import Dataset
from quintet.data.splits.roles import Split, Splits, load_inner
from quintet.data.splits.splitting import inner_splits
from quintet.learners.learner import Learner, LearnerFailure
from quintet.learners.outcome import FitOutcome
from quintet.learners.predictions import prediction_writer
from quintet.learners.reuse import EarlierFits
from quintet.learners.trainer import Trainer, TrainingLimits

_TIMES = ("fit_seconds", "predict_seconds", "spent_seconds")


@cache
def processor() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return model[1] if model else platform.processor() or platform.machine()


def splits(
    outer: Splits, fold: int, part: str, inner_folds: int | disk.StrPath, seed: int
) -> Iterator[Split]:
    """Yield the rows to fit on and to predict. `inner_folds` is a file of folds, or a count."""
    if part != "nested":
        train = outer.train(fold)
        yield train, outer.test(fold) if part == "test" else np.sort(train)
        return
    if isinstance(inner_folds, int):
        inner = inner_splits("the data", outer, fold, inner_folds, seed)
    else:
        inner = replace(outer, roles=load_inner(inner_folds, fold))
    yield from ((inner.train(number), inner.test(number)) for number in range(inner.count))


def _fit_record(
    fold: int, learner: Learner, fits: Sequence[FitOutcome], failure: LearnerFailure | None
) -> dict[str, Any]:
    probability_seconds = sum(fit.answering_seconds(probabilities=True) for fit in fits)
    return {
        "fold": fold,
        "learner": learner.name,
        "family": learner.family,
        "status": failure.status if failure else "ok",
        "reason": failure.reason if failure else "",
        **{t: np.nan if failure else sum(getattr(fit, t) for fit in fits) for t in _TIMES},
        "abstained": sum(outcome.abstained for outcome in fits),
        "processor": processor(),
        "probability_seconds": np.nan if failure else probability_seconds,
    }


def train(
    dataset: Dataset,
    folds: Splits,
    learners: list[Learner],
    part: str,
    batch: Sequence[int],
    inner_folds: int | disk.StrPath,
    limits: TrainingLimits,
    path: disk.StrPath,
    earlier: EarlierFits | None = None,
) -> pd.DataFrame:
    """Write predictions to `path`, and return a record per fold and learner.

    `part` is "test", "nested" or "resubstitution". A learner that fails once is out of this
    data set's pool, so it is not tried again.
    """
    records, failures = [], dict[str, LearnerFailure]()
    with (
        Trainer(dataset, folds.label, limits) as trainer,
        prediction_writer(path, [learner.name for learner in learners], folds.classes) as write,
    ):
        for fold in batch:
            parts = list(splits(folds, fold, part, inner_folds, limits.seed))
            earlier_fits = earlier.for_fold(fold, parts, folds.label) if earlier else {}
            reused = {name: fit for name, fit in earlier_fits.items() if name not in failures}
            new = [learner for learner in learners if learner.name not in {*reused, *failures}]
            failures |= trainer.warm_up_all(new, folds.train(fold))
            outcomes = {name: [outcome] for name, (outcome, _) in reused.items()}
            for (train_rows, test_rows), learner in product(parts, new):
                try:
                    if learner.name not in failures:
                        outcome = trainer.run(learner, train_rows, test_rows)
                        outcomes.setdefault(learner.name, []).append(outcome)
                except LearnerFailure as failure:
                    failures[learner.name] = failure
            rows = np.concatenate([test_rows for _, test_rows in parts])
            write(fold, rows, {n: fits for n, fits in outcomes.items() if n not in failures})
            records += [
                reused[learner.name][1]
                if learner.name in reused
                else _fit_record(
                    fold, learner, outcomes.get(learner.name, []), failures.get(learner.name)
                )
                for learner in learners
            ]
            ran = len(learners) - len(failures) - len(reused)
            print(f"fold {fold}: {ran} of {len(learners)} learners ran, {len(reused)} reused")
    for name, error in failures.items():
        print(f"{name}: {error.status}: {error.reason}")
    return pd.DataFrame(records)
