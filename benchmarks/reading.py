"""Reading a CSV file into a data set, against `pandas.read_csv`: python benchmarks/reading.py"""

import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from common import Row, save, seconds
from quintet.data.prepare import prepare
from quintet.data.spec import ReadOptions

TARGET = 3  # times pandas's time, at most


def write_table(path: Path, rows: int, columns: int, mixed: bool) -> None:
    """Measurements and a label. If `mixed`, a quarter each are counts, words, and have gaps."""
    draw = np.random.default_rng(0)
    makers = [
        lambda: draw.normal(size=rows).round(4),
        lambda: draw.integers(1000, size=rows),
        lambda: draw.choice(["north", "south", "east", "west"], rows),
        lambda: pa.array(draw.normal(size=rows).round(4), mask=draw.random(rows) < 0.05),
    ]
    cells = {f"x{i}": makers[i % 4 if mixed else 0]() for i in range(columns - 1)}
    table = pa.table(cells | {"label": draw.choice(["no", "yes"], rows)})
    csv.write_csv(table, path, csv.WriteOptions(quoting_style="none"))


def measured(path: Path) -> Iterator[Row]:
    for (rows, columns), mixed in product([(1_000_000, 20), (1_000, 5_000)], [False, True]):
        write_table(path, rows, columns, mixed)
        theirs = seconds(partial(pd.read_csv, path), 3)
        ours = seconds(partial(prepare, path, ReadOptions("label")), 3)
        yield {
            "table": f"{rows:,} × {columns:,}, {'mixed' if mixed else 'numbers'}",
            "pandas_seconds": theirs,
            "seconds": ours,
            "times_slower": ours / theirs,
            "target": TARGET,
        }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        save("reading", measured(Path(folder, "table.csv")))
