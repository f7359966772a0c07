"""Split each fold's training rows again, for nested validation."""

from typing import Any

from quintet.data.splits.roles import Splits, save_inner
from quintet.data.splits.splitting import all_inner_splits
from quintet.pipeline.job import run


def main(job: Any) -> None:
    outer, settings = Splits.load(job.input.folds), job.params.settings
    save_inner(job.output[0], all_inner_splits(job.wildcards.dataset, outer, **settings))


run(main, globals())
