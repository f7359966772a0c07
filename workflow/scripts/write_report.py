"""Write the report page and the summary that ends a run."""

from typing import Any

from quintet import store
from quintet.job import run
from quintet.report.page import render


def main(job: Any) -> None:
    page, summary = render(job.params.settings | job.params.places, list(job.input))
    store.write_text(job.output.page, page)
    store.write_text(job.output.summary, summary)


run(main, globals())
