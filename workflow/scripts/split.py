"""Split one data set's rows for cross-validation."""

from typing import Any

from quintet import store
from quintet.data.dataset import Dataset
from quintet.data.positive import positive_class
from quintet.data.splits.splitting import make_splits, official_splits
from quintet.errors import naming_file
from quintet.pipeline.job import run


def main(job: Any) -> None:
    dataset = Dataset.load(job.input.data)
    name, design = job.wildcards.dataset, job.params.settings | dataset.row_metadata
    if job.config["on_failure"] == "stop":  # a misspelt class is told before training, not after
        with naming_file(name):
            positive_class(job.config["positive"], dataset.codes, dataset.classes)
    splits = make_splits(name, dataset.codes, dataset.classes, weight=dataset.weights, **design)
    for receipt in map(store.read_json, job.input.task):
        splits = official_splits(name, splits, receipt.get("official_folds"))
    splits.save(job.output[0])


run(main, globals())
