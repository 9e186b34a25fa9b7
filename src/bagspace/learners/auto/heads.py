"""The models that views fit to their vectors: ridge regression and extra trees.

Each `fit` returns a score for every training bag from a model that did not see the bag's target.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import softmax

from bagspace.bags import Bags
from bagspace.bags.scaling import learn_scaling
from bagspace.bags.segments import TABLE_SIZE, bag_means
from bagspace.learners.auto.features import squared_distances, unit
from bagspace.learners.auto.training_set import TrainingSet
from bagspace.learners.base.forest import Trees, extra_trees, single_precision
from bagspace.learners.base.objectives import LogOdds
from bagspace.learners.base.parts import part
from bagspace.learners.base.penalised import PenalisedHead, solve_low_rank
from bagspace.learners.solvers.arrays import Codes, Floats, to_dense

BASIS_SIZE = 500
N_TREES = 200
# The sharpness of the soft maximum, for instance scores that have a variance of 1.
_SHARPNESS = 2.0
# The ridge penalties, for points at a root mean square distance of 1 from their centre.
PENALTIES = 10.0 ** np.arange(-4, 3)
# A hundred bags cannot tell neighbouring penalties apart, so their likelihoods are tempered.
_TEMPERATURE = 12.0


class RidgePath:
    """A blend of the fits at all `PENALTIES`, in which those that predict held-out bags count most.

    Each bag is held out alone, or with its inner fold where there are groups. Held-out scores are
    relative to the mean target of the other bags, which would otherwise betray the bag's own.

    Attributes
    ----------
    held_out : ndarray of shape (n_bags, n_outputs)
    slopes : ndarray of shape (n_columns, n_outputs)
        New points, centred as the given ones, score `points @ slopes`.
    """

    def __init__(self, points: Floats, training: TrainingSet) -> None:
        """`points` have a weighted mean of zero."""
        weights = training.weights[:, None]
        targets = training.targets - np.average(training.targets, axis=0, weights=weights[:, 0])
        radius = unit(np.sqrt((points**2).sum() / len(points)))
        rooted = np.sqrt(weights) / radius * points
        spectrum, axes = np.linalg.eigh(rooted.T @ rooted)
        self._training, self._axes = training, axes / radius
        # The last column is the intercept's, which has no penalty.
        self._design = design = np.c_[points @ self._axes, np.ones(len(points))]
        self._inverses = 1 / np.c_[spectrum + PENALTIES[:, None], [weights.sum()] * len(PENALTIES)]
        coefficients = self._inverses[..., None] * (design.T @ (weights * targets))
        errors = self._held_out_errors(targets - design @ coefficients)
        self._pulls = weights * errors * bool(training.folds)
        rest = self._summed(weights * targets) / (self._summed(weights) - weights.sum())
        self._others_mean = rest * bool(training.folds)
        scores = targets - errors - self._others_mean
        self._blend = _blend(scores, training)
        self.held_out = (self._blend * scores).sum(axis=0)
        self._coefficients = (self._blend * coefficients).sum(axis=0)
        self.slopes = self._axes @ self._coefficients[:-1]

    def without(self, axes: Floats) -> Iterator[tuple[Floats, Floats]]:
        """For each bag in turn, `axes @` the slopes, and the bias, of its `held_out` scores."""
        training, axes = self._training, axes @ self._axes
        folds = training.folds if training.has_groups else []
        of_folds, fold_of = [], np.zeros(len(self._design), np.int64)
        for index, (_, test) in enumerate(folds):
            of_folds.append(sum(self._moves(bags).sum(axis=0) for bags in self._pieces(test)))
            fold_of[test] = index
        for bags in self._pieces(np.arange(len(fold_of))):
            moves = np.array(of_folds)[fold_of[bags]] if folds else self._moves(bags)
            kept = self._coefficients - moves
            biases = kept[:, -1] - self._blend.sum(axis=0) * self._others_mean[bags]
            yield from zip(np.tensordot(kept[:, :-1], axes, (1, 1)).mT, biases, strict=True)

    def _pieces(self, bags: Codes) -> list[Codes]:
        return np.array_split(bags, 1 + len(bags) * self._coefficients.size // TABLE_SIZE)

    def _moves(self, bags: Codes) -> Floats:
        """What each bag adds to the coefficients: bags × coefficients × outputs."""
        pulls = np.tensordot((self._blend * self._pulls[:, bags]), self._inverses, (0, 0))
        return (pulls * self._design[bags, None]).mT

    def _summed(self, values: Floats) -> Floats:
        """For each bag, the sum over those that are held out with it."""
        sums = values.copy()
        for _, test in self._training.folds if self._training.has_groups else ():
            sums[test] = values[test].sum(axis=0)
        return sums

    def _held_out_errors(self, errors: Floats) -> Floats:
        """(I − H)⁻¹ errors, where H is the hat matrix among the bags that are held out together."""
        training, design = self._training, self._design
        weighted = training.weights[:, None] * design
        if training.folds and not training.has_groups:
            return errors / (1 - self._inverses @ (weighted * design).T)[..., None]
        for _, test in training.folds:
            for inverse, own in zip(self._inverses, errors, strict=True):
                own[test] = solve_low_rank(design[test] * inverse, weighted[test].T, own[test])
        return errors


def _blend(scores: Floats, training: TrainingSet) -> Floats:
    """The factor of each penalty's scores: its share of the blend over their spread."""
    weights, explained = training.weights, np.clip(training.correlations(scores), 0, 0.9999) ** 2
    # Without folds the scores are not held out, and the least penalty would always win.
    n_bags = weights.sum() ** 2 / (weights**2).sum() if training.folds else 0
    likelihood = -n_bags / 2 * np.log1p(-explained)
    return softmax(likelihood / _TEMPERATURE, axis=0) / training.spread(scores)


