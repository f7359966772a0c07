"""Race learners on one data set within the time budget, and save the ensemble of the best."""

import shutil
import sys
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from quintet import store
from quintet.automl.account import fit_card
from quintet.automl.fit import Means, fit_dataset
from quintet.data.columns.record import Columns
from quintet.data.dataset import Dataset
from quintet.errors import about_file
from quintet.layout import Layout
from quintet.learners.spec import placed_learners
from quintet.model.folder import write_model
from quintet.pipeline.fit_files import budget_start, journal_for, write_evidence
from quintet.pipeline.job import run
from quintet.pipeline.provenance import Provenance
from quintet.settings import Settings
from quintet.study.selection.export import as_pipeline, model_files, original_labels


def main(job: Any) -> list[Path]:
    name, settings = job.wildcards.dataset, Settings.of(job.params.settings)
    layout, about = Layout(job.config["results"]), store.read_json(job.input.about)
    started = budget_start(layout.log(f"prepare/{name}"))
    trials = Path(job.output.race).with_name("trials")
    journal = journal_for(trials, Provenance(layout.results).recipe(job))
    dataset = Dataset.load(job.input.data).anonymised().grouped()
    pools = list(map(placed_learners, job.params.pools, job.params.places))
    columns, labels = (
        Columns.of(dataset.features, about["habits"]),
        original_labels(dataset.classes),
    )
    with about_file(name), threadpool_limits(1):
        means = Means(started, job.threads, journal, sys.__stderr__, name)
        fit = fit_dataset(dataset, pools, settings, means, columns, labels)
        model = as_pipeline(columns, fit.classifier, fit_card(fit, dataset, columns, name, about))
        files, _ = model_files(model, fit.served.runtime, dataset.features)
        write_evidence(fit, dataset, dict(job.output.items()), started + settings.time_budget)
    write_model(layout.model(name), files, layout.earlier_models(name))
    shutil.rmtree(trials, ignore_errors=True)
    return [layout.model(name) / file for file in files]


run(main, globals())
