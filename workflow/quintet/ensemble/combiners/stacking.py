"""Fit simple stacks, whose meta-learner sees only the members' labels, as categories."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from quintet.ensemble.combination import MetaModel
from quintet.ensemble.combiners.label_tree import LabelTree
from quintet.ensemble.combiners.meta_models import NaiveBayes, Perceptron
from quintet.ensemble.evidence import Evidence
from quintet.settings import Settings

WEKA_META_LEARNERS = {
    "stack_tree": "weka.classifiers.trees.J48",
    "stack_bayes": "weka.classifiers.bayes.NaiveBayes",
    "stack_mlp": "weka.classifiers.functions.MultilayerPerceptron",
}
_CROSS_VALIDATION_FOLDS = 3  # few by judgement, since each short-listed ensemble is refitted in all


@dataclass(frozen=True)
class MetaOptions:
    """The meta-learners' settings. `weka_meta_learners` lists the stacks fitted in Weka."""

    seed: int = Settings.seed
    weka_meta_learners: tuple[str, ...] = Settings.weka_meta_learners
    weka_jar: str | None = Settings.weka_jar


def tree(classes: int, examples: float, seed: int) -> Any:
    """Build a tree like J48: entropy splits, two examples to a leaf, and pruned."""
    from sklearn.tree import DecisionTreeClassifier

    share = min(0.5, 2 / examples)
    return DecisionTreeClassifier(
        criterion="entropy", min_weight_fraction_leaf=share, ccp_alpha=share, random_state=seed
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
    """A recipe to build a scikit-learn meta-learner, and to convert it to arrays once fitted."""

    build: Callable[[int, float, int], Any]
    one_hot: bool
    convert: Callable[[Any, int], MetaModel]


META_LEARNERS = {
    "stack_tree": MetaLearner(tree, True, LabelTree.of),
    "stack_bayes": MetaLearner(bayes, False, NaiveBayes.of),
    "stack_mlp": MetaLearner(mlp, True, Perceptron.of),
}


def distinct_rows(table: np.ndarray, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct rows of a table of labels, and each row's position among them."""
    key = np.zeros(len(table), np.int64)
    for column in table.T:
        if key.max() >= 2**62 // classes:
            key = np.unique(key, return_inverse=True)[1]
        key = key * classes + column
    _, first, position = np.unique(key, return_index=True, return_inverse=True)
    return table[first], position


def fit_stack(
    combiner: str,
    evidence: Evidence,
    members: list[int],
    options: MetaOptions,
    rows: Any = slice(None),
) -> MetaModel:
    """Fit a meta-learner to the members' labels for some `rows` of the evidence.

    A table of labels has few distinct rows, so each is fitted once, with a weight.
    """
    classes, in_weka = evidence.classes, combiner in options.weka_meta_learners
    examples = np.column_stack([evidence.labels[members].T, evidence.truth])[rows]
    count, weights = len(examples), evidence.weights[rows] / evidence.weights[rows].mean()
    # Weka's perceptron scales its step by the weight, so there collapsing is not the same.
    if not (in_weka and combiner == "stack_mlp"):
        examples, position = distinct_rows(examples, classes)
        weights = np.bincount(position, weights)
    table, truth = examples[:, :-1], examples[:, -1]
    if in_weka:
        from quintet.ensemble.combiners.weka_meta import WekaMeta

        return WekaMeta(
            WEKA_META_LEARNERS[combiner], table, truth, weights, classes, options.weka_jar
        )
    learner = META_LEARNERS[combiner]
    inputs = np.eye(classes)[table].reshape(len(table), -1) if learner.one_hot else table
    model = learner.build(classes, count, options.seed)
    with warnings.catch_warnings(action="ignore"):  # the perceptron stops early by design
        return learner.convert(model.fit(inputs, truth, sample_weight=weights), classes)


def out_of_fold_probabilities(
    combiner: str, evidence: Evidence, members: list[int], options: MetaOptions
) -> np.ndarray:
    """Compute the meta-learner's out-of-fold probabilities, with each group in one fold."""
    from quintet.data.splits.splitting import assign_folds

    table, truth = evidence.labels[members].T, evidence.truth
    fold = assign_folds(truth, _CROSS_VALIDATION_FOLDS, options.seed, evidence.groups)
    probabilities = np.zeros((len(truth), evidence.classes))
    for number in np.unique(fold):
        held_out = fold == number
        training = held_out if held_out.all() else ~held_out  # one group alone cannot be held out
        stack = fit_stack(combiner, evidence, members, options, training)
        probabilities[held_out] = stack.class_probabilities(table[held_out])
    return probabilities


def cross_validated_hits(
    combiner: str, evidence: Evidence, members: list[int], options: MetaOptions
) -> int:
    """Sum the weight of the examples that the meta-learner gets right when they are held out."""

    def hits() -> int:
        labels = out_of_fold_probabilities(combiner, evidence, members, options).argmax(axis=1)
        return int(evidence.weights[labels == evidence.truth].sum())

    # The composites' short lists overlap, and for a small pool they are the same.
    return int(evidence.remembered((combiner, tuple(members), repr(options)), hits))
