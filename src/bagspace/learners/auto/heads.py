"""Models of vectors whose `fit` returns a score for each bag that did not see its target."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular
from sklearn.ensemble import ExtraTreesRegressor

from bagspace.bags import Bags
from bagspace.bags.scaling import learn_scaling
from bagspace.bags.segments import bag_means
from bagspace.learners._arrays import Floats
from bagspace.learners._objectives import LogOdds
from bagspace.learners._penalised import PenalisedHead
from bagspace.learners.auto.features import squared_distances, unit
from bagspace.learners.auto.ridge import RidgePath
from bagspace.learners.auto.training import Training
from bagspace.learners.auto.trees import Trees
from bagspace.learners.parts import part
from bagspace.learners.solvers.rows import to_dense

BASIS_SIZE = 500
N_TREES = 200
# Of the soft maximum of instance scores that have a variance of 1.
_SHARPNESS = 2.0


@part("ridge")
class Ridge:
    """Kernel ridge regression on the targets; see `RidgePath` for the penalty.

    It is exact for up to `BASIS_SIZE` bags or columns. With more of both, all the bags are fitted
    in the span of so many. Sparse vectors stay sparse.
    """

    basis: Any

    def __init__(self, *, rbf: bool = False, standardize: bool = False) -> None:
        self.rbf, self.standardize = rbf, standardize

    def fit(self, vectors: Any, training: Training, axes: Floats | None = None) -> Floats:
        """With `axes`, the model is linear in `vectors @ axes`."""
        return self._fit(vectors, training, axes)[0].held_out

    def _fit(self, vectors: Any, training: Training, axes: Any) -> tuple[RidgePath, Floats]:
        self.mean, scale = learn_scaling(vectors)
        self.scale = scale if self.standardize else 1.0
        rows, self.basis, self.width = training.sample_bags(BASIS_SIZE), None, 1.0
        if axes is None and (self.rbf or vectors.shape[1] > len(rows)):
            self.basis = self._scaled(vectors[rows])
        if self.rbf:
            self.width = float(unit(2 * self.basis.var(axis=0).sum()))
        kernel = self._kernel(vectors)
        if axes is None:
            axes = np.eye(kernel.shape[1]) if self.basis is None else _inverse_root(kernel[rows])
        self.centre = np.average(kernel, axis=0, weights=training.weights)
        path = RidgePath((kernel - self.centre) @ axes, training)
        self.slopes, self.bias = axes @ path.slopes, 0.0
        return path, axes

    def scores(self, vectors: Any) -> Floats:
        return (self._kernel(vectors) - self.centre) @ self.slopes + self.bias

    def _scaled(self, vectors: Any) -> Any:
        return vectors if self.mean is None else (vectors - self.mean) / self.scale

    def _kernel(self, vectors: Any) -> Floats:
        points = self._scaled(vectors)
        if self.rbf:
            return np.exp(-squared_distances(points, self.basis) / self.width)
        return to_dense(points if self.basis is None else points @ self.basis.T)


@part("instance ridge")
class InstanceRidge:
    """Linear in the mean of a row per instance, so that the same slopes score each instance.

    A bag then has three scores: its instances' mean, and their soft maximum and minimum, since
    a few instances may decide for either side. `trust` is the share of each output's variance that
    the best of them explains on held-out bags.
    """

    def fit(
        self,
        means: Floats,
        tables: Iterable[tuple[Bags, Floats]],
        training: Training,
        axes: Floats | None = None,
    ) -> list[Floats]:
        """`tables` has the rows of the training bags, a few bags at a time."""
        ridge = Ridge()
        path, axes = ridge._fit(means, training, np.eye(means.shape[1]) if axes is None else axes)
        centre = ridge.mean + ridge.centre
        each_bag = (rows for run, table in tables for rows in run.split(table))
        pairs = zip(each_bag, path.without(axes), strict=True)
        held_out = np.concatenate(
            [rows @ own + (bias - centre @ own) for rows, (own, bias) in pairs]
        )
        spread = np.maximum(held_out.std(axis=0), 1e-6)
        self.slopes, self.bias = ridge.slopes / spread, -centre @ ridge.slopes / spread
        pooled = self.pooled(held_out / spread, training.bags)
        self.trust = np.maximum(training.correlations(np.array(pooled)).max(axis=0)[0], 0.01) ** 2
        return pooled

    def scores(self, table: Floats) -> Floats:
        """Over the training instances they have a variance of about 1."""
        return table @ self.slopes + self.bias

    @staticmethod
    def pooled(scores: Floats, bags: Bags) -> list[Floats]:
        sides = (_soft_maximum(sharp * scores, bags) / sharp for sharp in (_SHARPNESS, -_SHARPNESS))
        return [bag_means(scores, bags), *sides]


def _soft_maximum(scores: Floats, bags: Bags) -> Floats:
    return np.logaddexp.reduceat(scores, bags.offsets[:-1]) - np.log(bags.sizes)[:, None]


def _inverse_root(kernel: Floats) -> Floats:
    """As `whitening`, and several times as fast, for a kernel without negative eigenvalues."""
    identity = np.eye(len(kernel))
    root = np.linalg.cholesky(kernel + 1e-12 * unit(kernel.trace()) * identity)
    return solve_triangular(root, identity, lower=True).T


def whitening(kernel: Floats) -> Floats:
    """The W for which the rows of `kernel @ W` have `kernel` as their inner products (Nyström)."""
    values, vectors = np.linalg.eigh(kernel)
    kept = values > 1e-6 * max(values[-1], 0)
    return vectors[:, kept] / np.sqrt(values[kept])


@part("tuned")
class Tuned:
    """The linear model of the objective itself, with a penalty that held-out bags choose."""

    def __init__(self, *, standardize: bool = True) -> None:
        self.standardize, self.head = standardize, PenalisedHead()

    def fit(self, vectors: Floats, training: Training) -> Floats:
        return self.head.fit(vectors, None, training.objective, standardize=self.standardize)

    def scores(self, vectors: Floats) -> Floats:
        return self.head.scores(vectors).reshape(len(vectors), -1)


def linear_head(training: Training) -> Ridge | Tuned:
    """For z-scored vectors. Classes gain nothing from their own, slower loss."""
    return Ridge(standardize=True) if isinstance(training.objective, LogOdds) else Tuned()


@part("forest")
class Forest:
    """Extra trees, an equal number on each inner fold; new rows get the mean of them all."""

    def __init__(self, n_trees: int = N_TREES, leaf_size: int = 1) -> None:
        self.n_trees, self.leaf_size = n_trees, leaf_size
        self.members: list[Trees] = []

    def fit(self, vectors: Floats, training: Training) -> Floats:
        held_out = np.empty_like(training.targets)
        for train, test in training.splits:
            self.grow(vectors[train], training.targets[train], training.weights[train], training)
            held_out[test] = self.scores(vectors[test], member=-1)
        return held_out

    def grow(self, vectors: Floats, targets: Floats, weights: Floats, training: Training) -> None:
        """Add one fold's trees."""
        member = ExtraTreesRegressor(
            self.n_trees // len(training.splits),
            max_features="sqrt",
            min_samples_leaf=self.leaf_size,
            random_state=training.seed + len(self.members),
        )
        # Small nodes have equally good splits, between which the last digit must not decide.
        targets, weights = targets.round(9), weights.round(9)
        columns = targets[:, 0] if targets.shape[1] == 1 else targets
        member.fit(_single(vectors), columns, sample_weight=weights)
        self.members.append(Trees([tree.tree_ for tree in member.estimators_]))

    def scores(self, vectors: Floats, member: int | None = None) -> Floats:
        members = self.members if member is None else [self.members[member]]
        rows = _single(vectors)
        return np.mean([trees.predict(rows) for trees in members], axis=0)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for index, member in enumerate(self.members):
            if isinstance(member, ExtraTreesRegressor):  # In pickles of 0.1.0.
                self.members[index] = Trees([tree.tree_ for tree in member.estimators_])


def _single(vectors: Floats) -> Floats:
    """Trees work in float32, and refuse what overflows it."""
    return np.clip(vectors, -1e30, 1e30).astype(np.float32, order="C")
