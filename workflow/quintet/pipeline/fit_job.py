"""What the jobs of a fit share: their learners, the clock of the budget, and a journal."""

import hashlib
import json
import os
import shutil
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil
from threadpoolctl import threadpool_limits

from quintet import store
from quintet.automl.latency_profiler import LatencyProfiler
from quintet.automl.timed_trials import Means
from quintet.data.columns.labels import original_labels
from quintet.data.columns.record import Columns
from quintet.data.dataset import Dataset
from quintet.errors import about_file
from quintet.layout import Layout
from quintet.learners.spec import Learner, placed_learners
from quintet.pipeline.job import CPU_PREFIX, HOST_VARIABLE, STARTED_VARIABLE
from quintet.pipeline.provenance import Provenance


def pools_of(job: Any) -> list[list[Learner]]:
    return list(map(placed_learners, job.params.pools, job.params.places))


def dataset_of(job: Any) -> Dataset:
    return Dataset.load(job.input.data).anonymised().grouped()


def profiler_of(job: Any, dataset: Dataset) -> LatencyProfiler:
    columns = Columns.of(dataset.features, store.read_json(job.input.about)["habits"])
    return LatencyProfiler(columns, dataset.features, original_labels(dataset.classes))


def seconds_in(log: store.StrPath) -> float:
    """Those that a job of one thread says it took."""
    lines = Path(log).read_text("utf-8", "replace").splitlines() if Path(log).is_file() else []
    return sum(float(one.removeprefix(CPU_PREFIX)) for one in lines if one.startswith(CPU_PREFIX))


def budget_start(spent: float) -> float:
    """When the budget began, by `time.monotonic`: with `quintet fit`, if that runs on this machine.

    Otherwise waiting in a queue must not count. So it is this job's age, and what earlier jobs
    have `spent`.
    """
    if os.environ.get(HOST_VARIABLE) and (started := os.environ.get(STARTED_VARIABLE)):
        return float(started)
    return time.monotonic() - max(0, time.time() - psutil.Process().create_time()) - spent


@contextmanager
def training(job: Any, rule: str, spent: float) -> Iterator[Means]:
    """The journal is the one of this recipe. It is deleted when the job has done all its work."""
    name, layout = job.wildcards.dataset, Layout(job.config["results"])
    recipe = json.dumps(Provenance(layout.results).recipe(job), sort_keys=True)
    folder, end = layout.journal(name, rule), layout.end_of_race(name)
    journal = folder / hashlib.sha256(recipe.encode()).hexdigest()[:16]
    for other in set(folder.glob("*/")) - {journal}:
        shutil.rmtree(other, ignore_errors=True)
    if racing := rule == "race":
        end.unlink(missing_ok=True)
        folder.mkdir(parents=True, exist_ok=True)
        signal.signal(signal.SIGINT, lambda *_: end.touch())
    with about_file(name), threadpool_limits(1):
        interrupted = end.exists if racing else None
        yield Means(budget_start(spent), job.threads, journal, sys.__stderr__, name, interrupted)
    if not (racing and end.exists()):
        shutil.rmtree(folder, ignore_errors=True)
