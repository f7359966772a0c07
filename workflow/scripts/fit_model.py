"""Train the chosen members on all rows, compile them, estimate their score and save the model."""

from pathlib import Path
from typing import Any

from quintet import store
from quintet.automl import account, stored
from quintet.automl.fit import finish
from quintet.ensemble.procedure import Made
from quintet.layout import Layout
from quintet.model.files import as_pipeline, model_files
from quintet.model.folder import write_model
from quintet.pipeline.fit_job import dataset_of, entrants_of, finishing, profiler_of
from quintet.pipeline.job import run
from quintet.settings import Settings


def main(job: Any) -> list[Path]:
    name, layout = job.wildcards.dataset, Layout(job.config["results"])
    made, about = stored.read_choice(job.input.choice), store.read_json(job.input.about)
    race, spent = stored.read_trials(job.input.trials, entrants_of(job))
    dataset, settings = dataset_of(job), Settings.of(job.params.settings)
    with finishing(job, spent) as means:
        profiler = profiler_of(job, dataset)
        fit = finish(race, made, dataset, settings, means, profiler)
        card = account.fit_card(fit, dataset, profiler.columns, name, about)
        model = as_pipeline(profiler.columns, fit.classifier, card)
        files, _ = model_files(model, fit.served.runtime, dataset.features)
        stored.write_choice(job.output.vote, Made(fit.selection, fit.ensemble), race.field)
        stored.write_predictions(job.output.predictions, race, fit.scorecard.diagnosis.prediction)
        store.write_csv(job.output.leaderboard, account.leaderboard(fit))
        store.write_csv(job.output.race, account.race_table(fit))
        write_model(layout.model(name), files, layout.earlier_models(name))
    return [layout.model(name) / file for file in files]


run(main, globals())
