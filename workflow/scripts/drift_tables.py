"""Tabulate the drift study, and test its claims."""

from typing import Any

from quintet import csv_io
from quintet.pipeline.job import run
from quintet.study.drift.tables import drift_tables
from quintet.study.selection.gather import gather


def main(job: Any) -> None:
    tables, skipped = gather(
        job.params.names, {"windows": job.input.followed}, job.params.on_failure
    )
    csv_io.write_csvs(job.output, tables | drift_tables(tables["windows"]) | {"skipped": skipped})


run(main, globals())
