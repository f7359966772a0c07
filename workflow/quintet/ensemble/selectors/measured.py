"""Select by any diversity measure on any row set, or by WAD."""

from collections.abc import Callable

import numpy as np

from quintet.ensemble.evidence import Evidence
from quintet.ensemble.measures.registry import MEASURES
from quintet.ensemble.measures.tally import SubsetCounts, VoteCounts
from quintet.ensemble.search import exhaustive
from quintet.ensemble.search.exact import vote_errors
from quintet.ensemble.selectors.choice import Selection, SelectorOptions, selections

_SCALE = 10**12  # closer values tie; by judgement, above rounding error and well within int64


def _to_fixed_point(values: np.ndarray) -> np.ndarray:
    return np.rint(_SCALE * values).astype(np.int64)


def maximise(
    value: Callable[[np.ndarray], np.ndarray],
    sign: int,
    evidence: Evidence,
    options: SelectorOptions,
    work: int = 0,
    to_integers: Callable[[np.ndarray], np.ndarray] = _to_fixed_point,
) -> list[Selection]:
    """Find the ensembles with the highest `sign * value`.

    `work` is what one ensemble's value costs, in units of the search budget.
    """

    def cost(ensembles: np.ndarray) -> np.ndarray:
        return to_integers(-sign * value(ensembles))

    work = work or 200 + 10 * options.size * (options.size + len(evidence.packed.first))
    best = exhaustive.search(
        cost, evidence.hits, options.size, options.keep, options.search_budget // work
    )
    return selections(best, value(best.ensembles))


def select_by_measure(
    name: str, rows: str, evidence: Evidence, options: SelectorOptions
) -> list[Selection]:
    def value(ensembles: np.ndarray) -> np.ndarray:
        return MEASURES[name](
            SubsetCounts(VoteCounts(evidence.packed, evidence.pairs, ensembles), rows)
        )

    return maximise(value, MEASURES[name].prefer, evidence, options)


def wad(rows: str, evidence: Evidence, options: SelectorOptions) -> list[Selection]:
    """Maximise the weighted harmonic mean of vote accuracy and disagreement (0 if either is)."""

    def value(ensembles: np.ndarray) -> np.ndarray:
        accuracy = 1 - vote_errors(evidence.packed, ensembles) / evidence.total
        dm = MEASURES["dm"](
            SubsetCounts(VoteCounts(evidence.packed, evidence.pairs, ensembles), rows)
        )
        mixed = options.wad_weight * dm + (1 - options.wad_weight) * accuracy
        return np.divide(accuracy * dm, mixed, out=np.zeros(len(dm)), where=mixed > 0)

    return maximise(value, 1, evidence, options)
