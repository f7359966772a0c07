"""Choose a fit's members and their weights, from the stored predictions of its race."""

from typing import Any

from quintet.automl import stored
from quintet.errors import naming_file
from quintet.pipeline.job import run
from quintet.settings import Settings


def main(job: Any) -> None:
    finalists = stored.read_finalists(job.input.folds, job.input.held_out, job.input.standings)
    with naming_file(job.wildcards.dataset):
        choice = finalists.choose(Settings.of(job.params.settings))
    stored.write_choice(job.output[0], choice, list(finalists.probabilities))


run(main, globals())
