"""The stacks, with ten times the rows and beside scikit-learn: `python benchmarks/stacking.py`."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from common import Row, save, seconds, simulated_pool
from quintet.ensemble.combiners.stacking import META_LEARNERS, MetaOptions, Stack

MEMBERS, REPEATS = 5, 3
SHAPES = [(500, 3), (2_000, 26), (20_000, 26)]  # rows and classes


def scikit_learns_seconds(fit: Callable[[], Stack]) -> float:
    """A stack keeps its `model`, so each run needs a new one."""
    stacks = [fit() for _ in range(REPEATS)]
    return seconds(lambda: stacks.pop().model, REPEATS)


def measured() -> Iterator[Row]:
    for combiner in META_LEARNERS:
        for rows, classes in SHAPES:
            labels, truth = simulated_pool(MEMBERS, rows, classes)
            fit = partial(Stack, combiner, labels.T, truth, np.ones(rows), classes, MetaOptions())
            yield {
                "combiner": combiner,
                "rows": rows,
                "classes": classes,
                "seconds": seconds(fit, REPEATS),
                "scikit_learn_seconds": scikit_learns_seconds(fit),
            }


if __name__ == "__main__":
    with threadpool_limits(1):
        save("stacking", measured())
