"""Implement `peak` and the selectors that know what learners cost, which go beyond the papers.

All of it ranks ensembles by one score: the members' mean accuracy, less `BRIER_WEIGHT` times
the Brier score of their soft vote. Mean accuracy is hard to overfit; the Brier score decides
between near equals, in favour of members whose errors cancel. Both are sums of member and pair
terms, so the search is exact.

Under a metric that is no accuracy, the ensembles of lowest Brier score are found exactly, and the
score is the merit of their soft vote.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from quintet.ensemble.evidence import Evidence
from quintet.ensemble.search.exact import Objective, search
from quintet.ensemble.selectors.as_good import cheapest_as_good, standard_error
from quintet.ensemble.selectors.choice import Selection, SelectorOptions, selections
from quintet.ensemble.selectors.rescoring import rescore
from quintet.errors import QuintetError

# These were chosen by judgement.
BRIER_WEIGHT = 1 / 16  # small, so that the Brier score decides only between near equals
SCORE_PER_SECOND = 0.3  # a point of accuracy for a thirtieth of a second
_SCALE = 10**9  # integer parts of a score or a second: fine enough, while sums fit in int64


def _prices(evidence: Evidence) -> np.ndarray:
    return np.rint(np.asarray(evidence.seconds) * _SCALE).astype(np.int64)


def price_of(evidence: Evidence, options: SelectorOptions, members: Sequence[int]) -> int:
    prices = _prices(evidence)[list(members)]
    return int(prices.max() if options.cost_members == "slowest" else prices.sum())


def _least_price(evidence: Evidence, options: SelectorOptions) -> int:
    return price_of(evidence, options, np.argsort(_prices(evidence))[: options.size].tolist())


def best_within_cap(
    evidence: Evidence, options: SelectorOptions, cap: int | None
) -> list[Selection]:
    """Find the best ensembles whose price is at most `cap`, which must allow at least one."""
    pool, price = np.arange(len(evidence.hits)), None
    if cap is not None and options.cost_members == "slowest":
        pool = np.flatnonzero(_prices(evidence) <= cap)
    elif cap is not None:
        price = _prices(evidence)
    counts_hits, size = evidence.scorer.counts_hits, options.size
    brier = (BRIER_WEIGHT if counts_hits else 1) * evidence.brier[np.ix_(pool, pool)] / size**2
    accuracy = evidence.hits[pool] / (size * evidence.total) if counts_hits else 0
    terms = brier.diagonal() - accuracy, 2 * brier
    unary, pair = (np.rint(_SCALE * term).astype(np.int64) for term in terms)
    objective = Objective(evidence.hits[pool], unary, pair, price=price, cap=cap or 0)
    exact = counts_hits or evidence.metric == "brier"
    keep = options.keep if exact else options.shortlisted
    best = search(objective, size, keep, options.search_budget)
    ranked = selections(replace(best, ensembles=pool[best.ensembles]), -best.costs / _SCALE)
    return ranked if counts_hits else rescore(ranked, evidence.soft_merit, options.keep, exact)


def _descend(evidence: Evidence, options: SelectorOptions) -> Iterator[Selection]:
    options, least = replace(options, keep=1), _least_price(evidence, options)
    current = best_within_cap(evidence, options, None)[0]
    while (price := price_of(evidence, options, current.members)) > least:
        cheaper = best_within_cap(evidence, options, price - 1)[0]
        if cheaper.score < current.score:
            yield current
        current = replace(cheaper, exact=cheaper.exact and current.exact)
    yield current


def front(evidence: Evidence, options: SelectorOptions) -> Iterator[Selection]:
    """Yield every ensemble that nothing cheaper equals, from the best down to the cheapest."""
    if evidence.scorer.counts_hits:
        return _descend(evidence, options)
    points = list(_descend(evidence, options))  # a cheaper short list may hold a better ensemble
    return (p for i, p in enumerate(points) if all(p.score > q.score for q in points[i + 1 :]))


def peak(evidence: Evidence, options: SelectorOptions) -> list[Selection]:
    return best_within_cap(evidence, options, None)


def budget(evidence: Evidence, options: SelectorOptions) -> list[Selection]:
    least = _least_price(evidence, options)
    if options.budget is None or round(options.budget * _SCALE) < least:
        enough = np.ceil(least / _SCALE * 1e6) / 1e6
        raise QuintetError(
            f"no {options.size} learners fit a `budget` of {options.budget} s. The least that "
            f"works is {enough:.6f} s."
        )
    return best_within_cap(
        evidence, options, min(round(options.budget * _SCALE), int(_prices(evidence).sum()))
    )


def frugal(evidence: Evidence, options: SelectorOptions) -> list[Selection]:
    """Pick the cheapest ensemble within a standard error of the best, if the saving matters.

    On a small table that error is several points and the saving a few milliseconds, so among
    those ensembles a second is worth `SCORE_PER_SECOND`. With `frugal_tolerance`, the margin is
    that many standard errors, and any saving counts.
    """
    points = front(evidence, options)
    best = next(points)
    tolerance = 1 if options.frugal_tolerance is None else options.frugal_tolerance
    lowest = best.score - tolerance * standard_error(evidence, best.members)

    def cost(point: Selection) -> float:
        seconds = price_of(evidence, options, point.members) / _SCALE
        return SCORE_PER_SECOND * seconds - point.score * (options.frugal_tolerance is None)

    def as_good(point: Selection) -> bool:
        return point.score >= lowest

    chosen = cheapest_as_good([best, *takewhile(as_good, points)], cost, as_good)
    return [
        chosen,
        *best_within_cap(evidence, options, price_of(evidence, options, chosen.members))[1:],
    ]
