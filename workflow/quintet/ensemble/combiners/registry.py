"""Register every combiner by name. `fitting` says how each is fitted."""

from dataclasses import dataclass

from quintet.ensemble.combiners.logistic_stack import STACK_FEATURES, STACK_PROBABILITIES
from quintet.ensemble.combiners.plugin_rule import check_combiner
from quintet.plugin import Plugin, Registry


@dataclass(frozen=True)
class Combiner:
    label: str
    needs_features: bool = False  # if so, it is for studies and cannot be saved as a model


_BUILT_IN = {
    "vote": Combiner("Voting"),
    "soft_vote": Combiner("Soft voting"),
    "weighted_vote": Combiner("Weighted voting"),
    "stack_tree": Combiner("Stacking, tree"),
    "stack_bayes": Combiner("Stacking, naive Bayes"),
    "stack_mlp": Combiner("Stacking, MLP"),
    STACK_PROBABILITIES: Combiner("Stacking on probabilities"),
    STACK_FEATURES: Combiner("Stacking with features", needs_features=True),
}


def _plugin_combiner(combiner: Plugin) -> Combiner:
    check_combiner(combiner)
    return Combiner(combiner.name)


COMBINERS = Registry("combiner", _BUILT_IN, _plugin_combiner)
