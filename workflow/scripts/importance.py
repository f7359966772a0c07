"""Measure how much each column moves a fitted model's answers, and which way."""

import time
from typing import Any

from quintet import csv_io, store
from quintet.layout import Layout
from quintet.learners.user_code import make_importable
from quintet.model.influence import influence
from quintet.model.model import Model
from quintet.pipeline.fit_job import budget_start, load_entrants
from quintet.pipeline.job import run

# This much is allowed even if the budget is spent. It was chosen by judgement, as a small overrun.
MIN_SECONDS = 1.0


def main(job: Any) -> None:
    store.read_json(job.input.vote)  # stops if the fit was skipped, and left no model
    spent_seconds = csv_io.read_csv(job.input.race)["cpu_seconds"].sum()
    for learner in load_entrants(job):
        make_importable(learner.folder)
    model = Model.load(Layout(job.config["results"]).model(job.wildcards.dataset))
    seconds_left = budget_start(spent_seconds) + job.params.time_budget - time.monotonic()
    importance, effects = influence(model, max(seconds_left, MIN_SECONDS))
    csv_io.write_csvs(dict(job.output.items()), {"importance": importance, "effects": effects})


run(main, globals())
