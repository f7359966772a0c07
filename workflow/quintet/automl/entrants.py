"""Who takes part in a race, and in which order."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from quintet.errors import QuintetError
from quintet.learners.learner import Learner, SuppliedLearner
from quintet.learners.pools import Pool, added_pool, read_pools
from quintet.settings import Settings


@dataclass(frozen=True)
class Entrants:
    """All `starters` are tried, and the `challengers` in order as time allows."""

    starters: Sequence[Learner]
    challengers: Sequence[Learner] = ()

    def __post_init__(self) -> None:
        if twice := [
            name for name, count in Counter(one.name for one in self).items() if count > 1
        ]:
            raise QuintetError(f"Two learners are named '{twice[0]}'. Rename one.")

    def __iter__(self) -> Iterator[Learner]:
        return iter([*self.starters, *self.challengers])

    @classmethod
    def of(
        cls, added: Sequence[Learner], first: Sequence[Learner], *later: Sequence[Learner]
    ) -> "Entrants":
        """The `added` follow the first learner, which is there to make sure of some model."""
        return cls([*first[:1], *added, *first[1:]], [one for pool in later for one in pool])


def fit_pools(settings: Settings) -> list[Pool]:
    """The arguments of `Entrants.of`. Of the later pools, a user's own come first."""
    first, *later = read_pools(list(settings.fit_pools)).values()
    later.sort(key=lambda pool: pool.built_in)
    return [added_pool(settings.add_learners), first, *later]


def supplied(named: Sequence[tuple[str, Any]]) -> list[Learner]:
    if len(dict(named)) < len(named):
        raise QuintetError("Two estimators have the same name. Rename one.")
    return [SuppliedLearner(name, "", input="raw", template=model) for name, model in named]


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
    named, *pools = (pool.learners for pool in fit_pools(replace(settings, add_learners=paths)))
    pools = pools if estimators is None else [supplied(estimators)]
    return Entrants.of([*supplied(pairs), *named], *pools)
