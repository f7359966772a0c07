"""Race learners on one data set within the time budget."""

import time
from typing import Any

from quintet.automl import stored
from quintet.automl.race import run_race
from quintet.layout import Layout
from quintet.pipeline.fit_job import dataset_of, pools_of, profiler_of, seconds_in, training
from quintet.pipeline.job import run
from quintet.settings import Settings


def main(job: Any) -> None:
    settings = Settings.of(job.params.settings | {"positive": job.config["positive"]})
    reading = Layout(job.config["results"]).log(f"prepare/{job.wildcards.dataset}")
    dataset = dataset_of(job)
    with training(job, "race", seconds_in(reading)) as means:
        race = run_race(dataset, pools_of(job), settings, means, lambda: profiler_of(job, dataset))
        race.splits.save(job.output.folds)
        stored.write_predictions(job.output.held_out, race)
        stored.write_standings(job.output.standings, race)
        tested = dataset.features.iloc[race.splits.test(0)]
        stored.write_trials(job.output.trials, race, tested, time.monotonic() - means.started)


run(main, globals())
