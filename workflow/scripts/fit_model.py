"""Race learners on one data set within the time budget, and save the ensemble of the best."""

import shutil
import sys
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from quintet import store
from quintet.data.dataset import Dataset
from quintet.data.record import Columns
from quintet.errors import about_file
from quintet.fitting.files import budget_start, journal_for, write_fit
from quintet.fitting.fit import Means, fit_dataset
from quintet.job import run
from quintet.learners.spec import placed_learners
from quintet.model.export import original_labels
from quintet.provenance import Provenance
from quintet.settings import Settings
from quintet.study.layout import Layout


def main(job: Any) -> list[Path]:
    name, settings = job.wildcards.dataset, Settings.of(job.params.settings)
    started = budget_start(Layout(job.config["results"]).log(f"prepare/{name}"))
    trials = Path(job.output.race).with_name("trials")
    journal = journal_for(trials, Provenance(job.config["results"]).recipe(job))
    dataset = Dataset.load(job.input.data)
    pools = list(map(placed_learners, job.params.pools, job.params.places))
    columns = Columns.of(dataset.features, store.read_json(job.input.about)["habits"])
    with about_file(name), threadpool_limits(1):
        means = Means(started, job.threads, journal, sys.__stderr__, name)
        fit = fit_dataset(
            dataset, pools, settings, means, columns, original_labels(dataset.classes)
        )
        paths, deadline = dict(job.output.items()), started + settings.time_budget
        compiled = write_fit(fit, dataset, columns, name, paths, deadline)
    shutil.rmtree(trials, ignore_errors=True)
    return compiled


run(main, globals())
