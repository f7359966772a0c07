"""Timing, simulated predictions and the saving of tables, shared by the benchmarks."""

import resource
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

Row = dict[str, Any]


def seconds(work: Callable[[], Any], repeats: int = 1) -> float:
    """The least CPU time of some runs. With more than one, the first has warmed up the rest."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def simulated_pool(learners: int, examples: int, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Labels of learners about 55% to 85% accurate, which share hard examples and confusions."""
    draw = np.random.default_rng(0)
    truth = draw.integers(classes, size=examples)
    ease = draw.normal(size=examples) + draw.normal(size=(learners, examples))
    right = ease + draw.uniform(0.2, 1.5, (learners, 1)) > 0
    shifts = draw.integers(1, classes, (learners + 1, examples))
    shift = np.where(draw.random((learners, examples)) < 0.5, shifts[0], shifts[1:])
    return np.where(right, truth, (truth + shift) % classes), truth


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def speed_up(work: str, baseline: float, ours: float, target: float) -> Row:
    """`target` is the least ratio that Quintet aims for."""
    times = {"baseline_seconds": baseline, "seconds": ours}
    return {"work": work, **times, "ratio": baseline / ours, "target": target}


def save(name: str, rows: Iterable[Row]) -> None:
    """Print a benchmark's table, and write it to `results/benchmarks`."""
    table, path = pd.DataFrame(rows), Path("results", "benchmarks", f"{name}.csv")
    path.parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(path, index=False, float_format="%.6g")
    print(table.to_string(index=False, na_rep="", float_format="{:.4g}".format), path, sep="\n\n")
