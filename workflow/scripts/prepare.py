"""Read one data set's file into a table, and say how it was read."""

from typing import Any

from quintet import store
from quintet.data.prepare import prepare_fetched
from quintet.data.spec import Reading
from quintet.job import run


def main(job: Any) -> None:
    dataset, about = prepare_fetched(store.read_json(job.input[0]), Reading(**job.params.reading))
    dataset.save(job.output.data)
    store.write_json(job.output.about, about)


run(main, globals())
