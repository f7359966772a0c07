"""Count the diversity space of every pair of learners, fold by fold."""

from typing import Any

from quintet import store
from quintet.pipeline.job import run
from quintet.settings import Settings
from quintet.study.selection.pairwise import pair_table
from quintet.study.selection.prediction_store import PredictionStore


def main(job: Any) -> None:
    store.write_table(
        job.output[0], pair_table(PredictionStore(job.wildcards.dataset, job.input, Settings()))
    )


run(main, globals())
