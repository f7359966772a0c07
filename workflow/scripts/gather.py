"""Join the data sets' tables."""

from typing import Any

from quintet import csv_io
from quintet.pipeline.job import run
from quintet.study.selection.gather import gather


def main(job: Any) -> None:
    tables, skipped = gather(job.params.names, dict(job.input.items()), job.params.on_failure)
    csv_io.write_csvs(job.output, tables | {"skipped": skipped})


run(main, globals())
