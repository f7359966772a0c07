"""Store a fitted decision tree over members' labels as arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from quintet.ensemble.combination import MetaModel


@dataclass(frozen=True, eq=False)
class LabelTree(MetaModel):
    """A tree in which each node asks whether one member gave one label. Node 0 is the root."""

    member: np.ndarray  # (nodes,)
    label: np.ndarray  # (nodes,)
    children: np.ndarray  # (nodes, 2): where to go on no and on yes
    leaf: np.ndarray  # (nodes,): the node's row of `probabilities`, or -1 if it is no leaf
    probabilities: np.ndarray  # (leaves, classes)

    @classmethod
    def of(cls, model: Any, classes: int) -> "LabelTree":
        """Convert a `DecisionTreeClassifier` that was fitted to one-hot labels."""
        tree = model.tree_
        children = np.column_stack([tree.children_left, tree.children_right])
        is_leaf = children[:, 0] < 0
        member, label = np.divmod(np.where(is_leaf, 0, tree.feature), classes)
        probabilities = np.zeros((is_leaf.sum(), classes))
        probabilities[:, model.classes_] = tree.value[is_leaf, 0]
        leaf = np.where(is_leaf, is_leaf.cumsum() - 1, -1)
        return cls(member, label, children, leaf, probabilities)

    def class_probabilities(self, table: np.ndarray) -> np.ndarray:
        reached = np.zeros(len(table), np.intp)
        moving = np.flatnonzero(self.leaf[reached] < 0)
        while len(moving):
            nodes = reached[moving]
            answers = table[moving, self.member[nodes]] == self.label[nodes]
            reached[moving] = nodes = self.children[nodes, answers.view(np.uint8)]
            moving = moving[self.leaf[nodes] < 0]
        return np.asarray(self.probabilities[self.leaf[reached]])
