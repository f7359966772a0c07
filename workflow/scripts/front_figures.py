"""Draw each data set's cost front."""

from pathlib import Path
from typing import Any

from quintet import csv_io
from quintet.pipeline.job import run
from quintet.report.figures.costs import cost_front
from quintet.report.figures.style import save_all


def main(job: Any) -> None:
    fronts = csv_io.read_csv(job.input.fronts)
    for name in job.params.names:
        figure = cost_front(fronts[fronts["dataset"] == name], name, **job.params.settings)
        save_all({name: figure}, [path for path in job.output if Path(path).stem == name])


run(main, globals())
