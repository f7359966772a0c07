"""Fit the stacking tree to a table of labels: entropy splits, then cost-complexity pruning.

scikit-learn sorts each of the `members * classes` one-hot columns at every node, and its pruning
is quadratic in the nodes. The compiled code here scores all of a node's splits in one pass over
its labels, and prunes in one pass over the nodes.

The two differ only in ties, which scikit-learn settles by a random order of columns and by
rounding. The published studies depend on those, so tables of their size still go to it. On
larger ones the first member wins a tie between splits, then the lowest label, and a branch that
gains exactly its penalty is pruned.

A "cell" is `member * classes + label`, and "bits" are an entropy times the weight it is over.
"""

import warnings
from copy import copy
from typing import Any, NamedTuple

import numpy as np

from quintet.ensemble.combiners.label_tree import LabelTree
from quintet.ensemble.combiners.meta_models import one_hot_cells
from quintet.ensemble.jit import kernel

# Distinct rows times classes. The most that the corpus can reach is 4,177 * 28 = 116,956.
SCIKIT_LEARN_LIMIT = 120_000
_ROUNDING = 1e-11  # the relative difference within which two sums are a tie


class _Examples(NamedTuple):
    cells: np.ndarray  # (examples, members)
    truth: np.ndarray
    weights: np.ndarray


class _CellSums(NamedTuple):
    """Room to score one node's splits. The sums are all zero between nodes."""

    weight: np.ndarray  # of the node's examples that have the cell
    in_class: np.ndarray  # the same, within the class being counted
    mixing: np.ndarray  # over classes, the bits it takes to tell who has the cell
    met: np.ndarray  # room to list the cells that occur


class _Nodes(NamedTuple):
    """A parent comes before its children."""

    cell: np.ndarray
    children: np.ndarray  # (nodes, 2): without and with the cell, or -1 at a leaf
    span: np.ndarray  # (nodes, 2): where its examples start and end in the order of rows
    bits: np.ndarray


def grow_tree(
    model: Any, table: np.ndarray, truth: np.ndarray, weights: np.ndarray, classes: int
) -> LabelTree:
    """The tree that the unfitted `model` describes, for a table of shape (examples, members)."""
    grow = _by_scikit_learn if len(table) * classes <= SCIKIT_LEARN_LIMIT else _by_counting
    return grow(model, table, truth, weights, classes)


def _label_tree(cell: np.ndarray, children: np.ndarray, probabilities: np.ndarray) -> LabelTree:
    """`probabilities` has a row for each leaf, in the order of the nodes."""
    is_leaf = children[:, 0] < 0
    member, label = np.divmod(np.where(is_leaf, 0, cell), probabilities.shape[1])
    leaf = np.where(is_leaf, is_leaf.cumsum() - 1, -1)
    return LabelTree(member, label, children, leaf, probabilities)


def _by_scikit_learn(
    model: Any, table: np.ndarray, truth: np.ndarray, weights: np.ndarray, classes: int
) -> LabelTree:
    import sklearn

    one_hot = np.zeros((len(table), table.shape[1] * classes), np.float32)
    one_hot[np.arange(len(table))[:, None], one_hot_cells(table, classes)] = 1
    with (
        warnings.catch_warnings(action="ignore"),  # distinct rows can have nearly as many classes
        sklearn.config_context(assume_finite=True, skip_parameter_validation=True),
    ):
        fitted = copy(model).fit(one_hot, truth, sample_weight=weights, check_input=False)
    tree = fitted.tree_
    children = np.column_stack([tree.children_left, tree.children_right])
    shares = tree.value[children[:, 0] < 0, 0]
    probabilities = np.zeros((len(shares), classes))
    probabilities[:, fitted.classes_] = shares
    return _label_tree(tree.feature, children, probabilities)


def _by_counting(
    model: Any, table: np.ndarray, truth: np.ndarray, weights: np.ndarray, classes: int
) -> LabelTree:
    kept = np.flatnonzero(weights)
    kept = kept[np.argsort(truth[kept], kind="stable")]
    examples = _Examples(
        one_hot_cells(table[kept], classes),
        truth[kept].astype(np.int64),
        weights[kept].astype(float),
    )
    total = float(weights.sum())
    penalty = model.ccp_alpha * total
    nodes, rows = _grow(examples, classes, model.min_weight_fraction_leaf * total, penalty)
    remains = _prune(nodes, penalty)
    children = nodes.children[remains]
    children = np.where(children < 0, -1, (remains.cumsum() - 1)[children])
    spans = nodes.span[remains][children[:, 0] < 0]
    return _label_tree(nodes.cell[remains], children, _shares(examples, rows, spans, classes))


@kernel
def _split_bits(part: float, whole: float) -> float:
    """The bits it takes to tell a part of some weight from the rest."""
    rest = whole - part
    if part <= 0 or rest <= 0:
        return 0.0
    return -part * np.log2(part / whole) - rest * np.log2(rest / whole)


