"""Select an ensemble for each fold, selector and combiner."""

from typing import Any

from quintet import store
from quintet.pipeline.job import run
from quintet.settings import Settings
from quintet.study.selection.prediction_store import PredictionStore
from quintet.study.selection.selecting import select_all


def main(job: Any) -> None:
    settings = Settings.of(job.params.settings)
    predictions = PredictionStore(job.wildcards.dataset, job.input, settings)
    selections = select_all(predictions, settings, store.read_table(job.input.pairs))
    store.write_table(job.output[0], selections)


run(main, globals())
