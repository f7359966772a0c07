"""Tabulate and draw one sweep."""

from typing import Any

from quintet import csv_io
from quintet.pipeline.job import run
from quintet.report.figures.style import save_all
from quintet.report.figures.sweeps import sweep
from quintet.study.selection.gather import gather
from quintet.study.selection.sweeps import sweep_table


def main(job: Any) -> None:
    parameter, metric = job.wildcards.parameter, job.params.metric
    tables, skipped = gather(job.params.names, {"sweep": job.input.sweeps}, job.params.on_failure)
    table = sweep_table(tables["sweep"], job.params.own, metric)
    csv_io.write_csvs(job.output, {"table": table, "skipped": skipped})
    save_all({f"sweep_{parameter}": sweep(table, parameter, metric)}, job.output.figures)


run(main, globals())
