"""Write the report page, its tables as LaTeX, and the summary that ends a run."""

from typing import Any

from quintet import store
from quintet.pipeline.job import run
from quintet.report.page import Report
from quintet.settings import Settings


def main(job: Any) -> None:
    report = Report(Settings.of(job.params.settings | job.params.places), list(job.input.shown))
    store.write_text(job.output.page, report.html)
    store.write_text(job.output.summary, report.summary)
    store.write_text(job.output.latex, report.latex)


run(main, globals())
