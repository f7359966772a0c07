"""Tabulate the growth study, and test its claims."""

from typing import Any

from quintet import csv_io
from quintet.ensemble.intervals import claims_table
from quintet.pipeline.job import run
from quintet.study.coverage.claims import growth_claims
from quintet.study.coverage.growth import gains
from quintet.study.selection.gather import gather


def main(job: Any) -> None:
    tables, skipped = gather(job.params.names, {"runs": job.input.growth}, job.params.on_failure)
    table = gains(tables["runs"])
    tables |= {"gains": table, "claims": claims_table(growth_claims(table)), "skipped": skipped}
    csv_io.write_csvs(job.output, tables)


run(main, globals())
