"""Join the studies' claims into one table."""

from typing import Any

import pandas as pd

from quintet import csv_io
from quintet.pipeline.job import run


def main(job: Any) -> None:
    csv_io.write_csv(job.output[0], pd.concat(map(csv_io.read_csv, job.input.claims)))


run(main, globals())
