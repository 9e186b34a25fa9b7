"""Distances between bags, and from instances to bags."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from bagspace.distances._work import Matrix, Metric, Progress, Work
from bagspace.distances.landmarks import Landmarks, approximate, check_approximable
from bagspace.distances.source import DistanceSource, check_symmetrize


def bag_distances(
    bags: Any,
    others: Any = None,
    *,
    measure: Any = "meanmin",
    symmetrize: str | None = "mean",
    metric: Metric = "sqeuclidean",
    n_jobs: int | None = None,
    dtype: Any = "float64",
    progress: Progress | None = None,
    landmarks: int | None = None,
    device: str | None = None,
    **measure_params: Any,
) -> Matrix:
    """Compute the dissimilarity between every pair of bags.

    A bag is a set of feature vectors, which are called its instances. A measure combines the
    distances between the instances of two bags into one number. The features are used as they are,
    so scale them first, for example with :class:`~bagspace.learners.BagScaler`.

    Parameters
    ----------
    bags : Bags, or list of 2-D arrays or sparse matrices
        The bags along the rows of the result.
    others : Bags, or list of 2-D arrays or sparse matrices, optional
        The bags along the columns. By default, `bags` are compared with each other.
    measure : str, callable or PrecomputedMeasure, default="meanmin"
        How the dissimilarity from a bag A to a bag B is defined. Three measures first find, for
        each instance of A, the distance to its nearest instance in B:

        - "meanmin" is the mean of those distances.
        - "minmin" is the smallest of them.
        - "maxmin" is the largest of them.

        The other measures are:

        - "meanmean" is the mean distance over all pairs of instances. It is not 0 from a bag to
          itself.
        - "mahalanobis" is the squared distance between the two bags' means, under the average of
          their sample covariances. Directions in which neither bag varies are ignored, so two bags
          of one distinct instance each are at distance 0, with a warning.
        - "emd" is the earth mover's distance: the least cost of moving A's instances onto B's,
          where a bag's instances have equal weights.
        - "matching" is the mean distance in the best one-to-one matching of the smaller bag into
          the larger. This is what the MInD paper calls EMD.
        - "cauchy_schwarz" is the Cauchy-Schwarz divergence between Gaussian kernel density
          estimates of the two bags.

        A function of your own is called as ``measure(bag_a, bag_b, **measure_params)``, and must
        return the value from A to B.
    symmetrize : {"mean", "max", "min", None}, default="mean"
        How the values from A to B and from B to A are combined, since they differ under "meanmin"
        and "maxmin". With None, the result holds the value from the row's bag to the column's.
        "maxmin" with "max" is the squared Hausdorff distance.
    metric : str or callable, default="sqeuclidean"
        The distance between two instances. It may be "sqeuclidean", "euclidean" or "tanimoto"
        (Jaccard's distance if the features are bits), under which sparse bags stay sparse. It may
        also be a metric of :func:`scipy.spatial.distance.cdist`, except "seuclidean" and
        "mahalanobis". A function of your own is called as ``metric(instance_a, instance_b)``. It
        may be asymmetric, and the instances may then be any objects.

        Under the default, "emd" takes the square root, so that its cost is the Euclidean distance.
        The measure "mahalanobis" works on the features themselves, and takes no metric.
    n_jobs : int, optional
        The number of threads. The default is 1, and -1 uses all cores. No value depends on it.
    dtype : {"float64", "float32"}, default="float64"
        The precision of the distances between instances, and of the result. Before you use
        "float32", centre any feature whose values are far from zero.
    progress : callable, optional
        A function that is called as ``progress(done, total)`` while the work advances.
    landmarks : int, optional
        If given, the result is **approximate**. This many instances of `others`, such as 1024, are
        chosen as landmarks, and each instance is replaced by its nearest landmark. The time then
        grows with the number of instances, and not with its square. This works for "minmin",
        "meanmin" and "maxmin" with the metric "sqeuclidean" or "euclidean". It ignores `n_jobs`,
        and uses as many threads as NumPy does.
    device : str, optional
        With "cuda" or a numbered GPU such as "cuda:1", the nearest instances are searched for on a
        GPU, which needs the ``deep`` extra. That serves "minmin", "meanmin" and "maxmin" between
        large bags. The default is "cpu". No value depends on it.
    **measure_params
        The parameters of the measure. Learners take the same ones in their ``measure_params``.

        - "emd" takes ``squared`` (default False). If true, the cost is squared, and the result is
          the squared 2-Wasserstein distance.
        - "mahalanobis" takes ``shrinkage``, from 0 (the default) to 1. With d features, the
          covariance S becomes (1 − shrinkage) S + shrinkage (tr S / d) I. Use it unless bags have
          many more instances than features.
        - "cauchy_schwarz" takes ``sigma``, the width of the kernel, and ``sigma_scale`` (default
          1), which multiplies it. The default width is the square root of the number of features,
          which suits z-scored features.

    Returns
    -------
    ndarray of shape (len(bags), len(others))
        The dissimilarities. Unless they are approximate, each depends on its two bags alone.

    Examples
    --------
    >>> bags = [[[0, 0], [0, 2]], [[0, 3]]]
    >>> bag_distances(bags, measure="meanmin", symmetrize=None).tolist()
    [[0.0, 5.0], [1.0, 0.0]]
    >>> bag_distances(bags, measure="emd").tolist()
    [[0.0, 2.0], [2.0, 0.0]]
    """
    # A user's function uses neither landmarks nor a device, but may have parameters of these names.
    if callable(measure):
        given = {"landmarks": landmarks, "device": device}
        measure_params |= {name: value for name, value in given.items() if value is not None}
        landmarks = device = None
    source = DistanceSource().on("cpu" if device is None else device)
    options: dict[str, Any] = {"measure": measure, "symmetrize": symmetrize, "metric": metric}
    options |= {"params": measure_params, "n_jobs": n_jobs, "dtype": dtype, "progress": progress}
    if landmarks is None:
        return source.distances(bags, others, **options)
    return approximate_distances(bags, others, landmarks, device=source.device, **options)


def approximate_distances(
    bags: Any,
    others: Any,
    count: int,
    *,
    measure: Any,
    symmetrize: str | None,
    params: Mapping[str, Any],
    **settings: Any,
) -> Matrix:
    """Approximate `DistanceSource.distances` by `count` landmarks. A bag is at 0 from itself."""
    check_symmetrize(symmetrize)
    work = Work.checked(bags, others, **settings)
    check_approximable(measure, work.metric, params)
    result, landmarks = work.allocate(), Landmarks.draw(work.others, count)
    sketch = partial(landmarks.sketch, progress=work.progress, device=work.device)
    rows = sketch(work.bags)
    columns = rows if work.is_square else sketch(work.others)
    result[:] = approximate(rows, columns, measure, symmetrize, str(work.metric))
    if work.is_square:
        np.fill_diagonal(result, 0)
    return result


def nearest_instance_distances(
    bags: Any,
    others: Any = None,
    *,
    metric: Metric = "sqeuclidean",
    n_jobs: int | None = None,
    dtype: Any = "float64",
    device: str = "cpu",
) -> Matrix:
    """Compute the distance from each instance to its nearest neighbour in each bag.

    The measures "minmin", "meanmin" and "maxmin" are the minimum, mean and maximum of this table
    over the rows of each bag.

    Parameters
    ----------
    bags : Bags, or list of 2-D arrays or sparse matrices
        The bags whose instances are the rows of the result, in order.
    others : Bags, or list of 2-D arrays or sparse matrices, optional
        The bags in which neighbours are sought. By default these are `bags`, so that every
        instance is at distance 0 from its own bag.
    metric : str or callable, default="sqeuclidean"
        The distance between two instances: "sqeuclidean", "euclidean", "tanimoto", a metric of
        :func:`scipy.spatial.distance.cdist`, or a function of two instances.
    n_jobs : int, optional
        The number of threads. The default is 1, and -1 uses all cores.
    dtype : {"float64", "float32"}, default="float64"
        The precision of the distances.
    device : str, default="cpu"
        With "cuda", the search runs on a GPU, which needs the ``deep`` extra. No value depends on
        it.

    Returns
    -------
    ndarray of shape (n_instances, len(others))
        A row for each instance of `bags`, and a column for each bag of `others`.

    Examples
    --------
    >>> nearest_instance_distances([[[0, 0], [0, 2]], [[0, 3]]]).tolist()
    [[0.0, 9.0], [0.0, 1.0], [1.0, 0.0]]
    """
    source = DistanceSource().on(device)
    return source.nearest(bags, others, metric=metric, n_jobs=n_jobs, dtype=dtype)
