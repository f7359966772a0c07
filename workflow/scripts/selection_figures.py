"""Draw the selection study's figures."""

from typing import Any

from quintet import csv_io
from quintet.pipeline.job import run
from quintet.report.figures.selection import draw
from quintet.report.figures.style import save_all


def main(job: Any) -> None:
    save_all(draw(csv_io.read_csvs(job.input), job.params.metric), job.output)


run(main, globals())
