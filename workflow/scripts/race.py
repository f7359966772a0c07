"""Race learners on one data set within the time budget."""

import time
from typing import Any

from quintet.automl import stored
from quintet.automl.race import run_race
from quintet.layout import Layout
from quintet.pipeline.fit_job import (
    load_dataset,
    load_entrants,
    logged_cpu_seconds,
    make_profiler,
    race_resources,
)
from quintet.pipeline.job import run
from quintet.settings import RULE_KEYS, Settings


def main(job: Any) -> None:
    decision_settings = {key: job.config[key] for key in ("positive", "fit_threshold", *RULE_KEYS)}
    settings = Settings.of(job.params.settings | decision_settings)  # these do not steer the race
    prepare_log = Layout(job.config["results"]).log(f"prepare/{job.wildcards.dataset}")
    dataset = load_dataset(job)
    with race_resources(job, logged_cpu_seconds(prepare_log)) as resources:
        race = run_race(
            dataset, load_entrants(job), settings, resources, lambda: make_profiler(dataset)
        )
        race.splits.save(job.output.folds)
        stored.write_predictions(job.output.held_out, race)
        stored.write_standings(job.output.standings, race)
        stored.write_trials(job.output.trials, race, time.monotonic() - resources.started)


run(main, globals())
