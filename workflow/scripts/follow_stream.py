"""Select on a stream's windows, and score the ensembles on later ones."""

from typing import Any

from quintet import store
from quintet.pipeline.job import run
from quintet.settings import Settings
from quintet.study.drift.following import follow_stream


def main(job: Any) -> None:
    paths, settings = (job.input.windows, job.input.predictions), Settings.of(job.params.settings)
    generated = not hasattr(job.wildcards, "dataset")
    store.write_table(job.output[0], follow_stream(job.wildcards[0], generated, paths, settings))


run(main, globals())
