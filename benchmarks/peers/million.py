"""`quintet fit` on a generated table of a million rows, beside default LightGBM on all of them.

    python benchmarks/peers/million.py FOLDER [--rows N] [--time-budget SECONDS]

Memory is the peak, over the command's processes together, of their proportional set sizes.
The figures are written to FOLDER/million.csv.
"""

import argparse
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from contenders import TARGET, lightgbm
from measure import scores
from pyarrow import Table, csv

import quintet

COLUMNS, TEST_ROWS = 20, 100_000


def generated(rows: int, seed: int) -> pd.DataFrame:
    """Steps, curves and interactions of twelve columns decide the odds. The others are noise."""
    draw = np.random.default_rng(seed)
    x = draw.normal(size=(COLUMNS, rows)).round(4)
    odds = x[0] * x[1] + np.sin(2 * x[2]) + np.where(x[3] > 0.5, x[4], -x[5]) + np.abs(x[6]) - 0.8
    odds += 0.5 * (x[7] + x[8] - x[9]) + 1.5 * ((x[10] > 0) ^ (x[11] > 1)) - 0.75
    label = np.where(draw.logistic(size=rows) < 1.5 * odds, "yes", "no")
    return pd.DataFrame({f"x{i}": column for i, column in enumerate(x)} | {TARGET: label})


def watched(command: list[str], folder: Path) -> tuple[float, float]:
    """The command's wall seconds and peak gigabytes."""
    start, peak = time.perf_counter(), 0
    with psutil.Popen(command, cwd=folder) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(one.memory_full_info().pss for one in family))
            time.sleep(1)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, peak / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder to work in")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--time-budget", default="300")
    given = parser.parse_args()
    given.folder.mkdir(parents=True)
    train, test = generated(given.rows, 0), generated(TEST_ROWS, 1)
    csv.write_csv(Table.from_pandas(train), given.folder / "large.csv")
    command = [sys.executable, "-m", "quintet.cli", "fit", "large.csv", "--target", TARGET]
    flags = ["--time-budget", given.time_budget, "--cores", "2"]
    seconds, gigabytes = watched(command + flags, given.folder)
    truth, model = test.pop(TARGET), quintet.load(given.folder / "results/models/large")
    ours = scores(pd.DataFrame(model.predict_proba(test), columns=model.classes_), truth)
    theirs = scores(lightgbm()(train, given.folder, 0).predict(test), truth)
    used = {"wall_seconds": seconds, "gigabytes": gigabytes}
    found = pd.DataFrame({"quintet": ours | used, "lightgbm": theirs}).T
    found.to_csv(given.folder / "million.csv", index_label="contender", float_format="%.6g")
    print(found)


if __name__ == "__main__":
    main()
