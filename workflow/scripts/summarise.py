"""Make the selection paper's tables, and test its claims."""

from typing import Any

from quintet import csv_io
from quintet.pipeline.job import run
from quintet.settings import Settings
from quintet.study.selection.tables import summary_tables


def main(job: Any) -> None:
    tables = summary_tables(
        **csv_io.read_csvs(job.input), settings=Settings.of(job.params.settings)
    )
    csv_io.write_csvs(job.output, tables)


run(main, globals())
