"""Describe a learner, and the ways in which it can fail."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from traceback import walk_tb
from typing import Any

from quintet.errors import brief

UNAVAILABLE = "unavailable"


@dataclass(frozen=True)
class Learner:
    """One entry of a pool. `path` is a Python import path, or a Java class for Weka."""

    name: str
    path: str
    engine: str = "sklearn"
    family: str = "misc"
    params: dict[str, Any] = field(default_factory=dict)
    steps: list[dict[str, Any]] = field(default_factory=list)
    input: str = "scaled"
    options: str = ""
    max_rows: int | None = None
    max_classes: int | None = None
    folder: str = ""  # where the user's own modules may lie

    def refusal(self, rows: int, classes: int) -> str:
        """Say why the learner should skip data of this size, or return "" if it may run."""
        if self.max_rows and rows > self.max_rows:
            return f"too costly in rows: {rows:,} is over its max_rows of {self.max_rows:,}"
        if self.max_classes and classes > self.max_classes:
            return f"too costly in classes: {classes} is over its max_classes of {self.max_classes}"
        return ""


@dataclass(frozen=True)
class SuppliedLearner(Learner):
    """A learner that is given as an unfitted classifier, and takes the table as it is."""

    template: Any = None


def learners_from_content(pool: dict[str, Any], folders: list[str]) -> list[Learner]:
    """Rebuild the learners of `Pool.content`, each with the folder of the user's modules."""
    entries = zip(pool["learners"], folders, strict=True)
    return [Learner(**fields | {"folder": folder}) for fields, folder in entries]


class LearnerFailure(Exception):
    """The reason that a learner gave no predictions. `status` is its word in `learners.csv`."""

    def __init__(self, status: str, reason: str) -> None:
        super().__init__(status, reason)
        self.status, self.reason = status, reason

    @classmethod
    def of(cls, error: Exception) -> LearnerFailure:
        """Classify an error. One that is raised during an import is blamed on the installation."""
        if isinstance(error, MemoryError):
            return cls("memory", brief(error))
        importing = any(f.f_code.co_name == "<module>" for f, _ in walk_tb(error.__traceback__))
        if not (importing or isinstance(error, ImportError)):
            return cls("failed", brief(error))
        fix = "Install or repair that package"
        if re.search(r"\blibg?omp\b", str(error)):
            fix = "Install OpenMP, as with `apt install libgomp1` or `brew install libomp`"
        return cls(UNAVAILABLE, f"a package cannot be loaded ({brief(error)}). {fix}")
