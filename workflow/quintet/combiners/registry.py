"""Every combiner: it learns from validation evidence, and predicts the test examples."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from quintet.combiners.stacking import MetaOptions, fit_stack
from quintet.combiners.voting import mean_probabilities, plurality
from quintet.evidence import Evidence


def vote(members: list[int], validation: Evidence, test: Evidence, _: MetaOptions) -> np.ndarray:
    return plurality(test.labels[members], test.classes)


def soft_vote(
    members: list[int], validation: Evidence, test: Evidence, _: MetaOptions
) -> np.ndarray:
    return mean_probabilities(test, members).argmax(axis=1)


def stack(
    name: str, members: list[int], validation: Evidence, test: Evidence, options: MetaOptions
) -> np.ndarray:
    distinct = list(dict.fromkeys(members))
    return fit_stack(name, validation, distinct, options).predict(test.labels[distinct].T)


@dataclass(frozen=True)
class Combiner:
    label: str
    predict: Callable[[list[int], Evidence, Evidence, MetaOptions], np.ndarray]


COMBINERS = {
    "vote": Combiner("Voting", vote),
    "soft_vote": Combiner("Soft voting", soft_vote),
    "stack_tree": Combiner("Stacking, tree", partial(stack, "stack_tree")),
    "stack_bayes": Combiner("Stacking, naive Bayes", partial(stack, "stack_bayes")),
    "stack_mlp": Combiner("Stacking, MLP", partial(stack, "stack_mlp")),
}
