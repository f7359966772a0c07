"""List the data sets, and how each was read."""

from typing import Any

from quintet import csv_io
from quintet.pipeline.job import run
from quintet.study.selection.gather import dataset_table


def main(job: Any) -> None:
    paths = dict(zip(job.params.names, job.input.about, strict=True))
    csv_io.write_csv(job.output[0], dataset_table(paths, job.params.on_failure))


run(main, globals())
