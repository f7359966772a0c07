"""Refit and save one data set's recommended ensemble."""

from itertools import chain
from typing import Any

from quintet import store
from quintet.analysis.stored import Stored
from quintet.data.dataset import Dataset
from quintet.job import run
from quintet.learners.spec import placed_learners
from quintet.model.export import build_model, save_model


def main(job: Any) -> None:
    dataset = Dataset.load(job.input.data)
    model = build_model(
        dataset,
        Stored(job.wildcards.dataset, job.input, job.params.settings),
        list(chain(*map(placed_learners, job.params.pools, job.params.places))),
        store.read_table(job.input.recommendation).to_dict("records")[0],
        store.read_json(job.input.about)["habits"],
        job.params.settings,
    )
    save_model(model, job.output.model, job.output.card, dataset.features)


run(main, globals())
