"""Where a model's training bags lie, so that it can warn of new bags that lie far from them."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.utils import gen_batches

from bagspace.bags import Bags
from bagspace.bags.rows import densified
from bagspace.bags.scaling import learn_scaling
from bagspace.bags.segments import TABLE_SIZE, bag_runs, pooled
from bagspace.bags.survey import bag_statistics, summaries
from bagspace.learners.base.parts import part
from bagspace.learners.solvers.arrays import Codes, Floats

# The share of bags like the training bags that count as far from them.
FAR_SHARE = 0.01
# Far bags are worth a warning from this share, if chance seldom gives so many.
_LEAST_FAR, _P_VALUE = 0.1, 0.01
_FEWEST_GROUPS, _MOST_MEANS = 5, 2 * 10**7
# No single feature counts for more than this many standard deviations.
_MOST_DEVIATIONS = 10
# `Domain` finds this quantile of the distance to the nearest neighbour from this many bags.
_QUANTILE = 0.99
_PROBES = 1000
_KNOWN_AT_ONCE = 500


class Far(NamedTuple):
    """Whether each new bag is far from the training bags, and how many groups those were."""

    bags: NDArray[np.bool_]
    n_training: int

    def excess(self) -> str:
        """Describe the share of far bags, if it is more than chance explains.

        The limit was itself estimated from the training groups, so the count is beta-binomial.
        """
        count, total = int(self.bags.sum()), len(self.bags)
        if count < _LEAST_FAR * total:
            return ""
        from scipy.stats import betabinom

        beyond = max(1.0, FAR_SHARE * (self.n_training + 1))
        if betabinom.sf(count - 1, total, beyond, self.n_training + 1 - beyond) > _P_VALUE:
            return ""
        return (
            f"{count:,} of {total:,} ({count / total:.0%}) are further from the average training "
            "bag than nearly all training bags are, where chance would give about "
            f"{beyond / (self.n_training + 1):.0%}"
        )


@part("extent")
class Extent:
    """Where the training bags lie: the centre and the variance of their mean instances.

    A bag's distance is the mean over the features of its squared deviation, in variances. It is far
    if that exceeds the distance of 99 % of the training bags, each measured without its own group.
    Unlike a regressor's `Domain`, this keeps nothing about any single bag.
    """

    def __init__(self, means: Floats, groups: NDArray[np.intp]) -> None:
        self.centre, self.variance = means.mean(axis=0), means.var(axis=0)
        self.n_groups, count = int(groups.max()) + 1, len(means)
        members = csr_array((np.ones(count), (groups, np.arange(count))))
        centred, others = means - self.centre, count - np.bincount(groups)[:, None]
        shifts = -(members @ centred) / others
        variances = (count * self.variance - members @ centred**2) / others - shifts**2
        distances = self._distances(centred - shifts[groups], np.maximum(variances[groups], 0))
        self.reach = float(np.quantile(distances, 1 - FAR_SHARE, method="higher"))

    @classmethod
    def of(cls, bags: Bags) -> Self | None:
        """Return the extent of these bags, or None if they are too few or too wide to have one."""
        groups = np.arange(len(bags))
        if bags.groups is not None and len(set(bags.groups)) >= _FEWEST_GROUPS:
            groups = np.unique(bags.groups.astype(str), return_inverse=True)[1]
        is_suited = len(bags) >= _FEWEST_GROUPS and len(bags) * bags.n_features <= _MOST_MEANS
        return cls(pooled(bags.matrix, bags), groups) if bags.is_vector and is_suited else None

    def far(self, bags: Bags) -> Far:
        distances = self._distances(pooled(bags.matrix, bags) - self.centre, self.variance)
        return Far(distances > self.reach + 1e-6, self.n_groups)

    def _distances(self, deviations: Floats, variances: Floats) -> Floats:
        rounding = (1e-5 * self.centre) ** 2 + 1e-100
        squares = np.minimum(deviations**2 / (variances + rounding), _MOST_DEVIATIONS**2)
        return np.asarray(squares.mean(axis=1))


@part("domain")
class Domain:
    """The applicability domain: the region where the training bags lie, given a vector for each.

    A new bag is far if its nearest training bag is further away than for 99 % of the training bags
    themselves. For those, neighbours from their own group do not count.
    """

    def __init__(self, vectors: Floats, groups: Codes | None, *, standardize: bool) -> None:
        from sklearn.metrics import euclidean_distances

        self.mean, scale = learn_scaling(vectors)
        self.scale = scale if standardize else 1.0
        self.points = (vectors - self.mean) / self.scale
        units = np.arange(len(vectors)) if groups is None or not groups.any() else groups
        probes = np.random.default_rng(0).permutation(len(vectors))[:_PROBES]
        distances = euclidean_distances(self.points[probes], self.points)
        distances[units[probes, None] == units] = np.inf
        self.reach = float(np.quantile(distances.min(axis=1), _QUANTILE))

    def is_far(self, vectors: Floats) -> NDArray[Any]:
        points = (vectors - self.mean) / self.scale
        # A copy is never far, by rounding. The squared distance is ‖a‖² − 2 a · b + ‖b‖².
        room = (self.reach + 1e-4) ** 2 - (points**2).sum(axis=1)
        is_far = np.ones(len(points), bool)
        # Most bags soon meet a training bag within reach, and need not be compared with the rest.
        for batch in gen_batches(len(self.points), _KNOWN_AT_ONCE):
            known, undecided = self.points[batch], np.flatnonzero(is_far)
            lengths = (known**2).sum(axis=1)
            for start in range(0, len(undecided), _PROBES):
                rows = undecided[start : start + _PROBES]
                is_far[rows] = (lengths - 2 * points[rows] @ known.T).min(axis=1) > room[rows]
        return is_far


def moments(bags: Bags) -> Floats:
    """Each feature's mean and standard deviation over each bag's instances."""
    if summaries(bags) is not None:
        means, variances = bag_statistics(bags, "mean", "variance")
        return np.hstack([means, np.sqrt(variances)])
    rows = []
    for run in bag_runs(bags, TABLE_SIZE // bags.n_features):
        values = densified(run.instances)
        means = pooled(values, run)
        squares = (values - means[run.bag_of_instance]) ** 2
        rows.append(np.hstack([means, np.sqrt(pooled(squares, run))]))
    return np.concatenate(rows)
