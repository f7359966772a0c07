"""The rates of false alarms and of misses of every verdict: `python benchmarks/verdicts.py`.

Each cell of a grid of generated tables gets many seeded trials. A trial fits a logistic model, and
asks for each verdict where it should fire and where it should not. The table has a row for each
verdict, cell and side.
"""

import argparse
import warnings
from collections.abc import Sequence

import pandas as pd
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from common import Row, save
from verdict_tables import GRID, Cell
from verdict_trials import trial

_FULL_TRIALS_UP_TO = 5000  # rows; larger tables get a tenth as many trials


def _outcomes(cell: Cell, seed: int) -> list[Row]:
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        outcomes = trial(cell, seed)
    return [{"cell": str(cell), "rows": cell.rows, **outcome._asdict()} for outcome in outcomes]


def rates(cells: Sequence[Cell], seeds: range, jobs: int = 1) -> pd.DataFrame:
    """Count how often each verdict was tried, and fired, in each cell."""
    trials = (
        delayed(_outcomes)(cell, seed)
        for cell in cells
        for seed in (seeds if cell.rows <= _FULL_TRIALS_UP_TO else seeds[::10])
    )
    table = pd.DataFrame(row for rows in Parallel(jobs)(trials) for row in rows)
    fired = table.astype({"fired": int}).groupby(["verdict", "should", "rows", "cell"])["fired"]
    return fired.agg(fired="sum", tried="size").reset_index()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100, help="in each cell")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.trials)
    save("verdicts", rates(GRID, seeds, args.jobs).to_dict("records"))
