"""Decide which learners enter a race, and in which order."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from quintet.errors import QuintetError
from quintet.learners.learner import Learner, SuppliedLearner
from quintet.learners.pools import Pool, added_pool, read_pools
from quintet.settings import Settings


@dataclass(frozen=True)
class Entrants:
    """A race's learners: all `starters` are tried, and `challengers` in order as time allows."""

    starters: Sequence[Learner]
    challengers: Sequence[Learner] = ()

    def __post_init__(self) -> None:
        counts = Counter(learner.name for learner in self)
        if duplicates := [name for name, count in counts.items() if count > 1]:
            raise QuintetError(f"Two learners are named '{duplicates[0]}'. Rename one.")

    def __iter__(self) -> Iterator[Learner]:
        return iter([*self.starters, *self.challengers])

    @classmethod
    def of(
        cls, added: Sequence[Learner], first: Sequence[Learner], *later: Sequence[Learner]
    ) -> "Entrants":
        """Order the pools, with `added` after the first learner, which ensures some model."""
        challengers = [learner for pool in later for learner in pool]
        return cls([*first[:1], *added, *first[1:]], challengers)


def fit_pools(settings: Settings) -> list[Pool]:
    """Read the pools in the order that `Entrants.of` takes, a user's before later built-in ones."""
    first, *later = read_pools(list(settings.fit_pools)).values()
    later.sort(key=lambda pool: pool.built_in)
    return [added_pool(settings.add_learners), first, *later]


def supplied_learners(estimators: Sequence[tuple[str, Any]]) -> list[Learner]:
    if len(dict(estimators)) < len(estimators):
        raise QuintetError("Two estimators have the same name. Rename one.")
    return [SuppliedLearner(name, "", input="raw", template=model) for name, model in estimators]


def estimator_entrants(
    estimators: Sequence[tuple[str, Any]] | None, added: Any, settings: Settings
) -> Entrants:
    """List the learners of a race, given the `estimators` and `add_learners` of a classifier."""
    added = added or []
    added = added if isinstance(added, list | tuple) else [added]
    paths = tuple(learner for learner in added if isinstance(learner, str))
    pairs = [learner for learner in added if isinstance(learner, tuple)]
    pairs += [
        (type(model).__name__, model) for model in added if not isinstance(model, str | tuple)
    ]
    loaded = added_pool(paths).learners
    if estimators is None:
        pools = [pool.learners for pool in fit_pools(settings)[1:]]
    else:
        pools = [supplied_learners(estimators)]
    return Entrants.of([*supplied_learners(pairs), *loaded], *pools)
