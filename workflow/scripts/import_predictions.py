"""Store a user's table of predictions."""

from pathlib import Path
from typing import Any

from quintet import store
from quintet.data.spec import ReadOptions
from quintet.pipeline.job import run
from quintet.study.selection.imported import read_costs, read_predictions, store_predictions


def main(job: Any) -> None:
    options = ReadOptions(**job.params.reading)
    imported = read_predictions(
        Path(job.params.files["predictions"]), options, **job.params.settings
    )
    costs = None
    if path := job.params.files["costs"]:
        costs = read_costs(Path(path), list(imported.models), options, job.params.cost_time)
    store.write_table(job.output.fits, store_predictions(imported, costs, job.output.predictions))
    imported.folds.save(job.output.folds)
    imported.summary.save(job.output.about)


run(main, globals())
