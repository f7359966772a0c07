"""Estimate the memory and run time to ask a scheduler for. Both double with every retry."""

from math import ceil
from pathlib import Path
from typing import Any

# Unless a source is named, the numbers in this file were chosen by judgement. Asking for too little
# costs a retry, and asking for too much a longer wait in the queue.
_PYTHON_MB = 600  # the interpreter with pandas, scikit-learn and numba loaded
_FORESTS_HELD, _COMPILING_MB = 10, 400
MAX_SUBMIT_HOST_MB = 1500  # reading that needs more goes to a node
_DEFAULT_SHAPE = {"rows": 1000, "features": 20, "categorical": 0, "classes": 2}  # before reading


def for_attempt(amount: float, attempt: int) -> int:
    return ceil(amount * 2 ** (attempt - 1))


def _encoded_shape(summary: dict[str, Any]) -> tuple[int, int, int]:
    """Count the rows, the columns after encoding, and the classes."""
    counts = _DEFAULT_SHAPE | summary
    return counts["rows"], counts["features"] + 8 * counts["categorical"], counts["classes"]


def reading_mb(file: Path | None) -> float:
    """Estimate the memory for reading: many times a file's size, and more if it is compressed."""
    if file is None or not file.is_file():
        return 2000
    compressed = file.suffix.lower() in (".gz", ".zip", ".parquet", ".xlsx")
    return _PYTHON_MB + 400 + (60 if compressed else 15) * file.stat().st_size / 2**20


def training_mb(summary: dict[str, Any], learners: int, memory_limit_mb: int) -> float:
    """Add up the data in the supervisor and the worker, one fold's predictions, and a learner."""
    rows, columns, classes = _encoded_shape(summary)
    return _PYTHON_MB + memory_limit_mb + rows * (32 * columns + 12 * learners * classes) / 2**20


def training_minutes(summary: dict[str, Any], fits: int, time_limit: float) -> float:
    """Allow each fit several times the built-in pools' average, but no more than the limit."""
    rows, columns, classes = _encoded_shape(summary)
    return 10 + fits * min(time_limit, 0.5 + 2e-6 * rows * (columns + 10 * classes)) / 60


def forest_bytes(rows: int, classes: int) -> float:
    """Size the largest fitted learner: 100 trees of two nodes a leaf, with a share per class."""
    min_leaf_rows = max(1, rows // min(4000, 40_000 // classes))  # as in `modern.forest`
    return 100 * 2 * 0.8 * rows / min_leaf_rows * (64 + 8 * classes)


def fitting_mb(summary: dict[str, Any], workers: int) -> float:
    """Estimate the memory for a fit.

    It covers the data, the trials and the fitted learners in the supervisor, the members again as
    they are compiled and saved, and a learner's dense inputs in each worker.
    """
    rows, columns, classes = _encoded_shape(summary)
    dense_bytes = min(rows, 10**6) * min(9 * columns, columns + 600) * 4
    held_bytes = rows * (24 * columns + 100 * classes) + (_FORESTS_HELD + workers) * forest_bytes(
        rows, classes
    )
    return _PYTHON_MB + _COMPILING_MB + held_bytes / 2**20 + workers * (400 + dense_bytes / 2**20)


def analysis_mb(summary: dict[str, Any], learners: int) -> float:
    rows, _, classes = _encoded_shape(summary)
    return _PYTHON_MB + 400 + rows * learners * (16 + 16 * classes) / 2**20


def analysis_minutes(summary: dict[str, Any], ensembles: int) -> float:
    rows, _, classes = _encoded_shape(summary)
    return 10 + ensembles * (1 + 2e-6 * rows * classes) / 60
