"""Measure how much each column moves a fitted model's answers, and which way."""

import time
from typing import Any

from quintet import csv_io, store
from quintet.layout import Layout
from quintet.learners.user_code import make_importable
from quintet.model.influence import influence
from quintet.model.model import Model
from quintet.pipeline.fit_job import budget_start, entrants_of
from quintet.pipeline.job import run

LEAST_SECONDS = 1.0  # however little is left of the budget


def main(job: Any) -> None:
    store.read_json(job.input.vote)  # stops if the fit was skipped, and left no model
    spent = csv_io.read_csv(job.input.race)["cpu_seconds"].sum()
    for learner in entrants_of(job):
        make_importable(learner.folder)
    model = Model.load(Layout(job.config["results"]).model(job.wildcards.dataset))
    left = budget_start(spent) + job.params.time_budget - time.monotonic()
    importance, effects = influence(model, max(left, LEAST_SECONDS))
    csv_io.write_csvs(dict(job.output.items()), {"importance": importance, "effects": effects})


run(main, globals())
