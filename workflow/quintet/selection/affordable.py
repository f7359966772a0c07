"""Beyond the papers: `peak`, and selection that knows what learners cost.

All of it ranks ensembles by one score: the members' mean accuracy, less `BRIER_WEIGHT` times
the Brier score of their soft vote. Mean accuracy is hard to overfit; the Brier score decides
between near equals, in favour of members whose errors cancel. Both are sums of member and pair
terms, so the search is exact.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from quintet.errors import QuintetError
from quintet.evidence import Evidence
from quintet.search.exact import Objective, search
from quintet.selection.choice import Options, Selection, selections

BRIER_WEIGHT = 1 / 16
SCORE_PER_SECOND = 0.3  # a point of accuracy for a thirtieth of a second
_SCALE = 10**9  # scores, and seconds, are searched as whole numbers of this many parts


def _prices(e: Evidence) -> np.ndarray:
    return np.rint(np.asarray(e.seconds) * _SCALE).astype(np.int64)


def price_of(e: Evidence, o: Options, members: Sequence[int]) -> int:
    prices = _prices(e)[list(members)]
    return int(prices.max() if o.cost_members == "slowest" else prices.sum())


def _least_price(e: Evidence, o: Options) -> int:
    return price_of(e, o, np.argsort(_prices(e))[: o.size].tolist())


def within(e: Evidence, o: Options, cap: int | None) -> list[Selection]:
    """The best ensembles whose price is at most `cap`, which must allow at least one."""
    pool, price = np.arange(len(e.hits)), None
    if cap is not None and o.cost_members == "slowest":
        pool = np.flatnonzero(_prices(e) <= cap)
    elif cap is not None:
        price = _prices(e)
    brier = BRIER_WEIGHT * e.brier[np.ix_(pool, pool)] / o.size**2
    terms = brier.diagonal() - e.hits[pool] / (o.size * e.total), 2 * brier
    unary, pair = (np.rint(_SCALE * term).astype(np.int64) for term in terms)
    objective = Objective(e.hits[pool], unary, pair, price=price, cap=cap or 0)
    best = search(objective, o.size, o.keep, o.search_budget)
    return selections(replace(best, ensembles=pool[best.ensembles]), -best.costs / _SCALE)


def front(e: Evidence, o: Options) -> Iterator[Selection]:
    """Every ensemble that nothing cheaper equals, from the best down to the cheapest."""
    o, least = replace(o, keep=1), _least_price(e, o)
    current = within(e, o, None)[0]
    while (price := price_of(e, o, current.members)) > least:
        cheaper = within(e, o, price - 1)[0]
        if cheaper.score < current.score:
            yield current
        current = replace(cheaper, exact=cheaper.exact and current.exact)
    yield current


def peak(e: Evidence, o: Options) -> list[Selection]:
    return within(e, o, None)


def budget(e: Evidence, o: Options) -> list[Selection]:
    least = _least_price(e, o)
    if o.budget is None or round(o.budget * _SCALE) < least:
        enough = np.ceil(least / _SCALE * 1e6) / 1e6
        raise QuintetError(
            f"no {o.size} learners fit a `budget` of {o.budget} s. The least that works is "
            f"{enough:.6f} s."
        )
    return within(e, o, min(round(o.budget * _SCALE), int(_prices(e).sum())))


def _standard_error(e: Evidence, members: Sequence[int]) -> float:
    """Of one accuracy, the members' mean, on this many validation examples."""
    accuracy = e.hits[list(members)].mean() / e.total
    examples = e.total**2 / (e.weights.astype(float) ** 2).sum()  # fewer if they are weighted
    return float(np.sqrt(accuracy * (1 - accuracy) / examples))


def frugal(e: Evidence, o: Options) -> list[Selection]:
    """The cheapest ensemble within a standard error of the best score, if the saving matters.

    On a small table that error is several points and the saving a few milliseconds, so among
    those ensembles a second is worth `SCORE_PER_SECOND`. With `frugal_tolerance`, the margin is
    that many standard errors, and any saving counts.
    """
    points = front(e, o)
    best = next(points)
    errors = 1 if o.frugal_tolerance is None else o.frugal_tolerance
    lowest = best.score - errors * _standard_error(e, best.members)
    near = [best, *takewhile(lambda point: point.score >= lowest, points)]

    def worth(point: Selection) -> float:
        return point.score - SCORE_PER_SECOND * price_of(e, o, point.members) / _SCALE

    chosen = max(near, key=worth) if o.frugal_tolerance is None else near[-1]
    return [chosen, *within(e, o, price_of(e, o, chosen.members))[1:]]