@part("ridge")
class Ridge:
    """Kernel ridge regression on the targets; see `RidgePath` for the penalty.

    It is exact for up to `BASIS_SIZE` bags or columns. With more of both, all the bags are fitted
    in the span of so many. Sparse vectors stay sparse.
    """

    basis: Any

    def __init__(self, *, rbf: bool = False, standardize: bool = False) -> None:
        self.rbf, self.standardize = rbf, standardize

    def fit(self, vectors: Any, training: TrainingSet, axes: Floats | None = None) -> Floats:
        """With `axes`, the model is linear in `vectors @ axes`."""
        return self._fit(vectors, training, axes)[0].held_out

    def _fit(self, vectors: Any, training: TrainingSet, axes: Any) -> tuple[RidgePath, Floats]:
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
        training: TrainingSet,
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

    def fit(self, vectors: Floats, training: TrainingSet) -> Floats:
        return self.head.fit(vectors, None, training.objective, standardize=self.standardize)

    def scores(self, vectors: Floats) -> Floats:
        return self.head.scores(vectors).reshape(len(vectors), -1)


def linear_head(training: TrainingSet) -> Ridge | Tuned:
    """A linear model of z-scored vectors. Classes use ridge: logistic is slower and no better."""
    return Ridge(standardize=True) if isinstance(training.objective, LogOdds) else Tuned()


@part("forest")
class Forest:
    """Extra trees, an equal number on each inner fold; new rows get the mean of them all."""

    def __init__(self, n_trees: int = N_TREES, leaf_size: int = 1) -> None:
        self.n_trees, self.leaf_size = n_trees, leaf_size
        self.members: list[Trees] = []

    def fit(self, vectors: Floats, training: TrainingSet) -> Floats:
        held_out = np.empty_like(training.targets)
        for train, test in training.splits:
            self.grow(vectors[train], training.targets[train], training.weights[train], training)
            held_out[test] = self.scores(vectors[test], member=-1)
        return held_out

    def grow(
        self, vectors: Floats, targets: Floats, weights: Floats, training: TrainingSet
    ) -> None:
        """Add one fold's trees."""
        # Small nodes have equally good splits, between which the last digit must not decide.
        targets, weights = targets.round(9), weights.round(9)
        count, seed = self.n_trees // len(training.splits), training.seed + len(self.members)
        self.members.append(extra_trees(vectors, targets, weights, count, self.leaf_size, seed))

    def scores(self, vectors: Floats, member: int | None = None) -> Floats:
        members = self.members if member is None else [self.members[member]]
        rows = single_precision(vectors)
        return np.mean([trees.predict(rows) for trees in members], axis=0)
