"""Train and time one pool on a batch of folds."""

from typing import Any

from quintet import store, versions
from quintet.data.dataset import Dataset
from quintet.data.splits.roles import Splits
from quintet.learners.spec import placed_learners
from quintet.learners.trainer import Limits
from quintet.learners.training import train
from quintet.pipeline.job import run


def main(job: Any) -> None:
    fits = train(
        Dataset.load(job.input.data).anonymised(),
        Splits.load(job.input.folds),
        placed_learners(job.params.pool, job.params.places),
        job.wildcards.part,
        job.params.folds,
        job.input.inner or 0,
        Limits(**job.params.limits),
        job.output.predictions,
    )
    store.write_table(job.output.fits, fits, packages=versions.packages())


run(main, globals())
