"""Store a user's table of predictions."""

from pathlib import Path
from typing import Any

from quintet import store
from quintet.data.spec import ReadOptions
from quintet.pipeline.job import run
from quintet.study.selection.imported import read_costs, read_given, record


def main(job: Any) -> None:
    reading = ReadOptions(**job.params.reading)
    given = read_given(Path(job.params.files["predictions"]), reading, **job.params.settings)
    costs = None
    if path := job.params.files["costs"]:
        costs = read_costs(Path(path), list(given.models), reading, job.params.cost_time)
    store.write_table(job.output.fits, record(given, costs, job.output.predictions))
    given.folds.save(job.output.folds)
    given.summary.save(job.output.about)


run(main, globals())
