"""Extremely randomised trees, grown by scikit-learn and kept as plain arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.sparse import csc_array, issparse

from bagspace.learners.base.parts import part
from bagspace.learners.solvers.arrays import Floats, Indices


def extra_trees(
    vectors: Any, targets: Floats, weights: Floats, count: int, leaf_size: int, seed: int
) -> "Trees":
    """The trees of `ExtraTreesRegressor(count, max_features="sqrt", random_state=seed)`.

    On a few hundred bags, that class takes longer to copy and check each tree than to grow it.
    The `vectors` may be sparse.
    """
    from sklearn import config_context
    from sklearn.tree import ExtraTreeRegressor

    rows, seeds, trees = _by_column(vectors), np.random.RandomState(seed), []
    own = np.random.RandomState()  # Seeding one anew is much faster than making another.
    with config_context(skip_parameter_validation=True):
        for _ in range(count):
            own.seed(seeds.randint(np.iinfo(np.int32).max))
            tree = ExtraTreeRegressor(
                max_features="sqrt", min_samples_leaf=leaf_size, random_state=own
            )
            trees.append(tree.fit(rows, targets, weights, check_input=False).tree_)
    return Trees(trees)


def single_precision(values: Floats) -> Floats:
    """Trees work in float32, and refuse what overflows it."""
    return np.clip(values, -1e30, 1e30).astype(np.float32, order="C")


def _by_column(vectors: Any) -> Any:
    """A split reads one column. If that is sparse, scikit-learn needs 32-bit indices."""
    if not issparse(vectors):
        return single_precision(vectors.T).T
    columns = csc_array(vectors)
    columns.sort_indices()
    indices = (columns.indices.astype(np.int32), columns.indptr.astype(np.int32))
    return csc_array((single_precision(columns.data), *indices), shape=columns.shape)


@part("trees")
class Trees:
    """Fitted regression trees as plain arrays, since scikit-learn's own change with its version.

    The arrays hold the nodes of one tree after another. Children are counted from their tree's
    root, and are −1 at a leaf.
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
            total += self.value[_leaves(rows, root, *self._splits, None, None)]
        return total / len(self.roots)

    def visits(self, rows: Floats, offsets: Indices) -> NDArray[np.float32]:
        """How many of each bag's rows pass into each node, as a float32 table of bags × nodes."""
        counts = np.zeros((len(offsets) - 1, len(self.left)), np.float32)
        owners = np.repeat(np.arange(len(counts)), np.diff(offsets))
        for root in self.roots:
            _leaves(rows, root, *self._splits, counts, owners)
        return counts

    @property
    def _splits(self) -> tuple[Indices, Indices, Indices, Floats]:
        return self.left, self.right, self.feature, self.threshold


@njit(cache=True, nogil=True, boundscheck=True)
def _leaves(
    rows: Floats,
    root: int,
    left: Indices,
    right: Indices,
    feature: Indices,
    threshold: Floats,
    counts: Any,
    owners: Any,
) -> Indices:
    """Each row's leaf. Every step on the way there is added to any `counts` of its owner."""
    leaves = np.empty(len(rows), np.int64)
    for i in range(len(rows)):
        node = root
        while left[node] >= 0:
            node = root + (left[node] if rows[i, feature[node]] <= threshold[node] else right[node])
            if counts is not None:
                counts[owners[i], node] += 1
        leaves[i] = node
    return leaves
