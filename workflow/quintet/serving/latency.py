"""How long a model takes from raw columns to its answer."""

import warnings
from collections.abc import Callable, Sequence
from statistics import median
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from quintet.data.reader import ColumnReader

BATCH_ROWS = 1000
_SINGLE_ROWS = 40
_FEWEST_PASSES = 3


class Latency(NamedTuple):
    """Wall time on one thread: for a frame of one row, and per row of a frame of `BATCH_ROWS`."""

    one_row_ms: float
    per_row_us: float


def as_given(features: pd.DataFrame, reader: ColumnReader) -> pd.DataFrame:
    """Typed rows as `pandas.read_csv` would give them: categories and dates are text."""
    rows = features.astype(dict.fromkeys(features.select_dtypes("category"), "str"))
    for name in (name for name, kind in reader.features.items() if kind == "date"):
        moments = pd.to_datetime((86_400 * rows[name]).round(), unit="s", errors="coerce")
        rows[name] = moments.dt.strftime("%Y-%m-%d %H:%M:%S")
    return rows.reset_index(drop=True).copy()


def _seconds_each(answer: Callable[[Any], Any], calls: Sequence[Any], seconds: float) -> float:
    """The median over passes of the mean over calls, so that rows which a gate passes on count.

    A slow model gets fewer calls in a pass.
    """
    began = perf_counter()
    for count, rows in enumerate(calls, 1):  # noqa: B007 (the count is used below)
        answer(rows)
        if perf_counter() - began > seconds / _FEWEST_PASSES:
            break
    passes: list[float] = []
    while len(passes) < _FEWEST_PASSES or perf_counter() - began < seconds:
        start = perf_counter()
        for rows in calls[:count]:
            answer(rows)
        passes.append((perf_counter() - start) / count)
    return median(passes)


def measure(
    answer: Callable[[Any], Any], reader: ColumnReader, features: pd.DataFrame, seconds: float
) -> Latency:
    """Takes about `seconds`, on rows spread evenly over the typed `features`."""

    def spread(count: int) -> np.ndarray:
        return ((np.arange(count) + 0.5) * len(features) / count).astype(int)

    batch = as_given(features.iloc[spread(BATCH_ROWS)], reader)
    step = BATCH_ROWS // _SINGLE_ROWS
    singles = [batch[start : start + 1] for start in range(step // 2, BATCH_ROWS, step)]
    with warnings.catch_warnings(action="ignore"):
        one_row, whole = (_seconds_each(answer, calls, seconds / 2) for calls in (singles, [batch]))
    return Latency(float(f"{1e3 * one_row:.3g}"), float(f"{1e6 * whole / BATCH_ROWS:.3g}"))
