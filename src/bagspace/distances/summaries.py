"""Smaller stand-ins for huge bags."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np

from bagspace.bags import Bags, as_bags
from bagspace.bags.segments import sampled_rows
from bagspace.utils.validation import is_count


def summarize_bags(
    bags: Any, size: int = 128, *, method: str = "sample", random_state: int | None = 0
) -> Bags:
    """Approximate each bag by at most `size` instances.

    Distances between the summaries are **approximations** of those between the bags. They are
    biased, so summarize training and test bags alike. A rare instance that decides a bag's label
    may be lost. Each bag is summarized on its own, and no label is used.

    Parameters
    ----------
    bags : Bags, or list of 2-D arrays or sparse matrices
    size : int
        Bags with no more instances than this stay as they are.
    method : {"sample", "kmeans"}
        A random sample without replacement, which keeps the instances' ids and coordinates, or
        the centres of k-means, each of which counts as one instance whatever its cluster's size.
    random_state : int or None
        The seed, which every bag starts from.

    Examples
    --------
    >>> summarize_bags([[[0], [2], [10], [12]], [[5]]], 2, method="kmeans")[0].sum().item()
    12.0
    """
    if method not in ("sample", "kmeans"):
        raise ValueError(f"method must be 'sample' or 'kmeans', not {method!r}")
    if not is_count(size):
        raise ValueError(f"size must be a positive whole number, not {size!r}")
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
