"""Make the checkerboard study's tables, and test its claims."""

from typing import Any

from quintet import csv_io, store
from quintet.ensemble.intervals import claims_table
from quintet.pipeline.job import run
from quintet.study.coverage.claims import checkerboard_claims
from quintet.study.coverage.statistics import tables


def main(job: Any) -> None:
    scores = store.read_table(job.input.ensembles)
    csv_io.write_csvs(
        job.output, tables(scores) | {"claims": claims_table(checkerboard_claims(scores))}
    )


run(main, globals())
