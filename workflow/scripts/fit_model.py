"""Train the chosen members on all rows, compile them, estimate their score and save the model."""

from pathlib import Path
from typing import Any

from quintet import csv_io
from quintet.automl import account, stored
from quintet.automl.fit import finish_fit
from quintet.data.summary import TableSummary
from quintet.ensemble.procedure import SelectionResult
from quintet.layout import Layout
from quintet.model.folder import CARD
from quintet.pipeline.fit_job import load_dataset, load_entrants, make_profiler, refit_resources
from quintet.pipeline.job import run
from quintet.settings import Settings


def main(job: Any) -> list[Path]:
    name, layout = job.wildcards.dataset, Layout(job.config["results"])
    choice, summary = stored.read_choice(job.input.choice), TableSummary.load(job.input.about)
    race, spent_seconds = stored.read_trials(job.input.trials, load_entrants(job))
    dataset, settings = load_dataset(job), Settings.of(job.params.settings)
    with refit_resources(job, spent_seconds) as resources:
        fit = finish_fit(
            race,
            choice,
            dataset,
            settings,
            resources,
            make_profiler(dataset),
            list(summary.giveaways),
        )
        model = account.fitted_model(fit, dataset, summary, name)
        stored.write_choice(
            job.output.vote, SelectionResult(fit.selection, fit.ensemble), race.active_learners
        )
        stored.write_predictions(job.output.predictions, race, fit.scorecard.diagnosis.prediction)
        csv_io.write_csv(job.output.leaderboard, account.leaderboard(fit))
        csv_io.write_csv(job.output.race, account.race_table(fit))
        model.save(layout.model(name), layout.earlier_models(name))
    return [layout.model(name) / file for file in (*model.card.files, CARD)]


run(main, globals())
