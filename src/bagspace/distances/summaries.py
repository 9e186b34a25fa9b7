"""Smaller stand-ins for huge bags."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np

from bagspace.bags import Bags, as_bags
from bagspace.bags.segments import sampled_rows
from bagspace.utils.validation import check_choice, check_count


def summarize_bags(
    bags: Any, size: int = 128, *, method: str = "sample", random_state: int | None = 0
) -> Bags:
    """Replace each bag by at most `size` instances, so that huge bags can be compared quickly.

    Distances between the summaries are **approximations** of those between the bags. They are
    biased: a sample makes the distances to nearest instances larger, and k-means makes them
    smaller. So summarize training and test bags alike. A rare instance that decides a bag's label
    may be lost. Each bag is summarized on its own, and no label is used.

    Parameters
    ----------
    bags : Bags, or list of 2-D arrays or sparse matrices
        The bags to summarize.
    size : int, default=128
        The largest number of instances in a summary. Bags that have no more stay as they are.
    method : {"sample", "kmeans"}, default="sample"
        "sample" draws instances at random without replacement, and keeps their ids and
        coordinates. "kmeans" takes the centres of k-means clusters. Each centre then counts as one
        instance, whatever the size of its cluster.
    random_state : int or None, default=0
        The random seed. It is used afresh for every bag, so a summary depends on no other bag.

    Returns
    -------
    Bags
        The summaries, with the ids, groups and covariates of the bags.

    Examples
    --------
    >>> summarize_bags([[[0], [2], [10], [12]], [[5]]], 2, method="kmeans")[0].sum().item()
    12.0
    """
    check_choice("method", method, ("sample", "kmeans"))
    check_count("size", size)
    if not (random_state is None or isinstance(random_state, Integral)):
        raise ValueError(f"random_state must be a whole number or None, not {random_state!r}")
    given = as_bags(bags, objects=method == "sample")
    if given.sizes.max() <= size:
        return given
    if method == "sample":
        return given.with_rows(np.concatenate(sampled_rows(given.offsets, size, random_state)))
    centres = [bag if bag.shape[0] <= size else _centres(bag, size, random_state) for bag in given]
    summaries = Bags(centres, given.ids, feature_names=given.feature_names)
    summaries.covariates, summaries.groups = given.covariates, given.groups
    return summaries


def _centres(bag: Any, size: int, seed: int | None) -> Any:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings():
        # Fewer distinct instances than clusters: they are all kept, which is no fault.
        warnings.simplefilter("ignore", ConvergenceWarning)
        model = KMeans(size, max_iter=20, random_state=seed).fit(bag.copy())
    centres = model.cluster_centers_[np.unique(model.labels_)]
    return centres if isinstance(bag, np.ndarray) else type(bag)(centres)
