"""Fit an `Ensemble` of chosen members, on validation evidence alone."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from quintet.ensemble.combination import ALONE, Ensemble, is_soft
from quintet.ensemble.combiners.logistic_stack import STACK_PROBABILITIES, LogisticStack
from quintet.ensemble.combiners.plugin_rule import PluginRule
from quintet.ensemble.combiners.stacking import META_LEARNERS, MetaOptions, fit_stack
from quintet.ensemble.combiners.weighting import WEIGHTED_VOTE, solver_for, weighted_vote
from quintet.ensemble.evidence import Evidence
from quintet.plugin import is_plugin

VOTES = ("vote", "soft_vote")  # the combiners that take a selector's weights


def fit_ensemble(
    combiner: str,
    members: Sequence[int],
    validation: Evidence,
    options: MetaOptions,
    weights: Sequence[float] | None = None,
) -> Ensemble:
    """Fit the meta-learner and the threshold, where there are any.

    A member is weighted by being repeated, or in a vote by a selector's `weights`.
    """
    counts: dict[int, float] = dict(Counter(map(int, members)))
    if weights and combiner in VOTES:
        counts = dict(zip(map(int, members), weights, strict=True))
    elif combiner == STACK_PROBABILITIES:
        counts = dict.fromkeys(counts, 1)
    if combiner == WEIGHTED_VOTE:
        return weighted_vote(solver_for(validation)(tuple(sorted(counts))), validation)
    ensemble = Ensemble(tuple(counts), tuple(counts.values()), combiner, validation.classes)
    if combiner == "vote" and (seconds := validation.seconds) is not None:
        ensemble = replace(ensemble, order=tuple(sorted(counts, key=seconds.__getitem__)))
    if combiner in META_LEARNERS:
        stack = fit_stack(combiner, validation, list(counts), options)
        ensemble = replace(ensemble, meta=stack)
    if combiner == STACK_PROBABILITIES:
        ensemble = replace(
            ensemble, rule=LogisticStack.fitted(ensemble.stacked(validation), validation)
        )
    if is_plugin(combiner):
        rule = PluginRule.fitted(combiner, ensemble.stacked(validation), validation.truth)
        ensemble = replace(ensemble, rule=rule)
    if not validation.wants_threshold(soft=is_soft(combiner) or combiner == ALONE):
        return ensemble
    return replace(ensemble, threshold=validation.threshold(ensemble.probabilities(validation)))
