"""Tabulate the drift study, and test its claims."""

from typing import Any

from quintet import store
from quintet.analysis.gather import gather
from quintet.drift.tables import drift_tables
from quintet.job import run


def main(job: Any) -> None:
    tables, skipped = gather(job.params.names, {"windows": job.input}, job.params.on_failure)
    store.write_csvs(job.output, tables | drift_tables(tables["windows"]) | {"skipped": skipped})


run(main, globals())
