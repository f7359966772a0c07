"""Run the growth study on one data set."""

from typing import Any

from quintet import store
from quintet.data.dataset import Dataset
from quintet.learners.learner import learners_from_content
from quintet.learners.trainer import TrainingLimits
from quintet.pipeline.job import run
from quintet.study.coverage.growth import growth_study


def main(job: Any) -> None:
    dataset = Dataset.load(job.input.data).unweighted("growth")
    learners = learners_from_content(job.params.pool, job.params.places)
    limits = TrainingLimits(**job.params.limits)
    runs = growth_study(job.wildcards.dataset, dataset, learners, limits, **job.params.design)
    store.write_table(job.output[0], runs)


run(main, globals())
