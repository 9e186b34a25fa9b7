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
    """Compute the dissimilarity of each bag to each other bag. Features are never scaled.

    Parameters
    ----------
    bags, others : Bags, or list of 2-D arrays or sparse matrices
        The rows and the columns of the result. `others` defaults to `bags`.
    measure : str, callable or PrecomputedMeasure
        One of `MEASURES`, or `function(bag_a, bag_b, **measure_params)` giving a directed value.
    symmetrize : {"mean", "max", "min", None}
        How the two directions are combined. None gives the value from row bag to column bag.
    metric : str or callable
        The distance between instances: "sqeuclidean", "tanimoto", any metric of SciPy's
        `cdist`, or `function(instance_a, instance_b)`.
    n_jobs : int, optional
        Threads; 1 by default, and -1 for all cores. No value depends on it.
    dtype : {"float64", "float32"}
        The precision of the instance distances and of the result.
    progress : callable, optional
        Called as `progress(done, total)` while the work advances.
    landmarks : int, optional
        **Approximate** minmin, meanmin or maxmin through so many instances of `others`, such as
        1024, in time linear in the instances. The threads are then those of NumPy's BLAS.
    device : str, optional
        "cuda" searches for the nearest instances on a GPU, which needs the `deep` extra. That
        serves minmin, meanmin and maxmin between large bags. No value depends on it.
    **measure_params
        `squared` for "emd", `shrinkage` for "mahalanobis", `sigma` and `sigma_scale` for
        "cauchy_schwarz".

    Returns
    -------
    ndarray of shape (len(bags), len(others))

    Examples
    --------
    >>> bags = [[[0, 0], [0, 2]], [[0, 3]]]
    >>> bag_distances(bags, measure="meanmin", symmetrize=None).tolist()
    [[0.0, 5.0], [1.0, 0.0]]
    >>> bag_distances(bags, measure="emd").tolist()
    [[0.0, 2.0], [2.0, 0.0]]
    """
    if callable(measure):  # Neither serves a user's function, which may take these names itself.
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
    """As `DistanceSource.distances`, through so many landmarks. A bag is at zero from itself."""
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

    The parameters are those of `bag_distances`.

    Returns
    -------
    ndarray of shape (instances in `bags`, len(others))

    Examples
    --------
    >>> nearest_instance_distances([[[0, 0], [0, 2]], [[0, 3]]]).tolist()
    [[0.0, 9.0], [0.0, 1.0], [1.0, 0.0]]
    """
    source = DistanceSource().on(device)
    return source.nearest(bags, others, metric=metric, n_jobs=n_jobs, dtype=dtype)
