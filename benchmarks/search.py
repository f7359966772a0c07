"""Exact search against the obvious way to do the same: `python benchmarks/search.py`."""

import heapq
from collections.abc import Iterator
from functools import partial
from itertools import combinations, islice
from math import comb

import numpy as np
from deslib.util import diversity as deslib

import quintet
from common import Row, peak_megabytes, save, seconds, simulated_pool, speed_up
from quintet.ensemble.evidence import Evidence
from quintet.ensemble.selectors import paper
from quintet.ensemble.selectors.choice import Selection, SelectorOptions

LEARNERS, SIZE, EXAMPLES, SAMPLE = 48, 5, 1000, 5000


def pair_total(table: list[list[int]], members: tuple[int, ...]) -> int:
    return sum(table[i][j] for i, j in combinations(members, 2))


def itertools_best(table: list[list[int]]) -> tuple[int, ...]:
    return min(combinations(range(LEARNERS), SIZE), key=partial(pair_total, table))


def itertools_sorted(df: list[list[int]], cod: list[list[int]]) -> tuple[int, ...]:
    top = heapq.nsmallest(1000, combinations(range(LEARNERS), SIZE), key=partial(pair_total, df))
    return max(top, key=partial(pair_total, cod))


def numpy_votes(labels: np.ndarray, truth: np.ndarray, classes: int) -> None:
    """Only the vote of a sample of combinations, with the one-hot coding done beforehand."""
    right, one_hot = labels == truth, np.eye(classes, dtype=np.uint8)[labels]
    for members in islice(combinations(range(LEARNERS), SIZE), SAMPLE):
        if classes == 2:
            np.count_nonzero(right[list(members)].sum(axis=0) > SIZE // 2)
        else:
            np.count_nonzero(one_hot[list(members)].sum(axis=0, dtype=np.uint8).argmax(1) == truth)


def deslib_tables(labels: np.ndarray, truth: np.ndarray) -> None:
    for a, b in combinations(labels, 2):
        deslib.double_fault(truth, a, b)
        deslib.disagreement_measure(truth, a, b)


def all_tables(labels: np.ndarray, truth: np.ndarray, classes: int) -> None:
    pairs = Evidence(labels, truth, classes).pairs
    for measure in ("df", "dm", "h", "cod"):
        pairs.count(measure)


def exactly(work: partial[list[Selection]]) -> float:
    if not work()[0].exact:
        raise SystemExit(f"{work} ran out of budget")
    return seconds(work, 5)


def measured() -> Iterator[Row]:
    pools = {c: Evidence(*simulated_pool(LEARNERS, EXAMPLES, c), c) for c in (2, 10)}
    e, options = pools[10], SelectorOptions(SIZE)
    df, cod = (e.pairs.count(name).tolist() for name in ("df", "cod"))
    imports = peak_megabytes()
    loop = seconds(lambda: itertools_best(df))
    for name in ("df", "cod"):
        ours = exactly(partial(paper.pairwise, name, e, options))
        yield speed_up(f"pairwise optimum, {name}", loop, ours, 500)
    public = seconds(lambda: quintet.select(e.labels, e.truth, "df"), 5)
    yield speed_up("`quintet.select` by df, from labels", loop, public, 1000)
    heap = seconds(lambda: itertools_sorted(df, cod))
    yield speed_up("sorted, k = 1,000", heap, exactly(partial(paper.sorted_, e, options)), 200)
    for classes, target in ((2, 1000), (10, 200)):
        pool = pools[classes]
        sample = seconds(partial(numpy_votes, pool.labels, pool.truth, classes), 3)
        for name in ("df", "cod"):
            ours = exactly(partial(paper.composite, name, pool, options))
            baseline = sample * comb(LEARNERS, SIZE) / SAMPLE
            yield speed_up(f"comp_{name} with vote, {classes} classes", baseline, ours, target)
    per_pair = seconds(lambda: deslib_tables(e.labels, e.truth))
    ours = seconds(lambda: all_tables(e.labels, e.truth, 10), 5)
    yield speed_up("all pairwise tables", per_pair, ours, 200)
    hundred = Evidence(*simulated_pool(100, EXAMPLES, 10), 10)
    for name in ("df", "cod"):
        ours = exactly(partial(paper.pairwise, name, hundred, SelectorOptions(7)))
        yield speed_up(f"7 of 100, {name}, against the loop for 5 of 48", loop, ours, 1)
    huge = Evidence(*simulated_pool(300, EXAMPLES, 10), 10)
    yield {
        "work": "15 of 300 by comp_cod, until the default budget ends",
        "seconds": seconds(lambda: paper.composite("cod", huge, SelectorOptions(15))),
        "megabytes": peak_megabytes() - imports,
    }


if __name__ == "__main__":
    save("search", measured())
