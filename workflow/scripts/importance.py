"""Measure how much a fitted model rests on each column."""

import time
from itertools import chain
from typing import Any

from quintet import store
from quintet.automl import stored
from quintet.automl.importance import importances
from quintet.pipeline.fit_job import budget_start, pools_of
from quintet.pipeline.job import run
from quintet.settings import Settings

LEAST_SECONDS = 1.0  # however little is left of the budget


def main(job: Any) -> None:
    vote, settings = stored.read_choice(job.input.vote).ensemble, Settings.of(job.params.settings)
    race, tested, spent = stored.read_trials(job.input.trials, chain(*pools_of(job)))
    deadline = max(budget_start(spent) + settings.time_budget, time.monotonic() + LEAST_SECONDS)
    store.write_csv(job.output[0], importances(race, vote, tested, settings, deadline))


run(main, globals())
