"""Refit and save one data set's recommended ensemble."""

from typing import Any

from quintet import store
from quintet.analysis.stored import Stored
from quintet.data.dataset import Dataset
from quintet.job import run
from quintet.learners.spec import load_learners
from quintet.model.export import build_model, save_model


def main(job: Any) -> None:
    model = build_model(
        Dataset.load(job.input.data),
        Stored(job.wildcards.dataset, job.input, job.params.settings),
        [learner for path in job.input.pools for learner in load_learners(path)],
        store.read_table(job.input.recommendation).to_dict("records")[0],
        store.read_json(job.input.about)["habits"],
        job.params.settings,
    )
    save_model(model, job.output.model, job.output.card)


run(main, globals())
