"""The stacking tree against scikit-learn's own, fitted to the one-hot form of the same table."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone

from quintet.ensemble.combiners import stacking, tree_growth
from quintet.ensemble.combiners.tree_growth import grow_tree

pytestmark = pytest.mark.filterwarnings("ignore:The number of unique classes")


@pytest.fixture
def counting(monkeypatch):
    """Grow even the smallest table as a large one is grown."""
    monkeypatch.setattr(tree_growth, "SCIKIT_LEARN_LIMIT", 0)


def simulated(draw, rows, members, classes):
    truth = draw.integers(classes, size=rows)
    guesses = draw.integers(classes, size=(rows, members))
    return np.where(draw.random((rows, members)) < 0.6, truth[:, None], guesses), truth


def one_hot(table, classes):
    return np.eye(classes)[table].reshape(len(table), -1)


def reference(model, table, truth, weights, classes, new):
    """scikit-learn's probabilities over all classes, its predictions and its count of leaves."""
    fitted = clone(model).fit(one_hot(table, classes), truth, sample_weight=weights)
    probabilities = np.zeros((len(new), classes))
    probabilities[:, fitted.classes_] = fitted.predict_proba(one_hot(new, classes))
    return probabilities, fitted.predict(one_hot(new, classes)), fitted.get_n_leaves()


@pytest.mark.parametrize("balanced", [False, True])
@pytest.mark.parametrize(
    ("rows", "members", "classes"),
    [(1, 3, 2), (3, 1, 4), (30, 3, 2), (40, 5, 30), (300, 7, 3), (531, 5, 48), (4177, 2, 28)],
)
def test_tables_of_the_corpus_sizes_get_scikit_learns_ties(rows, members, classes, balanced):
    draw = np.random.default_rng(rows)
    table, truth = simulated(draw, rows, members, classes)
    new = np.vstack([table, draw.integers(classes, size=(200, members))])
    weights = 1 / np.bincount(truth)[truth] if balanced else np.ones(rows)
    examples = table, truth, weights / weights.mean(), classes
    model = stacking.tree(classes, rows, seed=rows)
    expected, predicted, _ = reference(model, *examples, new)
    probabilities = grow_tree(model, *examples).class_probabilities(new)
    assert probabilities.dtype == np.float64
    np.testing.assert_allclose(probabilities, expected, atol=1e-15)
    np.testing.assert_array_equal(probabilities.argmax(axis=1), predicted)
    assert not hasattr(model, "tree_")


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("rows", "members", "classes"),
    [(1, 2, 2), (5, 1, 3), (200, 9, 2), (400, 5, 6), (250, 3, 40), (60, 4, 100)],
)
def test_counting_grows_scikit_learns_tree_where_no_gains_tie(
    counting, rows, members, classes, seed
):
    """With uneven weights only splits into the same two parts tie, so fitted rows must agree."""
    draw = np.random.default_rng(seed)
    table, truth = simulated(draw, rows, members, classes)
    examples = table, truth, draw.uniform(0.2, 1.8, rows), classes
    model = stacking.tree(classes, rows, seed)
    expected, _, leaves = reference(model, *examples, table)
    tree = grow_tree(model, *examples)
    np.testing.assert_allclose(tree.class_probabilities(table), expected, atol=1e-12)
    assert len(tree.probabilities) == leaves


@pytest.mark.parametrize(("leaf", "alpha"), [(0.0, 0.0), (0.1, 0.0), (0.01, 0.03), (0.01, 9.0)])
def test_counting_follows_the_models_settings_and_ignores_weightless_rows(counting, leaf, alpha):
    draw = np.random.default_rng(0)
    table, truth = simulated(draw, 300, 2, 5)
    weights = draw.uniform(0.2, 1.8, 300) * (draw.random(300) < 0.9)
    model = stacking.tree(5, 300, 1).set_params(min_weight_fraction_leaf=leaf, ccp_alpha=alpha)
    fitted_rows = table[weights > 0]
    expected, _, _ = reference(model, table, truth, weights, 5, fitted_rows)
    tree = grow_tree(model, table.astype(np.uint8), truth.astype(np.uint8), weights, 5)
    np.testing.assert_allclose(tree.class_probabilities(fitted_rows), expected, atol=1e-12)


def test_a_large_table_is_grown_the_same_whatever_the_seed_and_the_order_of_rows():
    draw = np.random.default_rng(0)
    table, truth = simulated(draw, 1000, 5, 200)
    new, order = draw.integers(200, size=(500, 5)), draw.permutation(1000)
    first = grow_tree(stacking.tree(200, 1000, 1), table, truth, np.ones(1000), 200)
    second = grow_tree(stacking.tree(200, 1000, 2), table[order], truth[order], np.ones(1000), 200)
    np.testing.assert_array_equal(first(new), second(new))


def test_counting_gives_a_tie_to_the_first_member_and_the_lowest_label(counting):
    table, truth = np.array([[2, 0], [1, 1]]), np.array([0, 1])
    tree = grow_tree(stacking.tree(3, 20, 1), table, truth, np.full(2, 10.0), 3)
    assert (tree.member[0], tree.label[0]) == (0, 1)


def test_counting_prunes_a_split_that_gains_exactly_its_penalty(counting):
    """Classes 0, 1 | 0, 2 hold six bits before the split and four after, and a leaf costs two."""
    table, truth = np.array([[0], [0], [1], [1]]), np.array([0, 1, 0, 2])
    model = stacking.tree(3, 4, 1)
    assert len(grow_tree(model, table, truth, np.ones(4), 3).probabilities) == 1
    model.set_params(ccp_alpha=0.499)
    assert len(grow_tree(model, table, truth, np.ones(4), 3).probabilities) == 2


def test_a_pickled_tree_predicts_with_numpy_alone():
    table, truth = simulated(np.random.default_rng(0), 100, 3, 4)
    tree = grow_tree(stacking.tree(4, 100, 1), table, truth, np.ones(100), 4)
    assert tree.class_probabilities(table[:0]).shape == (0, 4)
    script = (
        "import pickle, sys; sys.modules.update(numba=None, sklearn=None, scipy=None);"
        "tree, table = pickle.load(sys.stdin.buffer);"
        "pickle.dump(tree.class_probabilities(table), sys.stdout.buffer)"
    )
    ran = subprocess.run(
        [sys.executable, "-c", script],
        input=pickle.dumps((tree, table)),
        stdout=subprocess.PIPE,
        check=True,
    )
    np.testing.assert_array_equal(pickle.loads(ran.stdout), tree.class_probabilities(table))
