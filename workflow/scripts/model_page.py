"""Write a fitted model's page, and the summary that ends its run."""

from pathlib import Path
from typing import Any

from quintet import store
from quintet.layout import Layout
from quintet.model.folder import CARD, PAGE
from quintet.pipeline.job import run
from quintet.report.model_page import model_page


def main(job: Any) -> list[Path]:
    name, files = job.wildcards.dataset, dict(job.input.items())
    folder = Layout(job.config["results"]).model(name)
    store.open_parquet(job.input.predictions)  # stops if the fit was skipped, and left no card
    page, summary = model_page(name, store.read_json(folder / CARD), files)
    store.write_text(folder / PAGE, page)
    store.write_text(job.output.summary, summary)
    return [folder / PAGE]


run(main, globals())
