"""Reading a CSV file into a data set, against `pandas.read_csv`: python benchmarks/reading.py"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from common import seconds
from quintet.data.prepare import prepare
from quintet.data.spec import Reading

TARGET = 3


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


def main() -> None:
    print("| Table | pandas | Quintet | Ratio | Target |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for rows, columns in ((1_000_000, 20), (1_000, 5_000)):
            for mixed in (False, True):
                write_table(path, rows, columns, mixed)
                theirs = seconds(partial(pd.read_csv, path), 3)
                ours = seconds(partial(prepare, path, Reading("label")), 3)
                verdict = "met" if ours <= TARGET * theirs else "MISSED"
                print(
                    f"| {rows:,} × {columns:,}, {'mixed' if mixed else 'numbers'} | {theirs:.2f} s "
                    f"| {ours:.2f} s | {ours / theirs:.1f}× | At most {TARGET}×: {verdict} |"
                )


if __name__ == "__main__":
    main()
