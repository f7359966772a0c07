"""Write a fitted model's page, and the summary that ends its run."""

from pathlib import Path
from typing import Any

from quintet import disk, store
from quintet.automl.stored import read_choice
from quintet.layout import Layout
from quintet.model.card import Card
from quintet.model.folder import CARD, PAGE
from quintet.pipeline.job import run
from quintet.report.model.fit_page import model_page


def main(job: Any) -> list[Path]:
    name, files = job.wildcards.dataset, dict(job.input.items())
    folder = Layout(job.config["results"]).model(name)
    store.open_parquet(job.input.predictions)  # stops if the fit was skipped, and left no card
    card = Card.load(folder / CARD)
    page, summary = model_page(card, read_choice(job.input.vote).ensemble.decision, files)
    disk.write_text(folder / PAGE, page)
    disk.write_text(job.output.summary, summary)
    return [folder / PAGE]


run(main, globals())
