"""Train a batch of the checkerboard study's classifiers."""

from typing import Any

from quintet import store
from quintet.data.dataset import Dataset
from quintet.learners.learner import learners_from_content
from quintet.learners.trainer import TrainingLimits
from quintet.pipeline.job import run
from quintet.study.coverage.checkerboard import train_classifiers


def main(job: Any) -> None:
    first, last = map(int, job.wildcards.batch.split("-"))
    dataset = Dataset.load(job.input.data).unweighted("checkerboard")
    learners = learners_from_content(job.params.pool, job.params.places)
    table = train_classifiers(
        dataset, learners, range(first, last + 1), TrainingLimits(**job.params.limits)
    )
    store.write_table(job.output[0], table, classes=dataset.classes)


run(main, globals())