@kernel
def _count(examples: _Examples, rows: np.ndarray, sums: _CellSums) -> tuple[float, float, int]:
    """Fill `sums` from rows sorted by class. Return their weight, their bits and the cells met."""
    cells, truth, weights = examples
    total, bits, met, start = 0.0, 0.0, 0, 0
    while start < len(rows):
        end, class_weight = start, 0.0
        while end < len(rows) and truth[rows[end]] == truth[rows[start]]:
            class_weight += weights[rows[end]]
            for member in range(cells.shape[1]):
                sums.in_class[cells[rows[end], member]] += weights[rows[end]]
            end += 1
        last_part, last_bits = 0.0, 0.0  # most cells hold one example: spare the logarithms
        for position in range(start, end):
            for member in range(cells.shape[1]):
                cell = cells[rows[position], member]
                part = sums.in_class[cell]
                if part == 0:
                    continue
                if sums.weight[cell] == 0:
                    sums.met[met] = cell
                    met += 1
                if part != last_part:
                    last_part, last_bits = part, _split_bits(part, class_weight)
                sums.weight[cell] += part
                sums.mixing[cell] += last_bits
                sums.in_class[cell] = 0
        total += class_weight
        bits += _split_bits(class_weight, total)
        start = end
    return total, bits, met


@kernel
def _best_cell(sums: _CellSums, met: int, total: float, least_weight: float) -> int:
    """The split that gains most, or -1 if none leaves enough on both sides. Clears `sums`."""
    best, most, rounding = -1, -np.inf, _ROUNDING * total
    for cell in sums.met[:met]:
        lighter = min(sums.weight[cell], total - sums.weight[cell])
        if lighter > rounding and lighter >= least_weight - rounding:
            gain = _split_bits(lighter, total) - sums.mixing[cell]
            if gain > most + rounding or (gain >= most - rounding and cell < best):
                best, most = cell, gain
        sums.weight[cell] = sums.mixing[cell] = 0
    return best


@kernel
def _partition(member_cells: np.ndarray, cell: int, rows: np.ndarray, spare: np.ndarray) -> int:
    """Move the rows that have the cell to the end, in order. Return how many lack it."""
    lacking = having = 0
    for row in rows:
        if member_cells[row] == cell:
            spare[having] = row
            having += 1
        else:
            rows[lacking] = row
            lacking += 1
    for position in range(having):
        rows[lacking + position] = spare[position]
    return lacking


@kernel
def _grow(
    examples: _Examples, classes: int, least_weight: float, penalty: float
) -> tuple[_Nodes, np.ndarray]:
    """The unpruned nodes, and the order of rows that their spans refer to."""
    count, members = examples.cells.shape
    width, room = members * classes, 2 * count
    sums = _CellSums(np.zeros(width), np.zeros(width), np.zeros(width), np.zeros(width, np.int64))
    cells, bits = np.zeros(room, np.int64), np.zeros(room)
    children, span = np.full((room, 2), -1, np.int64), np.zeros((room, 2), np.int64)
    rows, spare = np.arange(count), np.zeros(count, np.int64)
    span[0, 1], node, made = count, 0, 1
    while node < made:
        start, end = span[node, 0], span[node, 1]
        total, bits[node], met = _count(examples, rows[start:end], sums)
        cell = _best_cell(sums, met, total, least_weight)
        if cell >= 0 and bits[node] > penalty:  # no branch gains more bits than there are
            member_cells = examples.cells[:, cell // classes]
            middle = start + _partition(member_cells, cell, rows[start:end], spare)
            cells[node], children[node, 0], children[node, 1] = cell, made, made + 1
            span[made, 0], span[made, 1] = start, middle
            span[made + 1, 0], span[made + 1, 1] = middle, end
            made += 2
        node += 1
    return _Nodes(cells[:made], children[:made], span[:made], bits[:made]), rows


@kernel
def _prune(nodes: _Nodes, penalty: float) -> np.ndarray:
    """Cut back to the tree with the least bits plus `penalty` per leaf. Flag the nodes left."""
    children, cost = nodes.children, np.zeros(len(nodes.bits))
    for node in range(len(cost) - 1, -1, -1):
        cost[node] = nodes.bits[node] + penalty
        if children[node, 0] >= 0:
            branch = cost[children[node, 0]] + cost[children[node, 1]]
            if branch < cost[node] * (1 - _ROUNDING):
                cost[node] = branch
            else:
                children[node, 0] = children[node, 1] = -1
    remains = np.zeros(len(cost), np.bool_)
    remains[0] = True
    for node in range(len(cost)):
        if remains[node] and children[node, 0] >= 0:
            remains[children[node, 0]] = remains[children[node, 1]] = True
    return remains


@kernel
def _shares(examples: _Examples, rows: np.ndarray, spans: np.ndarray, classes: int) -> np.ndarray:
    """Each class's share of the weight in each span of rows."""
    shares = np.zeros((len(spans), classes))
    for leaf in range(len(spans)):
        total = 0.0
        for row in rows[spans[leaf, 0] : spans[leaf, 1]]:
            shares[leaf, examples.truth[row]] += examples.weights[row]
            total += examples.weights[row]
        for code in range(classes):
            shares[leaf, code] /= total
    return shares
