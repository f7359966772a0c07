"""Draw the selection study's figures."""

from typing import Any

from quintet import store
from quintet.pipeline.job import run
from quintet.report.figures.selection import draw
from quintet.report.figures.style import save_all


def main(job: Any) -> None:
    save_all(draw(store.read_csvs(job.input), job.params.metric), job.output)


run(main, globals())
