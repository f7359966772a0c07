"""Draw the checkerboard study's figures."""

from typing import Any

from quintet import csv_io, store
from quintet.pipeline.job import run
from quintet.report.figures.coverage import draw_checkerboard
from quintet.report.figures.style import save_all


def main(job: Any) -> None:
    tables = csv_io.read_csvs(
        {k: v for k, v in job.input.items() if k not in ("ensembles", "points")}
    )
    points = store.read_table(job.input.points) if job.input.points else None
    save_all(draw_checkerboard(store.read_table(job.input.ensembles), tables, points), job.output)


run(main, globals())
