"""The nine selectors of the selection paper, section 3."""

from fractions import Fraction
from math import comb

import numpy as np

from quintet.combiners.stacking import MetaOptions, cross_validated_hits
from quintet.evidence import Evidence
from quintet.measures.pairs import pair_sums
from quintet.measures.registry import MEASURES
from quintet.search import exhaustive
from quintet.search.exact import Objective, search
from quintet.search.ranking import Ranking, rank
from quintet.selection.choice import Options, Selection, selections


def accuracy(e: Evidence, o: Options) -> list[Selection]:
    best = search(Objective(e.hits, unary=-e.hits), o.size, o.keep, o.search_budget)
    return selections(best, -best.costs / (o.size * e.total))


def random(e: Evidence, o: Options) -> list[Selection]:
    members = np.sort(np.random.default_rng(o.seed).permutation(len(e.hits))[: o.size])
    return [Selection(tuple(members.tolist()), float(e.hits[members].mean() / e.total), True)]


def pairwise(measure: str, e: Evidence, o: Options) -> list[Selection]:
    """The best mean DF, DM, H or COD over pairs."""
    sign = -MEASURES[measure].prefer
    objective = Objective(e.hits, pair=sign * e.pairs.count(measure))
    best = search(objective, o.size, o.keep, o.search_budget)
    return selections(best, sign * best.costs / (o.pairs * e.pairs.n))


def _search_or_shortcut(objective: Objective, o: Options, keep: int) -> Ranking:
    if o.first_combinations:
        return exhaustive.scan(objective, objective.hits, o.size, keep, o.first_combinations)
    return search(objective, o.size, keep, o.search_budget)


def sorted_(e: Evidence, o: Options) -> list[Selection]:
    """The highest COD among the k ensembles of lowest DF."""
    k = min(int(o.k), comb(len(e.hits), o.size))
    top = _search_or_shortcut(Objective(e.hits, pair=e.pairs.count("df")), o, k)
    cod = pair_sums(e.pairs.count("cod"), top.ensembles)
    best = rank(top.ensembles, -cod, e.hits, o.keep, top.exact)
    return selections(best, -best.costs / (o.pairs * e.pairs.n))


def _composite_objective(measure: str, e: Evidence, o: Options) -> tuple[Objective, int]:
    """Whole-number costs with score = 1 - cost / scale, and that scale."""
    alpha = Fraction(o.alpha).limit_denominator(10_000)
    sameness = e.pairs.count("df") if measure == "df" else e.pairs.n - e.pairs.count("cod")
    # The two terms are over different totals only under balanced accuracy.
    per_count = round(e.total / e.pairs.n)
    pair = (alpha.denominator - alpha.numerator) * per_count * sameness
    objective = Objective(e.hits, pair=pair, ballots=e.ballots, per_error=alpha.numerator * o.pairs)
    return objective, alpha.denominator * o.pairs * e.total


def composite(measure: str, e: Evidence, o: Options) -> list[Selection]:
    """The best alpha * vote accuracy + (1 - alpha) * diversity, which is 1 - DF or COD."""
    objective, scale = _composite_objective(measure, e, o)
    best = _search_or_shortcut(objective, o, o.keep)
    return selections(best, 1 - best.costs / scale)


def restack(
    measure: str,
    shortlist: list[Selection],
    combiner: str,
    e: Evidence,
    o: Options,
    meta: MetaOptions,
) -> list[Selection]:
    """Score a composite's best voting ensembles again, by the meta-learner's accuracy."""
    objective, scale = _composite_objective(measure, e, o)
    ensembles = np.array([candidate.members for candidate in shortlist])
    hits = np.array([cross_validated_hits(combiner, e, m, meta) for m in ensembles.tolist()])
    costs = pair_sums(objective.pair, ensembles) + objective.per_error * (e.total - hits)
    best = rank(ensembles, costs, e.hits, o.keep)
    return selections(best, 1 - best.costs / scale)
