"""Fitted regression trees as plain arrays, since scikit-learn's own change with its version."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import njit

from bagspace.learners._arrays import Floats, Indices
from bagspace.learners.parts import part


@part("trees")
class Trees:
    """The nodes of several `tree_`s, one tree after another.

    Children are counted from their tree's root, and are −1 at a leaf.
    """

    def __init__(self, trees: Sequence[Any]) -> None:
        self.roots = np.cumsum([0, *(len(tree.feature) for tree in trees[:-1])])
        self.left = np.concatenate([tree.children_left for tree in trees])
        self.right = np.concatenate([tree.children_right for tree in trees])
        self.feature = np.concatenate([tree.feature for tree in trees])
        self.threshold = np.concatenate([tree.threshold for tree in trees])
        self.value = np.concatenate([tree.value[:, :, 0] for tree in trees])

    def predict(self, rows: Floats) -> Floats:
        """The mean over the trees of each row's leaf, with a column per target."""
        total = np.zeros((len(rows), self.value.shape[1]))
        for root in self.roots:
            leaves = _leaves(rows, root, self.left, self.right, self.feature, self.threshold)
            total += self.value[leaves]
        return total / len(self.roots)


@njit(cache=True, nogil=True, boundscheck=True)
def _leaves(
    rows: Floats, root: int, left: Indices, right: Indices, feature: Indices, threshold: Floats
) -> Indices:
    leaves = np.empty(len(rows), np.int64)
    for i in range(len(rows)):
        node = root
        while left[node] >= 0:
            node = root + (left[node] if rows[i, feature[node]] <= threshold[node] else right[node])
        leaves[i] = node
    return leaves
