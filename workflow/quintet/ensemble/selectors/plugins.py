"""Select by a user's selector or measure."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from operator import index
from typing import Any

import numpy as np

from quintet.ensemble.evidence import Evidence
from quintet.ensemble.measures.plugins import measure_value, pair_values
from quintet.ensemble.search.exact import Objective, search
from quintet.ensemble.selectors.choice import Selection, SelectorOptions, selections
from quintet.ensemble.selectors.measured import maximise
from quintet.plugin import Plugin, read_only

# Both were chosen by judgement.
_SCALE = 10**12  # parts of the largest value: closer values tie, and sums still fit in int64
_WORK_PER_CALL = 100_000  # in units of the search budget, which by default allows 30,000 calls


def _position(key: Any, names: Sequence[str]) -> int:
    return names.index(key) if isinstance(key, str) else -1 if isinstance(key, bool) else index(key)


def run_selector(selector: Plugin, evidence: Evidence, options: SelectorOptions) -> list[Selection]:
    """Run a user's selector. The score is the members' mean merit, and a repeat votes twice."""
    guarded = replace(
        evidence,
        labels=read_only(evidence.labels),
        truth=read_only(evidence.truth),
        load=lambda learner: read_only(evidence.probabilities(learner)),
        seconds=None if evidence.seconds is None else evidence.seconds.copy(),
        names=tuple(evidence.names),
        load_features=lambda: evidence.features.copy(),
    )
    seed = int(np.random.default_rng(options.seed).integers(2**31))
    result = selector(guarded, options.size, **({"seed": seed} if selector.has("seed") else {}))
    learners, members, weights = len(evidence.labels), list[int](), None
    with suppress(TypeError, ValueError):
        if hasattr(result, "items"):  # a dict or a series
            weights = np.array([weight for _, weight in result.items()], float)
        members = [
            _position(key, evidence.names) for key in (result if weights is None else dict(result))
        ]
    if isinstance(result, str) or not members or min(members) < 0 or max(members) >= learners:
        raise selector.fault(
            f"returned {result!r:.60}. It must return learners' names or positions, 0 to "
            f"{learners - 1}: as a list, or as the keys of a dict of weights."
        )
    if weights is None:
        return [Selection(tuple(sorted(members)), float(evidence.merits[members].mean()), False)]
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise selector.fault(f"returned {result!r:.60}. Weights must be from 0 up, and not all 0.")
    score = float(np.average(evidence.merits[members], weights=weights))
    return [Selection.weighted(np.bincount(members, weights, learners), score)]


def select_by_pairs(
    measure: Plugin, evidence: Evidence, options: SelectorOptions
) -> list[Selection]:
    table = pair_values(measure, evidence.labels, evidence.truth)
    costs = np.rint(-measure.sign * _SCALE * table / (np.abs(table).max() or 1)).astype(np.int64)
    objective = Objective(evidence.hits, pair=costs)
    best = search(objective, options.size, options.keep, options.search_budget)
    sums = np.array([table[np.ix_(members, members)].sum() for members in best.ensembles])
    return selections(best, sums / (2 * options.pairs))


def select_by_ensembles(
    measure: Plugin, evidence: Evidence, options: SelectorOptions
) -> list[Selection]:
    def value(ensembles: np.ndarray) -> np.ndarray:
        return np.array(
            [measure_value(measure, evidence.labels[m], evidence.truth) for m in ensembles]
        )

    return maximise(value, measure.sign, evidence, options, _WORK_PER_CALL, _to_ordered_integers)


def _to_ordered_integers(values: np.ndarray) -> np.ndarray:
    """Map values of any size to integers in the same order, with room left for sums."""
    return np.asarray(
        np.sign(values) * (np.abs(values).astype(float).view(np.int64) >> 12), np.int64
    )
