"""Deal one data set's rows into stratified folds."""

from typing import Any

from quintet.data.dataset import Dataset
from quintet.data.folds import split
from quintet.job import run


def main(job: Any) -> None:
    dataset = Dataset.load(job.input[0])
    folds = split(job.wildcards.dataset, dataset.codes, dataset.classes, **job.params.settings)
    folds.save(job.output[0])


run(main, globals())
