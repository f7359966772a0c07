"""The rates of false alarms and of misses of every verdict: `python benchmarks/verdicts.py`.

Each cell of a grid of generated tables gets many seeded trials. A trial fits a logistic model, and
asks for each verdict where it should fire and where it should not. The table has a row for each
verdict, cell and side.
"""

import argparse
import warnings
from collections.abc import Iterable, Sequence
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from common import Row, save
from quintet.study.selection.standings import lead_of_best
from verdict_tables import GRID, Cell
from verdict_trials import Outcome, trial, trial_by_f1

_LARGE_ROWS, _MANY_DATA_SETS = 500, 20  # from these on, a change that matters is to be found
_FULL_TRIALS_UP_TO = 5000  # rows; larger tables get a tenth as many trials


def _outcomes(cell: Cell, seed: int) -> list[Row]:
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        outcomes = [*trial(cell, seed), *trial_by_f1(cell, seed)]
    return [
        {"cell": str(cell), "is_large": cell.rows >= _LARGE_ROWS, **outcome._asdict()}
        for outcome in outcomes
    ]


def _counted(outcomes: Iterable[Row]) -> pd.DataFrame:
    table = pd.DataFrame(outcomes).astype({"fired": int})
    fired = table.groupby(["verdict", "should", "is_large", "cell"])["fired"]
    return fired.agg(fired="sum", tried="size").reset_index()


def rates(cells: Sequence[Cell], seeds: range, jobs: int = 1) -> pd.DataFrame:
    """Count how often each verdict was tried, and fired, in each cell."""
    trials = (
        delayed(_outcomes)(cell, seed)
        for cell in cells
        for seed in (seeds if cell.rows <= _FULL_TRIALS_UP_TO else seeds[::10])
    )
    return _counted(row for rows in Parallel(jobs)(trials) for row in rows)


def study_rates(seeds: range) -> pd.DataFrame:
    """Do the same for the lead of a study's best method, without a true lead and with one."""
    outcomes = []
    for data_sets, methods, seed in product((3, 6, 20, 160), (2, 9, 60), seeds):
        rng = np.random.default_rng([data_sets, methods, seed])
        scores = rng.normal(size=(data_sets, 1)) + rng.normal(size=(data_sets, methods)).round(1)
        for lead in (0, 2):
            table = pd.DataFrame(scores + lead * (np.arange(methods) == 0))
            cell = {
                "cell": f"{data_sets} data sets, {methods} methods",
                "is_large": data_sets >= _MANY_DATA_SETS,
            }
            outcomes.append(cell | Outcome("lead", bool(lead), lead_of_best(table).real)._asdict())
    return _counted(outcomes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100, help="in each cell")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.trials)
    table = pd.concat([rates(GRID, seeds, args.jobs), study_rates(range(1000))])
    save("verdicts", table.to_dict("records"))
