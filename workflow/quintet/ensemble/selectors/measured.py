"""Selection by any diversity measure on any row set, and by WAD."""

from collections.abc import Callable

import numpy as np

from quintet.ensemble.evidence import Evidence
from quintet.ensemble.measures.registry import MEASURES
from quintet.ensemble.measures.tally import SubsetCounts, VoteCounts
from quintet.ensemble.search import exhaustive
from quintet.ensemble.search.exact import vote_errors
from quintet.ensemble.selectors.choice import Selection, SelectorOptions, selections

_SCALE = 10**12  # values closer than one part in this are a tie


def _in_steps(values: np.ndarray) -> np.ndarray:
    return np.rint(_SCALE * values).astype(np.int64)


def maximise(
    value: Callable[[np.ndarray], np.ndarray],
    sign: int,
    evidence: Evidence,
    options: SelectorOptions,
    work: int = 0,
    whole: Callable[[np.ndarray], np.ndarray] = _in_steps,
) -> list[Selection]:
    """`work` is that of one ensemble's value. `whole` turns values into whole numbers."""

    def cost(ensembles: np.ndarray) -> np.ndarray:
        return whole(-sign * value(ensembles))

    work = work or 200 + 10 * options.size * (options.size + len(evidence.ballots.first))
    best = exhaustive.search(
        cost, evidence.hits, options.size, options.keep, options.search_budget // work
    )
    return selections(best, value(best.ensembles))


def by_measure(
    name: str, rows: str, evidence: Evidence, options: SelectorOptions
) -> list[Selection]:
    def value(ensembles: np.ndarray) -> np.ndarray:
        return MEASURES[name](
            SubsetCounts(VoteCounts(evidence.ballots, evidence.pairs, ensembles), rows)
        )

    return maximise(value, MEASURES[name].prefer, evidence, options)


def wad(rows: str, evidence: Evidence, options: SelectorOptions) -> list[Selection]:
    """The weighted harmonic mean of the vote's accuracy and the disagreement; 0 if either is."""

    def value(ensembles: np.ndarray) -> np.ndarray:
        accuracy = 1 - vote_errors(evidence.ballots, ensembles) / evidence.total
        dm = MEASURES["dm"](
            SubsetCounts(VoteCounts(evidence.ballots, evidence.pairs, ensembles), rows)
        )
        mixed = options.wad_weight * dm + (1 - options.wad_weight) * accuracy
        return np.divide(accuracy * dm, mixed, out=np.zeros(len(dm)), where=mixed > 0)

    return maximise(value, 1, evidence, options)
