"""Bags whose sizes tell their class, or drown all else that their distances say."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from bagspace.bags import Bags
from bagspace.bags.scaling import standardize
from bagspace.tasks.contrasts import Contrast
from bagspace.utils.messages import option

_SIZE_AUC, _SIZE_P = 0.7, 0.01
# The sizes of the largest and the smallest tenth, and their rank correlation with distance.
_SIZE_RATIO, _CORRELATION = 5, 0.8
_FEWEST_BAGS, _MOST_BAGS, _PROBES_PER_BAG = 10, 40, 5


def telling_sizes(bags: Bags, targets: list[Contrast]) -> Iterator[str]:
    from scipy.stats import mannwhitneyu

    if np.ptp(bags.sizes) == 0:
        return
    found = []
    members = ((label, t.codes == code) for t in targets for code, label in enumerate(t.classes))
    for label, is_member in members:
        own, rest = bags.sizes[is_member], bags.sizes[~is_member]
        test = mannwhitneyu(own, rest)
        auc = test.statistic / (len(own) * len(rest))
        if max(auc, 1 - auc) >= _SIZE_AUC and test.pvalue < _SIZE_P / len(targets):
            found.append((round(max(auc, 1 - auc), 9), auc > 0.5, label))
    if found:
        auc, is_larger, label = max(found)
        yield (
            f"Bag size predicts the label, with an AUC of {100 * auc:.0f}: bags of class {label!r} "
            f"are {'larger' if is_larger else 'smaller'}. A method may learn only that; to rule it "
            "out, sample the bags to one size with "
            + option("max_instances", int(bags.sizes.min()))
        )


def unequal_sizes(bags: Bags) -> Iterator[str]:
    if bags.sizes.max() == 1:
        yield "Every bag has one instance. Is the bag column the right one?"
    small, large = np.quantile(bags.sizes, [0.1, 0.9], method="nearest")
    if len(bags) < _FEWEST_BAGS or large < _SIZE_RATIO * small:
        return
    from scipy.stats import spearmanr

    rng = np.random.default_rng(0)
    some = standardize(bags[np.sort(rng.permutation(len(bags))[:_MOST_BAGS])])
    distances = _mean_nearest(some, rng)
    if np.ptp(distances) == 0 or np.ptp(some.sizes) == 0:
        return
    if (correlation := spearmanr(some.sizes, distances).statistic) <= -_CORRELATION:
        yield (
            f"Bag sizes are so unequal, from {small:,} to {large:,} without the extreme tenths, "
            "that distances to nearest instances mostly measure size (rank correlation "
            f"{correlation:.2f}). Sample the bags to one size with "
            + option("max_instances", int(small))
            + ", or use the measure meanmean or emd."
        )


def _mean_nearest(bags: Bags, rng: np.random.Generator) -> NDArray[np.float64]:
    """For each bag, how far some instances of the other bags lie from their nearest in it."""
    from sklearn.metrics import euclidean_distances

    owners = np.repeat(np.arange(len(bags)), _PROBES_PER_BAG)
    probes = bags.matrix[bags.offsets[owners] + rng.integers(bags.sizes[owners])]
    nearest = (euclidean_distances(probes, bag).min(axis=1) for bag in bags)
    return np.array([values[owners != index].mean() for index, values in enumerate(nearest)])
