"""Join the studies' claims into one table."""

from typing import Any

import pandas as pd

from quintet import store
from quintet.pipeline.job import run


def main(job: Any) -> None:
    store.write_csv(job.output[0], pd.concat(map(store.read_csv, job.input.claims)))


run(main, globals())
