"""What a selector is given, and what it returns."""

from dataclasses import dataclass

import numpy as np

from quintet.search.exact import DEFAULT_BUDGET
from quintet.search.ranking import Ranking


@dataclass(frozen=True)
class Options:
    """The config keys of the same names. `keep` is the winner plus its runners-up."""

    size: int = 5
    alpha: float = 0.5
    k: int = 1000
    first_combinations: int | None = None
    search_budget: int = DEFAULT_BUDGET
    seed: int | tuple[int, ...] = 1
    wad_weight: float = 0.5
    greedy_rounds: int = 50
    cost_members: str = "slowest"
    budget: float | None = None
    frugal_tolerance: float | None = None
    keep: int = 1

    @property
    def pairs(self) -> int:
        return self.size * (self.size - 1) // 2


@dataclass(frozen=True)
class Selection:
    """`members` are learner indices, ascending; `score` is the selector's own criterion.

    `exact` says that no other ensemble is better by that criterion.
    """

    members: tuple[int, ...]
    score: float
    exact: bool


def selections(ranking: Ranking, scores: np.ndarray) -> list[Selection]:
    return [
        Selection(tuple(members), float(value), bool(ranking.exact))
        for members, value in zip(ranking.ensembles.tolist(), scores, strict=True)
    ]
