"""Draw each data set's cost front."""

from pathlib import Path
from typing import Any

from quintet import store
from quintet.figures.beyond import cost_front
from quintet.figures.style import save_all
from quintet.job import run


def main(job: Any) -> None:
    fronts = store.read_csv(job.input[0])
    for png, pdf in zip(job.output[::2], job.output[1::2], strict=True):
        name = Path(png).stem
        figure = cost_front(fronts[fronts["dataset"] == name], name, **job.params.settings)
        save_all({name: figure}, [png, pdf])


run(main, globals())
