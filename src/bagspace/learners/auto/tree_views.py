"""Views that grow extra trees: on statistics of the bags, and on single instances.

Trees split on one feature at a time, so they need no common unit, and pass over useless features.
"""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from bagspace.bags import Bags
from bagspace.bags.statistics import STATISTICS, describe_bags
from bagspace.distances.source import DistanceSource
from bagspace.learners.auto.features import dense_width
from bagspace.learners.auto.heads import Forest
from bagspace.learners.auto.training_set import TrainingSet
from bagspace.learners.auto.views import Family, Scores, VectorViews
from bagspace.learners.base.forest import single_precision
from bagspace.learners.base.parts import part
from bagspace.learners.solvers.arrays import Floats

_BAG_TREES = 100
# A leaf of those holds one more bag for every so many training bags, up to `_LEAF_SIZE`.
_BAGS_PER_STEP = 300
# The trees of instances are grown on a sample of `_SAMPLE`, and have leaves of `_LEAF_SIZE`.
_INSTANCE_TREES, _SAMPLE, _LEAF_SIZE = 50, 3000, 5
# For bags at a root mean square distance of 1 from their centre, as in `heads.PENALTIES`.
_PENALTY = 0.3
# A node tells no more once it has this share of a bag. In a small bag, one instance fills it.
_FULL = 0.05


@part("bag tree views")
class BagTreeViews(VectorViews):
    """Extra trees on the statistics that `BagTrees` has."""

    VIEWS: ClassVar = {"trees": "quantiles, moments and sums of the features; extra trees"}
    # Its held-out scores come from a fifth of its trees, and so undersell it.
    FAVOURED = ("trees",)

    @classmethod
    def cost(cls, training: TrainingSet) -> float:
        bags, width = training.bags, dense_width(training.bags)
        trees = 50 * _BAG_TREES * np.log2(len(bags)) * np.sqrt(len(STATISTICS) * width)
        return float(500 * bags.n_instances * width + len(bags) * trees)

    def _learn(self, training: TrainingSet) -> list[Floats]:
        leaf_size = min(1 + len(training.bags) // _BAGS_PER_STEP, _LEAF_SIZE)
        self.heads, self.columns = [Forest(_BAG_TREES, leaf_size)], training.z_scores
        return self._describe(training.bags, training.source)

    def _describe(self, bags: Bags, source: DistanceSource) -> list[Floats]:
        runs = self.columns.runs(bags, len(STATISTICS) * len(self.columns.mean))
        scaled = (Bags.from_offsets(values, run.offsets, copy=False) for run, values in runs)
        return [np.concatenate([single_precision(describe_bags(run)) for run in scaled])]


@part("leaf views")
class LeafViews(Family):
    """Ridge regression on how far a bag's instances fill each node of some trees.

    The trees are grown on instances that inherit their bag's target. Each member of the forest
    sees two of the inner folds, so that the ridge also learns from bags that are new to it. A fold
    is held out by using only the members that saw none of its bags.
    """

    VIEWS: ClassVar = {"leaves": "where its instances fall in extra trees; linear"}
    # Its time and memory grow with the square of the number of bags.
    SHARE = 0.02

    @classmethod
    def cost(cls, training: TrainingSet) -> float:
        count, rows = float(len(training.bags)), training.bags.n_instances
        width, sample = dense_width(training.bags), min(rows, _SAMPLE)
        a_tree = 500 * (sample * np.sqrt(width) + rows) + count**2 * sample / 40
        return float(_INSTANCE_TREES * a_tree + 50 * rows * width + count**3)

    def fit(self, training: TrainingSet) -> Scores:
        bags, rows = training.bags, training.sample_instances(_SAMPLE)
        self.columns, self.forest = training.z_scores, Forest(_INSTANCE_TREES, _LEAF_SIZE)
        values, owner = self.columns(bags.matrix[rows]), bags.bag_of_instance[rows]
        targets, weights = training.targets[owner], 1 / np.bincount(owner)[owner]
        folds = [test for _, test in training.splits]
        seen = [*map(np.union1d, folds, [*folds[1:], folds[0]])]
        for used in (np.isin(owner, own) for own in seen):
            self.forest.grow(values[used], targets[used], weights[used], training)

        tables = [np.concatenate(runs) for runs in zip(*self._tables(bags), strict=True)]
        kernels, held_out = [table @ table.T for table in tables], np.empty_like(training.targets)
        for train, test in training.splits:
            blind = [each for each, own in zip(kernels, seen, strict=True) if test[0] not in own]
            kernel = np.array(blind or kernels).sum(axis=0, dtype=np.float64)[:, train]
            duals, bias = _kernel_ridge(kernel[train], training.targets[train])
            held_out[test] = kernel[test] @ duals + bias
        duals, self.bias = _kernel_ridge(np.sum(kernels, 0, np.float64), training.targets)
        for trees, table in zip(self.forest.members, tables, strict=True):
            trees.value = table.T @ duals  # From here on, a node's value is its slope.
        return [("leaves", held_out)]

    def scores(self, bags: Bags, source: DistanceSource) -> Scores:
        slopes = [trees.value for trees in self.forest.members]
        runs = [sum(map(np.matmul, tables, slopes)) for tables in self._tables(bags)]
        return [("leaves", np.concatenate(runs) + self.bias)]

    def _tables(self, bags: Bags) -> Iterator[list[Floats]]:
        """For a few bags at a time, each member's table of bags × nodes."""
        for run, values in self.columns.runs(bags):
            rows, full = single_precision(values), (_FULL * run.sizes[:, None]).astype(np.float32)
            counts = (trees.visits(rows, run.offsets) for trees in self.forest.members)
            # Whole numbers up to 32 have products that add up exactly in float32, in any order.
            yield [np.rint(32 * np.sqrt(np.minimum(count / full, 1))) for count in counts]


def _kernel_ridge(kernel: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Return each bag's coefficient, and the bias, of predictions less the mean target."""
    means = kernel.mean(axis=0)
    centred = kernel - means - means[:, None] + means.mean()
    centred += _PENALTY * max(centred.diagonal().mean(), 1) * np.eye(len(kernel))
    duals = cho_solve(cho_factor(centred), targets - targets.mean(axis=0))
    return duals, -means @ duals
