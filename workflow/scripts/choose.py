"""Select an ensemble for each fold, selector and combiner."""

from typing import Any

from quintet import store
from quintet.pipeline.job import run
from quintet.study.selection.selecting import select_all
from quintet.study.selection.stored import Stored


def main(job: Any) -> None:
    stored = Stored(job.wildcards.dataset, job.input, job.params.settings)
    selections = select_all(stored, job.params.settings, store.read_table(job.input.pairs))
    store.write_table(job.output[0], selections)


run(main, globals())
