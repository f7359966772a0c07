"""Refit and save one data set's recommended ensemble."""

from itertools import chain
from pathlib import Path
from typing import Any

from quintet import store
from quintet.data.dataset import Dataset
from quintet.data.summary import TableSummary
from quintet.layout import Layout
from quintet.learners.learner import learners_from_content
from quintet.model.folder import CARD
from quintet.pipeline.job import run
from quintet.settings import Settings
from quintet.study.selection.export import study_model
from quintet.study.selection.prediction_store import PredictionStore


def main(job: Any) -> list[Path]:
    settings = Settings.of(job.params.settings)
    name, layout = job.wildcards.dataset, Layout(job.config["results"])
    dataset = Dataset.load(job.input.data)
    model = study_model(
        dataset,
        PredictionStore(name, job.input, settings),
        list(chain(*map(learners_from_content, job.params.pools, job.params.places))),
        store.read_table(job.input.recommendation).to_dict("records")[0],
        TableSummary.load(job.input.about),
        settings,
    )
    model.save(layout.model(name), layout.earlier_models(name))
    card = model.card.to_json()
    store.write_json(job.output[0], {key: card[key] for key in ("members", "combiner", "files")})
    return [layout.model(name) / file for file in (*model.card.files, CARD)]


run(main, globals())
