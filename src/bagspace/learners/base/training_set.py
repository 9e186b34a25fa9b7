"""Where a model's training bags lie, so that new bags which lie far from them can be told."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from bagspace.bags import Bags
from bagspace.bags.rows import bag_blocks, densified
from bagspace.bags.segments import TABLE_SIZE
from bagspace.bags.survey import bag_statistics, summaries
from bagspace.learners.base.parts import part
from bagspace.learners.solvers.arrays import Floats

# The share of bags like the training bags that count as far from them.
FAR_SHARE = 0.01
# Far bags are worth a warning from this share, if chance seldom gives so many.
_LEAST_FAR, _P_VALUE = 0.1, 0.01
_FEWEST_GROUPS, _MOST_MEANS = 5, 2 * 10**7
# No single feature counts for more than this many standard deviations.
_MOST_DEVIATIONS = 10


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
            f"{count:,} of {total:,} ({count / total:.0%}) are further out than nearly all "
            f"training bags, where about {beyond / (self.n_training + 1):.0%} would be by chance"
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
        return cls(_means(bags), groups) if bags.is_vector and is_suited else None

    def far(self, bags: Bags) -> Far:
        distances = self._distances(_means(bags) - self.centre, self.variance)
        return Far(distances > self.reach + 1e-6, self.n_groups)

    def _distances(self, deviations: Floats, variances: Floats) -> Floats:
        rounding = (1e-5 * self.centre) ** 2 + 1e-100
        squares = np.minimum(deviations**2 / (variances + rounding), _MOST_DEVIATIONS**2)
        return np.asarray(squares.mean(axis=1))


def _means(bags: Bags) -> Floats:
    """Each bag's mean instance. Large bags are not read for it."""
    if summaries(bags) is not None:
        return bag_statistics(bags, "mean")[0]
    means = []
    for block in bag_blocks(bags.offsets, TABLE_SIZE // bags.n_features):
        ends, sizes = bags.offsets[block.start : block.stop + 1], bags.sizes[block]
        weights = np.repeat(1 / sizes, sizes)
        averaging = csr_array((weights, np.arange(len(weights)), ends - ends[0]))
        means.append(densified(averaging @ bags.matrix[ends[0] : ends[-1]]))
    return np.concatenate(means)
