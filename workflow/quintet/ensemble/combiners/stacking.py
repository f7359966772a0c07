"""Simple stacking: a meta-learner that sees the members' labels, as categories, and no more."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from quintet.ensemble.combination import MetaModel
from quintet.ensemble.combiners import shortcuts
from quintet.ensemble.combiners.tree_growth import grow_tree
from quintet.ensemble.evidence import Evidence
from quintet.settings import Settings

WEKA_META_LEARNERS = {
    "stack_tree": "weka.classifiers.trees.J48",
    "stack_bayes": "weka.classifiers.bayes.NaiveBayes",
    "stack_mlp": "weka.classifiers.functions.MultilayerPerceptron",
}
_CROSS_VALIDATION_FOLDS = 3


@dataclass(frozen=True)
class MetaOptions:
    """`weka_meta_learners` lists the stacking combiners that use Weka's meta-learner."""

    seed: int = Settings.seed
    weka_meta_learners: tuple[str, ...] = Settings.weka_meta_learners
    weka_jar: str | None = Settings.weka_jar


def tree(classes: int, examples: float, seed: int) -> Any:
    """Like J48: entropy splits, two examples to a leaf, and pruned."""
    from sklearn.tree import DecisionTreeClassifier

    least = min(0.5, 2 / examples)
    return DecisionTreeClassifier(
        criterion="entropy", min_weight_fraction_leaf=least, ccp_alpha=least, random_state=seed
    )


def bayes(classes: int, examples: float, seed: int) -> Any:
    from sklearn.naive_bayes import CategoricalNB

    return CategoricalNB(min_categories=classes)


def mlp(classes: int, examples: float, seed: int) -> Any:
    from sklearn.neural_network import MLPClassifier

    hidden = min(max(8, 3 * classes), 32)
    return MLPClassifier((hidden,), solver="lbfgs", alpha=1.0, max_iter=40, random_state=seed)


@dataclass(frozen=True)
class MetaLearner:
    """`build` gives the unfitted scikit-learn model, and `shortcut` fits its equal."""

    build: Callable[[int, float, int], Any]
    one_hot: bool
    shortcut: Callable[..., MetaModel]


META_LEARNERS = {
    "stack_tree": MetaLearner(tree, True, grow_tree),
    "stack_bayes": MetaLearner(bayes, False, shortcuts.naive_bayes),
    "stack_mlp": MetaLearner(mlp, True, shortcuts.perceptron),
}


def collapse(table: np.ndarray, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows of a table of labels, and each row's position among them."""
    key = np.zeros(len(table), np.int64)
    for column in table.T:
        if key.max() >= 2**62 // classes:
            key = np.unique(key, return_inverse=True)[1]
        key = key * classes + column
    _, first, position = np.unique(key, return_index=True, return_inverse=True)
    return table[first], position


class Stack:
    """A fitted meta-learner. Tables have shape (examples, members).

    A meta table has few distinct rows, so they are fitted once each with a weight.
    """

    def __init__(
        self,
        combiner: str,
        table: np.ndarray,
        truth: np.ndarray,
        weights: np.ndarray,
        classes: int,
        options: MetaOptions,
    ) -> None:
        self.classes, self.in_weka = classes, combiner in options.weka_meta_learners
        learner = META_LEARNERS[combiner]
        self.one_hot = learner.one_hot
        rows, weights = np.column_stack([table, truth]), weights / weights.mean()
        # Weka's perceptron scales its step by the weight, so there collapsing is not the same.
        if not (self.in_weka and combiner == "stack_mlp"):
            rows, position = collapse(rows, classes)
            weights = np.bincount(position, weights)
        self._examples = rows[:, :-1], rows[:, -1], weights
        self.fitted: MetaModel
        if self.in_weka:
            from quintet.ensemble.combiners.weka_meta import WekaMeta

            path = WEKA_META_LEARNERS[combiner]
            self.fitted = WekaMeta(path, *self._examples, classes, options.weka_jar)
        else:
            self._estimator = learner.build(classes, len(truth), options.seed)
            self.fitted = learner.shortcut(self._estimator, *self._examples, classes)

    @cached_property
    def model(self) -> Any:
        """The meta-learner as scikit-learn or Weka itself fits it, to check `fitted` against."""
        if self.in_weka:
            return vars(self.fitted)["classifier"]
        table, truth, weights = self._examples
        inputs = np.eye(self.classes)[table].reshape(len(table), -1) if self.one_hot else table
        with warnings.catch_warnings(action="ignore"):  # the perceptron stops early by design
            return self._estimator.fit(inputs, truth, sample_weight=weights)

    def predict(self, table: np.ndarray) -> np.ndarray:
        return self.fitted(table)


def fit_stack(combiner: str, evidence: Evidence, members: list[int], options: MetaOptions) -> Stack:
    table = evidence.labels[members].T
    return Stack(combiner, table, evidence.truth, evidence.weights, evidence.classes, options)


def cross_validated(
    combiner: str, evidence: Evidence, members: list[int], options: MetaOptions
) -> np.ndarray:
    """The meta-learner's probabilities for each example when it is held out, with its group."""
    from quintet.data.splits.splitting import assign_folds

    table, truth, weights = evidence.labels[members].T, evidence.truth, evidence.weights
    fold = assign_folds(truth, _CROSS_VALIDATION_FOLDS, options.seed, evidence.groups)
    probabilities = np.zeros((len(truth), evidence.classes))
    for number in np.unique(fold):
        out = fold == number
        rest = out if out.all() else ~out  # a single group has nothing to be held out from
        stack = Stack(combiner, table[rest], truth[rest], weights[rest], evidence.classes, options)
        probabilities[out] = stack.fitted.class_probabilities(table[out])
    return probabilities


def cross_validated_hits(
    combiner: str, evidence: Evidence, members: list[int], options: MetaOptions
) -> int:
    """The weight of the examples that the meta-learner gets right when they are held out."""

    def hits() -> int:
        labels = cross_validated(combiner, evidence, members, options).argmax(axis=1)
        return int(evidence.weights[labels == evidence.truth].sum())

    # The composites' short lists overlap, and for a small pool they are the same.
    return int(evidence.remembered((combiner, tuple(members), repr(options)), hits))
