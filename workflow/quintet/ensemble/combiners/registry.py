"""Every combiner: it learns from validation evidence, and predicts the test examples."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from quintet.ensemble.combiners.fitting import fit_ensemble
from quintet.ensemble.combiners.plugins import check_combiner
from quintet.ensemble.combiners.stacking import MetaOptions
from quintet.ensemble.evidence import Evidence
from quintet.plugins import Own, Registry


def combine(
    name: str, members: list[int], validation: Evidence, test: Evidence, options: MetaOptions
) -> np.ndarray:
    """The labels that the ensemble gives to the test examples."""
    return fit_ensemble(name, members, validation, options).predict(test).labels


vote, soft_vote, stack = partial(combine, "vote"), partial(combine, "soft_vote"), combine


@dataclass(frozen=True)
class Combiner:
    label: str
    predict: Callable[[list[int], Evidence, Evidence, MetaOptions], np.ndarray]


_BUILT_IN = {
    "vote": Combiner("Voting", vote),
    "soft_vote": Combiner("Soft voting", soft_vote),
    "weighted_vote": Combiner("Weighted voting", partial(combine, "weighted_vote")),
    "stack_tree": Combiner("Stacking, tree", partial(stack, "stack_tree")),
    "stack_bayes": Combiner("Stacking, naive Bayes", partial(stack, "stack_bayes")),
    "stack_mlp": Combiner("Stacking, MLP", partial(stack, "stack_mlp")),
}


def _adopted(combiner: Own) -> Combiner:
    check_combiner(combiner)
    return Combiner(combiner.name, partial(combine, combiner.name))


COMBINERS = Registry("combiner", _BUILT_IN, _adopted)
