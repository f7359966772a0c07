"""What the jobs of a fit share: their learners, the clock of the budget, and a journal."""

import hashlib
import json
import os
import shutil
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil
from threadpoolctl import threadpool_limits

from quintet import disk
from quintet.automl.entrants import Entrants
from quintet.automl.latency_profiler import LatencyProfiler
from quintet.automl.timed_trials import FitResources
from quintet.data.columns.labels import original_labels
from quintet.data.dataset import Dataset
from quintet.errors import about_file
from quintet.layout import Layout
from quintet.learners.learner import placed_learners
from quintet.pipeline.job import CPU_PREFIX, HOST_VARIABLE, STARTED_VARIABLE
from quintet.pipeline.provenance import Provenance, digest


def entrants_of(job: Any) -> Entrants:
    return Entrants.of(*map(placed_learners, job.params.pools, job.params.places))


def dataset_of(job: Any) -> Dataset:
    return Dataset.load(job.input.data).anonymised().grouped()


def profiler_of(dataset: Dataset) -> LatencyProfiler:
    return LatencyProfiler(dataset, original_labels(dataset.classes))


def seconds_in(log: disk.StrPath) -> float:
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


def _journal(folder: Path, recipe: Any) -> Path:
    """The one of this recipe. Any other in the folder is deleted."""
    journal = folder / hashlib.sha256(json.dumps(recipe, sort_keys=True).encode()).hexdigest()[:16]
    for other in set(folder.glob("*/")) - {journal}:
        shutil.rmtree(other, ignore_errors=True)
    return journal


@contextmanager
def _means(job: Any, spent: float, journal: Path) -> Iterator[FitResources]:
    with about_file(name := job.wildcards.dataset), threadpool_limits(1):
        yield FitResources(budget_start(spent), job.threads, journal, sys.__stderr__, name)


@contextmanager
def racing(job: Any, spent: float) -> Iterator[FitResources]:
    """The journal is deleted when the race has done all its work."""
    layout = Layout(job.config["results"])
    end = layout.end_of_race(job.wildcards.dataset)
    journal = _journal(end.parent, Provenance(layout.results).recipe(job))
    end.unlink(missing_ok=True)
    end.parent.mkdir(parents=True, exist_ok=True)
    signal.signal(signal.SIGINT, lambda *_: end.touch())
    with _means(job, spent, journal) as means:
        yield replace(means, interrupted=end.exists)
    if not end.exists():
        shutil.rmtree(end.parent, ignore_errors=True)


def finishing(job: Any, spent: float) -> AbstractContextManager[FitResources]:
    """The journal lasts as long as the race, so another decision rule trains no member again."""
    folder = Layout(job.config["results"]).members(job.wildcards.dataset)
    return _means(job, spent, _journal(folder, [digest(job.input.trials), job.params.code]))
