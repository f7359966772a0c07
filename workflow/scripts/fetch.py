"""Find or download one data set's file."""

from typing import Any

from quintet import store
from quintet.data.sources.receipt import new_receipt
from quintet.data.spec import Source
from quintet.pipeline.job import run


def main(job: Any) -> None:
    # The server and the folders are no params: the same bytes from elsewhere are the same data.
    store.write_json(job.output[0], new_receipt(Source(**job.params.source), job.config))


run(main, globals())
