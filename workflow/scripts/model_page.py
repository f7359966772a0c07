"""Write a fitted model's page, and the summary that ends its run."""

from typing import Any

from quintet import store
from quintet.job import run
from quintet.report.model_page import model_page


def main(job: Any) -> None:
    card, files = store.read_json(job.params.places), dict(job.input.items())
    page, summary = model_page(job.wildcards.dataset, card, files)
    store.write_text(job.output.page, page)
    store.write_text(job.output.summary, summary)


run(main, globals())
