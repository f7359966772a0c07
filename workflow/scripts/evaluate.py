"""Score the learners and the chosen ensembles on the test folds."""

from typing import Any

from quintet import store
from quintet.pipeline.job import run
from quintet.settings import Settings
from quintet.study.selection.evaluation import (
    evaluate_commonest,
    evaluate_ensembles,
    evaluate_learners,
)
from quintet.study.selection.prediction_store import PredictionStore


def main(job: Any) -> None:
    selections, settings = store.read_table(job.input.selections), Settings.of(job.params.settings)
    predictions = PredictionStore(job.wildcards.dataset, job.input, settings)
    store.write_table(job.output.ensembles, evaluate_ensembles(predictions, selections, settings))
    store.write_table(job.output.learners, evaluate_learners(predictions))
    store.write_table(job.output.commonest, evaluate_commonest(predictions))


run(main, globals())
