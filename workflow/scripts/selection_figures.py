"""Draw the selection study's figures."""

from typing import Any

from quintet import store
from quintet.figures.selection import draw
from quintet.figures.style import save_all
from quintet.job import run


def main(job: Any) -> None:
    save_all(draw(store.read_csvs(job.input), job.params.metric), job.output)


run(main, globals())
