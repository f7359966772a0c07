"""Score random ensembles on every measure and row set."""

from typing import Any

from quintet import store
from quintet.pipeline.job import run
from quintet.study.coverage.checkerboard import score_stored


def main(job: Any) -> None:
    store.write_table(
        job.output[0], score_stored(job.input.classifiers, job.params.design, job.params.seed)
    )


run(main, globals())
