"""Draw the drift study's figures."""

from typing import Any

from quintet import store
from quintet.figures.drift import draw
from quintet.figures.style import save_all
from quintet.job import run


def main(job: Any) -> None:
    save_all(draw(**store.read_csvs(job.input)), job.output)


run(main, globals())
