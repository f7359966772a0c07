"""Pick one data set's ensemble on all rows, and trace its cost front."""

from typing import Any

from quintet import store
from quintet.pipeline.job import run
from quintet.study.selection.recommendation import cost_front, recommend
from quintet.study.selection.stored import Stored


def main(job: Any) -> None:
    stored = Stored(job.wildcards.dataset, job.input, job.params.settings)
    store.write_table(job.output.recommendation, recommend(stored, job.params.settings))
    store.write_table(job.output.front, cost_front(stored, job.params.settings))


run(main, globals())
