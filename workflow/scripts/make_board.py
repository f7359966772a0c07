"""Generate the noisy rotated checkerboard."""

from typing import Any

from quintet import store
from quintet.pipeline.job import run
from quintet.study.coverage.population import board_dataset, draw_board


def main(job: Any) -> None:
    points = draw_board(**job.params.design, seed=job.params.seed)
    store.write_table(job.output.points, points)
    board_dataset(points).save(job.output.data)


run(main, globals())
