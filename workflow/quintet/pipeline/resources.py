"""Memory and run time to ask a scheduler for. Both double with every retry."""

from math import ceil
from pathlib import Path
from typing import Any

_PYTHON_MB = 600  # the interpreter with pandas, scikit-learn and numba loaded
_FORESTS_HELD, _COMPILING_MB = 10, 400
MOST_ON_SUBMIT_HOST_MB = 1500
_TYPICAL = {"rows": 1000, "features": 20, "categorical": 0, "classes": 2}


def grown(amount: float, attempt: int) -> int:
    return ceil(amount * 2 ** (attempt - 1))


def _shape(about: dict[str, Any]) -> tuple[int, int, int]:
    """Rows, columns after encoding, and classes."""
    known = _TYPICAL | about
    return known["rows"], known["features"] + 8 * known["categorical"], known["classes"]


def reading_mb(file: Path | None) -> float:
    """Reading takes many times a file's size, and more if the file is compressed."""
    if file is None or not file.is_file():
        return 2000
    packed = file.suffix.lower() in (".gz", ".zip", ".parquet", ".xlsx")
    return _PYTHON_MB + 400 + (60 if packed else 15) * file.stat().st_size / 2**20


def training_mb(about: dict[str, Any], learners: int, memory_limit_mb: int) -> float:
    """The data in the supervisor and the worker, one fold's predictions, and one learner."""
    rows, columns, classes = _shape(about)
    return _PYTHON_MB + memory_limit_mb + rows * (32 * columns + 12 * learners * classes) / 2**20


def training_minutes(about: dict[str, Any], fits: int, time_limit: float) -> float:
    """Several times what the built-in pools average per fit, and never more than the limit."""
    rows, columns, classes = _shape(about)
    return 10 + fits * min(time_limit, 0.5 + 2e-6 * rows * (columns + 10 * classes)) / 60


def forest_bytes(rows: int, classes: int) -> float:
    """The largest fitted learner: 100 trees of two nodes a leaf, with a share for each class."""
    least_leaf = max(1, rows // min(4000, 40_000 // classes))
    return 100 * 2 * 0.8 * rows / least_leaf * (64 + 8 * classes)


def fitting_mb(about: dict[str, Any], workers: int) -> float:
    """The data, the trials and the fitted learners in the supervisor, the members again as they are
    compiled and saved, and a learner's dense inputs in each worker."""
    rows, columns, classes = _shape(about)
    dense = min(rows, 10**6) * min(9 * columns, columns + 600) * 4
    held = rows * (24 * columns + 100 * classes) + (_FORESTS_HELD + workers) * forest_bytes(
        rows, classes
    )
    return _PYTHON_MB + _COMPILING_MB + held / 2**20 + workers * (400 + dense / 2**20)


def analysis_mb(about: dict[str, Any], learners: int) -> float:
    rows, _, classes = _shape(about)
    return _PYTHON_MB + 400 + rows * learners * (16 + 16 * classes) / 2**20


def analysis_minutes(about: dict[str, Any], ensembles: int) -> float:
    rows, _, classes = _shape(about)
    return 10 + ensembles * (1 + 2e-6 * rows * classes) / 60
