"""Extremely randomised trees on statistics that describe each bag."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse, vstack
from sklearn.utils import check_random_state, gen_batches

from bagspace.bags import Bags
from bagspace.bags.rows import densified, is_large
from bagspace.bags.scaling import learn_scaling
from bagspace.bags.segments import TABLE_SIZE, bag_runs
from bagspace.bags.statistics import DEVIATION, MEAN, STATISTICS, SUM, describe_bags
from bagspace.learners.base.classifier import AS_THEY_ARE, BagClassifier
from bagspace.learners.base.estimator import spread_over_instances
from bagspace.learners.base.forest import Trees, extra_trees, single_precision
from bagspace.learners.base.inner_folds import Folds
from bagspace.learners.base.objectives import LogOdds, Objective, PartialLikelihood
from bagspace.learners.base.penalised import PenalisedHead, squeezed
from bagspace.learners.base.tasks import BagRegressor, BagSurvival, Representation
from bagspace.learners.solvers.arrays import Codes, Floats
from bagspace.utils.machine import require_memory
from bagspace.utils.validation import check_count

# Each inner fold grows this share of the trees, which is enough to put the scores on a scale.
_INNER_SHARE = 1 / 3
# Of more bags than these a leaf holds several, so that the model's size has a limit.
_MOST_LEAVES = 10_000


@dataclass(eq=False, repr=False, kw_only=True)
class _TreesBase(Representation):
    """The score is `trees @ _slopes + _intercept`, plus what any covariates add."""

    _scales_instances = False

    n_trees: int = 300
    leaf_size: int | None = None
    quantile_sample: int | None = None
    scale: str | None = None
    random_state: Any = 0

    def _learn(self, bags: Bags, objective: Objective) -> Floats:
        check_count("n_trees", self.n_trees)
        for name in ("leaf_size", "quantile_sample"):
            if getattr(self, name) is not None:
                check_count(name, getattr(self, name))
        self._sample = None if bags.is_sparse else self.quantile_sample
        if self._sample is not None:
            self.approximation_ = f"quantiles from a sample of {self._sample:,} instances"
        self._seed = int(check_random_state(self.random_state).randint(2**31))
        # Trees work in float32, which would lose the digits of features that lie far from zero.
        mean, self._unit = learn_scaling(bags)
        self._origin = np.zeros_like(self._unit) if mean is None else mean
        self._origin_of_sums = self._origin * (self.scale is not None)

        table = self._training_table(bags)
        self._keep(self._grow(table, objective, self._order, self.n_trees))
        return self._learn_scale(table, objective, self._covariates(bags))

    def _learn_scale(self, table: Any, objective: Objective, covariates: Floats | None) -> Floats:
        """Find how the trees' output becomes a score. Return the held-out scores, or else NaN."""
        n_outputs = len(objective.usual)
        if covariates is not None:
            self._covariate_head = head = PenalisedHead()
            held_out = head.fit(self._held_out(table, objective), covariates, objective)
            self._slopes, self._intercept = head.weights, -head.mean @ head.weights
            return held_out
        self._slopes, self._intercept = np.eye(n_outputs), np.zeros(n_outputs)
        if isinstance(objective, PartialLikelihood):
            if objective.folds:
                held_out = self._held_out(table, objective)
                self._slopes *= objective.best_slope(held_out[:, 0])
                return held_out @ self._slopes
        elif not isinstance(objective, LogOdds):
            self._slopes, self._intercept = self._slopes * objective.unit, objective.usual
        return np.full((len(objective.y), n_outputs), np.nan)

    # The table of statistics.

    def _tables(self, bags: Bags) -> Iterator[tuple[Bags, Any]]:
        """Yield a few bags at a time, with the statistics of their scaled features."""
        width, count = bags.n_features, len(STATISTICS)
        units = np.r_[np.tile(self._unit, count), 1]
        for run in bag_runs(bags, bags.n_instances, TABLE_SIZE // len(units)):
            table = describe_bags(run, self._sample)
            if run.is_sparse:
                table.data = single_precision(table.data / units[table.indices])
                yield run, table
                continue
            means = table[:, MEAN * width : (MEAN + 1) * width]
            table[:, SUM * width : -1] = (means - self._origin_of_sums) * run.sizes[:, None]
            table[:, : DEVIATION * width] -= np.tile(self._origin, DEVIATION)
            yield run, single_precision(table / units)

    def _training_table(self, bags: Bags) -> Any:
        """A row for each bag. Only a large table stays sparse, since dense trees grow faster."""
        shape = len(bags), len(STATISTICS) * bags.n_features
        tables = (table for _, table in self._tables(bags))
        if bags.is_sparse and is_large(shape):
            return csr_array(vstack(list(tables)))
        require_memory(4 * 4 * math.prod(shape), "The bags' statistics", "Keep fewer features.")
        return np.concatenate([*map(densified, tables)])

    # The trees.

    def _grow(self, table: Any, objective: Objective, rows: Codes, count: int) -> Trees:
        """Grow trees on these rows, which come in an order that rests on the bags' values."""
        targets, weights = _targets_and_weights(objective.take(rows))
        leaf_size = self.leaf_size or math.ceil(len(objective.y) / _MOST_LEAVES)
        if not issparse(table := table[rows]):
            return extra_trees(table, targets, weights, count, leaf_size, self._seed)
        # Most columns of a large sparse table, such as rare words, are zero in all bags but one.
        # They teach nothing, and would take most of the time.
        shared = np.flatnonzero(np.bincount(table.indices) >= min(2, len(rows)))
        trees = extra_trees(table[:, shared], targets, weights, count, leaf_size, self._seed)
        trees.feature[trees.left >= 0] = shared[trees.feature[trees.left >= 0]]
        return trees

    def _keep(self, trees: Trees) -> None:
        """Store the trees in half the room, with only those columns numbered that they split on."""
        self._columns = _renumber(trees)
        # A threshold that is rounded down parts all float32 values as it did before.
        rounded = trees.threshold.astype(np.float32)
        lower = np.nextafter(rounded, -np.inf)
        trees.threshold = np.where(rounded > trees.threshold, lower, rounded)
        trees.value = trees.value.astype(np.float32)
        trees.left, trees.right, trees.feature = (
            numbers.astype(np.int32) for numbers in (trees.left, trees.right, trees.feature)
        )
        self._trees = trees

    def _held_out(self, table: Any, objective: Objective) -> Floats:
        """Each bag's output from trees that never saw it or, if bags are too few, from the kept."""
        if not objective.folds:
            return self._trees.predict(densified(table[:, self._columns]))
        outputs = np.empty((len(objective.y), len(objective.usual)))
        for train, test in objective.folds:
            trees = self._grow(table, objective, train, math.ceil(_INNER_SHARE * self.n_trees))
            outputs[test] = trees.predict(densified(table[test][:, _renumber(trees)]))
        return outputs

    def _rows(self, bags: Bags) -> Iterator[tuple[Bags, Floats]]:
        """Yield a few bags at a time, with the statistics that the kept trees split on."""
        return ((run, densified(table[:, self._columns])) for run, table in self._tables(bags))

    def _score(self, bags: Bags) -> Floats:
        outputs = np.concatenate([self._trees.predict(rows) for _, rows in self._rows(bags)])
        return squeezed(outputs @ self._slopes + self._rest(bags))

    def _rest(self, bags: Bags) -> Floats:
        """The part of the scores that is not due to the trees."""
        if self._covariate_head is None:
            return self._intercept
        return self._intercept + self._covariate_head.rest(self._covariates(bags))

    # Explanations.

    def _score_instances(self, bags: Bags) -> Floats:
        trees, parts = self._trees, []
        for run, rows in self._rows(bags):
            parts += [self._credit(bag, row) for bag, row in zip(run, rows, strict=True)]
        at_roots = trees.value[trees.roots].mean(axis=0, dtype=np.float64)
        rest = spread_over_instances(at_roots @ self._slopes + self._rest(bags), bags)
        return squeezed(np.concatenate(parts) @ self._slopes + rest)

    def _credit(self, bag: Any, row: Floats) -> Floats:
        """Share out among a bag's instances what each split on its paths adds to the output.

        A statistic is above a threshold because of the instances that are above it, and below it
        because of the others. So a split counts for the instances on the bag's own side.
        """
        nodes, is_above, changes = _paths(self._trees, row)
        size, width = bag.shape
        statistics, features = np.divmod(self._columns[self._trees.feature[nodes]], width)
        limits = self._trees.threshold[nodes] / np.where(statistics == SUM, size, 1)
        by_feature = bag.T.tocsr() if self._is_sparse else bag.T.copy()
        credit = np.zeros((size, changes.shape[1]))
        for steps in gen_batches(len(nodes), max(2**18 // size, 1)) if len(nodes) else ():
            kinds, own = statistics[steps], features[steps]
            origins = np.where(kinds == SUM, self._origin_of_sums[own], self._origin[own])
            values = (densified(by_feature[own]) - origins[:, None]) / self._unit[own, None]
            spread = values[kinds == DEVIATION]
            values[kinds == DEVIATION] = np.abs(spread - spread.mean(axis=1, keepdims=True))
            counts = (values > limits[steps, None]) == is_above[steps, None]
            # All count alike for the bag's size, and where rounding leaves none on its side.
            counts[(kinds == len(STATISTICS)) | ~counts.any(axis=1)] = True
            credit += counts.T @ (changes[steps] / counts.sum(axis=1, keepdims=True))
        return credit


def _targets_and_weights(objective: Objective) -> tuple[Floats, Floats]:
    """What the trees learn of each bag: a number's residual, or for a class ± its weight.

    A leaf of one bag has that bag's target whatever it weighs. So a class's mean weight goes into
    the target, where it moves the decisions, and only the rest weighs the splits.
    """
    if not isinstance(objective, LogOdds):
        targets, weights = objective.residuals, np.ones(len(objective.y))
    else:
        classes, given = np.atleast_2d(objective.y.T, objective.weights.T)
        pairs = zip(classes, given, strict=True)
        levels = np.array([np.bincount(y, own)[y] / np.bincount(y)[y] for y, own in pairs])
        targets = (2 * objective.members - 1) * levels.T / levels.mean()
        weights = np.divide(given, levels, out=np.ones_like(levels), where=levels > 0).mean(axis=0)
    # Small nodes have equally good splits, between which the last digit must not decide.
    return targets.round(9), weights.round(9)


def _renumber(trees: Trees) -> Codes:
    """Return the columns that the trees split on, and make the trees count only those."""
    is_split = trees.left >= 0
    columns, trees.feature[is_split] = np.unique(trees.feature[is_split], return_inverse=True)
    return columns


def _paths(trees: Trees, row: Floats) -> tuple[Codes, Any, Floats]:
    """The nodes at which a row is split in any tree, and whether it is above each one's threshold.

    Third is what each of these steps adds to the trees' mean output.
    """
    roots, nodes, steps = trees.roots, trees.roots, []
    while len(nodes):
        is_split = trees.left[nodes] >= 0
        roots, nodes = roots[is_split], nodes[is_split]
        is_above = row[trees.feature[nodes]] > trees.threshold[nodes]
        children = roots + np.where(is_above, trees.right[nodes], trees.left[nodes])
        steps.append((nodes, is_above, children))
        nodes = children
    nodes, is_above, children = map(np.concatenate, zip(*steps, strict=True))
    changes = trees.value[children].astype(np.float64) - trees.value[nodes]
    return nodes, is_above, changes / len(trees.roots)


@dataclass(eq=False, repr=False, kw_only=True)
class BagTrees(_TreesBase, BagClassifier):
    """A baseline that fits extremely randomised trees to statistics of each bag.

    A bag is described by its size and by eight statistics of each feature: the minimum, the 10, 50
    and 90% quantiles, the maximum, the mean, the standard deviation and the sum. Each split tries
    the square root of the number of these columns. The score is the share of trees that vote for a
    class, less the share that vote against it. With covariates, it is the log-odds of a logistic
    model of that score and the covariates.

    The ``instance_scores`` of a bag add up to its score. Each split on the bag's way through a tree
    changes the score. That change is divided equally among the instances that lie on the same side
    of the split's threshold as the bag does.

    Very wide sparse bags stay sparse. The trees then skip the columns that are zero in all training
    bags but one.

    Parameters
    ----------
    n_trees : int, default=300
        The number of trees.
    leaf_size : int, optional
        The smallest number of bags in a leaf. The default is 1 for every 10,000 training bags,
        rounded up.
    quantile_sample : int, optional
        If given, the three quantiles are **approximate**. In a dense bag with more instances than
        this, such as 500, they come from a sample of that size. The other statistics stay exact.
    random_state : int, RandomState or None, default=0
        The seed with which the splits are drawn.
    scale : {None, "standard"}, default=None
        Whether to z-score the features on the training bags. Trees do not need that. It changes
        only the sums, which then add up the instances' departures from the mean.
    {pos_label_to_explain}
    class_weight : "balanced" or dict, optional
        The weight of each class's votes, which moves the decision.
    {use_covariates}

    Examples
    --------
    >>> bags = [[[i], [i + 1]] for i in range(20)]
    >>> model = BagTrees().fit(bags, ["low"] * 10 + ["high"] * 10)
    >>> model.predict([[[2], [3]], [[17], [18]]]).tolist()
    ['low', 'high']
    """

    needs_pos_label = False
    _is_multiclass = True
    _is_multilabel = True
    _takes_covariates = True

    def _fit(self, bags: Bags, y: Codes, weights: Floats) -> None:
        self._learn(bags, self._objective)
        if self._covariate_head is not None:
            self._sigmoids = AS_THEY_ARE

    def _scores_by_fold(self, folds: Folds) -> list[Floats]:
        held_out = self._held_out(self._training_table(self._bags), self._objective)
        return [held_out[test] for _, test in folds]


@dataclass(eq=False, repr=False, kw_only=True)
class BagTreesRegressor(_TreesBase, BagRegressor):
    """A baseline that predicts a number from statistics of each bag, by the mean of extra trees.

    Parameters
    ----------
    n_trees, leaf_size, quantile_sample, random_state, scale, use_covariates
        As in :class:`BagTrees`.

    Examples
    --------
    >>> bags = [[[i], [i + 1]] for i in range(20)]
    >>> low, high = BagTreesRegressor().fit(bags, range(20)).predict([[[2], [3]], [[17], [18]]])
    >>> bool(low < 7 < 12 < high)
    True
    """


@dataclass(eq=False, repr=False, kw_only=True)
class BagTreesSurvival(_TreesBase, BagSurvival):
    """A baseline that predicts survival from statistics of each bag, by extra trees.

    The trees learn each bag's martingale residual. This is 1 if the bag had its event and 0 if not,
    minus the number of events that an average bag would have in the same time. A Cox model of
    held-out training bags turns the trees' output into a risk.

    Parameters
    ----------
    n_trees, leaf_size, quantile_sample, random_state, scale, use_covariates
        As in :class:`BagTrees`.

    Examples
    --------
    >>> bags = [[[i], [i + 1]] for i in range(20)]
    >>> y = np.array([(True, 20 - i) for i in range(20)], [("event", bool), ("time", float)])
    >>> BagTreesSurvival().fit(bags, y).score(bags, y) > 0.8
    True
    """
