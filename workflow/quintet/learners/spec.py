"""Descriptions of learners."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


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
        """Why the learner should not be tried on data of this size; empty if it may."""
        if self.max_rows and rows > self.max_rows:
            return f"too costly in rows: {rows:,} is over its max_rows of {self.max_rows:,}"
        if self.max_classes and classes > self.max_classes:
            return f"too costly in classes: {classes} is over its max_classes of {self.max_classes}"
        return ""


@dataclass(frozen=True)
class Supplied(Learner):
    """A learner that is given as an unfitted classifier, and takes the table as it is."""

    template: Any = None


def placed_learners(pool: dict[str, Any], folders: list[str]) -> list[Learner]:
    """The learners of `Pool.content`, each with the folder of the user's own modules."""
    entries = zip(pool["learners"], folders, strict=True)
    return [Learner(**fields | {"folder": folder}) for fields, folder in entries]


class LearnerFailure(Exception):
    """A learner gave no predictions. `status` is the word for it in `learners.csv`."""

    def __init__(self, status: str, reason: str) -> None:
        super().__init__(status, reason)
        self.status, self.reason = status, reason
