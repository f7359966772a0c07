"""Split each fold's training rows again, for nested validation."""

from typing import Any

from quintet.data.splits import Splits, save_inner
from quintet.data.splitting import all_inner_splits
from quintet.job import run


def main(job: Any) -> None:
    outer, settings = Splits.load(job.input[0]), job.params.settings
    save_inner(job.output[0], all_inner_splits(job.wildcards.dataset, outer, **settings))


run(main, globals())
