"""Inject label noise or missing values into a data set."""

from typing import Any

from quintet import store
from quintet.data.dataset import Dataset
from quintet.data.perturb import perturb
from quintet.data.splits.roles import Splits
from quintet.pipeline.job import run


def main(job: Any) -> None:
    clean = Dataset.load(job.input.data), Splits.load(job.input.folds)
    dataset, folds = perturb(*clean, job.wildcards.kind, float(job.wildcards.rate), job.params.seed)
    dataset.save(job.output.data)
    folds.save(job.output.folds)
    store.write_json(job.output.about, store.read_json(job.input.about))


run(main, globals())
