"""Read one data set's file into a table, and say how it was read."""

from typing import Any

from quintet.data.prepare import prepare_fetched
from quintet.data.sources.receipt import checked_receipt
from quintet.data.spec import ReadOptions, Source
from quintet.pipeline.job import run


def main(job: Any) -> None:
    receipt = checked_receipt(job.input.source, Source(**job.params.places), job.config)
    dataset, summary = prepare_fetched(receipt, ReadOptions(**job.params.reading))
    dataset.save(job.output.data)
    summary.save(job.output.about)


run(main, globals())
