"""Draw the growth study's figures."""

from typing import Any

from quintet import store
from quintet.figures.coverage import draw_growth
from quintet.figures.style import save_all
from quintet.job import run


def main(job: Any) -> None:
    save_all(draw_growth(store.read_csv(job.input[0])), job.output)


run(main, globals())
