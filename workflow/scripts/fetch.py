"""Find or download one data set's file."""

from pathlib import Path
from typing import Any

from quintet import store
from quintet.data.fetch import Network, fetch
from quintet.data.spec import Source
from quintet.job import run


def main(job: Any) -> None:
    # Where the bytes come from is no param: a new mirror or server must retrain nothing.
    config = job.config
    network = Network(
        config["openml_server"], config["download_timeout"], config["download_retries"]
    )
    source = Source(**job.params.source)
    receipt = fetch(source, Path(config["downloads"]), config["mirror"], network)
    store.write_json(job.output[0], receipt)


run(main, globals())
