"""Simple stacking: a meta-learner that sees the members' labels, as categories, and no more."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from quintet.combiners import shortcuts
from quintet.evidence import Evidence

WEKA_META_LEARNERS = {
    "stack_tree": "weka.classifiers.trees.J48",
    "stack_bayes": "weka.classifiers.bayes.NaiveBayes",
    "stack_mlp": "weka.classifiers.functions.MultilayerPerceptron",
}
_CROSS_VALIDATION_FOLDS = 3


@dataclass(frozen=True)
class MetaOptions:
    """`weka_meta_learners` lists the stacking combiners that use Weka's meta-learner."""

    seed: int = 1
    weka_meta_learners: tuple[str, ...] = ()
    weka_jar: str | None = None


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
    build: Callable[[int, float, int], Any]
    one_hot: bool
    shortcut: Callable[..., shortcuts.Predictor] | None = None


META_LEARNERS = {
    "stack_tree": MetaLearner(tree, True),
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
        self.words = [str(code) for code in range(classes)]
        self._combiner, self._options = combiner, options
        learner = META_LEARNERS[combiner]
        self.one_hot = learner.one_hot
        rows, weights = np.column_stack([table, truth]), weights / weights.mean()
        # Weka's perceptron scales its step by the weight, so there collapsing is not the same.
        if not (self.in_weka and combiner == "stack_mlp"):
            rows, position = collapse(rows, classes)
            weights = np.bincount(position, weights)
        self._examples = rows[:, :-1], rows[:, -1], weights
        self._predict: shortcuts.Predictor = self._predict_weka
        if not self.in_weka:
            self._estimator = learner.build(classes, len(truth), options.seed)
            self._predict = (
                learner.shortcut(self._estimator, *self._examples, classes)
                if learner.shortcut
                else lambda new: self.model.predict(self._inputs(new))
            )

    @cached_property
    def model(self) -> Any:
        """The meta-learner as scikit-learn or Weka itself fits it."""
        table, truth, weights = self._examples
        if self.in_weka:
            return self._fit_weka(table, truth, weights)
        import sklearn

        with (
            warnings.catch_warnings(action="ignore"),  # the perceptron stops early by design
            sklearn.config_context(assume_finite=True, skip_parameter_validation=True),
        ):
            return self._estimator.fit(self._inputs(table), truth, sample_weight=weights)

    def _inputs(self, table: np.ndarray) -> np.ndarray:
        return np.eye(self.classes)[table].reshape(len(table), -1) if self.one_hot else table

    def _fit_weka(self, table: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> Any:
        from quintet.learners import weka
        from quintet.learners.spec import Learner

        weka.start(self._options.weka_jar)
        path = WEKA_META_LEARNERS[self._combiner]
        model = weka.build(Learner(path, path, "weka"))
        values = [self.words] * table.shape[1]
        model.buildClassifier(weka.instances(table, values, self.words, truth, weights))
        return model

    def _predict_weka(self, table: np.ndarray) -> np.ndarray:
        from quintet.learners import weka

        model = self.model  # starts Java
        instances = weka.instances(table, [self.words] * table.shape[1], self.words)
        return np.asarray(weka.distributions(model, instances, 0)[0].argmax(axis=1))

    def predict(self, table: np.ndarray) -> np.ndarray:
        rows, position = collapse(table, self.classes)
        return np.asarray(self._predict(rows))[position]


def fit_stack(combiner: str, evidence: Evidence, members: list[int], options: MetaOptions) -> Stack:
    table = evidence.labels[members].T
    return Stack(combiner, table, evidence.truth, evidence.weights, evidence.classes, options)


def cross_validated_hits(
    combiner: str, evidence: Evidence, members: list[int], options: MetaOptions
) -> int:
    """The weight of the examples that the meta-learner gets right when they are held out."""
    from quintet.data.folds import stratified

    table, truth, weights = evidence.labels[members].T, evidence.truth, evidence.weights
    fold, hits = stratified(truth, _CROSS_VALIDATION_FOLDS, options.seed), 0
    for number in np.unique(fold):
        out = fold == number
        stack = Stack(combiner, table[~out], truth[~out], weights[~out], evidence.classes, options)
        hits += weights[out][stack.predict(table[out]) == truth[out]].sum()
    return int(hits)
