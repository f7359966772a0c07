"""Draw the growth study's figures."""

from typing import Any

from quintet import csv_io
from quintet.pipeline.job import run
from quintet.report.figures.coverage import draw_growth
from quintet.report.figures.style import save_all


def main(job: Any) -> None:
    save_all(draw_growth(csv_io.read_csv(job.input.gains)), job.output)


run(main, globals())
