"""Split one data set's rows for cross-validation."""

from typing import Any

from quintet.data.dataset import Dataset
from quintet.data.splitting import make_splits
from quintet.job import run


def main(job: Any) -> None:
    dataset = Dataset.load(job.input[0])
    name, design = job.wildcards.dataset, job.params.settings | dataset.ties
    make_splits(name, dataset.codes, dataset.classes, **design).save(job.output[0])


run(main, globals())
