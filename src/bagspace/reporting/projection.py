"""Instances in two dimensions, which shows what kind of problem a dataset is."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse.linalg import LinearOperator, eigsh

from bagspace.bags import as_bags
from bagspace.reporting._scatter import density_figure, draw_projection
from bagspace.utils import style
from bagspace.utils.files import PathLike

# Beyond this, marks cover one another.
_MOST_MARKS = 10_000


def project_instances(bags: Any) -> NDArray[np.float64]:
    """Place the instances in the plane by classical multidimensional scaling.

    For Euclidean distances that is the projection on the two leading principal axes, so no
    matrix of distances is formed and sparse data stays sparse. Features are not scaled.

    Parameters
    ----------
    bags : Bags or list of 2-D arrays

    Returns
    -------
    ndarray of shape (n_instances, 2)
        Centred, in the order of the bags. On each axis the furthest instance is positive.

    Examples
    --------
    >>> points = project_instances([[[0, 0, 1], [3, 4, 1]], [[12, 16, 1]]])
    >>> points[:, 0].round(2).tolist()
    [-8.33, -3.33, 11.67]
    """
    instances = as_bags(bags).instances
    count, width = instances.shape
    mean = np.asarray(instances.sum(axis=0, dtype=np.float64)).ravel() / count

    def along(axis: NDArray[Any]) -> NDArray[np.float64]:
        # A float64 vector would make NumPy copy all of a float32 matrix.
        cast = axis.astype(instances.dtype)
        return np.asarray(instances @ cast, dtype=np.float64) - mean @ cast

    def scatter(axis: NDArray[Any]) -> NDArray[np.float64]:
        values = along(axis.ravel()).astype(instances.dtype)
        return instances.T @ values - mean * values.sum(dtype=np.float64)

    points = np.zeros((count, 2))
    if (instances.max(axis=0) - instances.min(axis=0)).max() == 0:
        return points
    if width <= 2:
        axes = np.linalg.eigh([scatter(unit) for unit in np.eye(width)])[1]
    else:
        operator = LinearOperator((width, width), scatter, dtype=np.float64)
        axes = eigsh(operator, 2, which="LA", v0=np.random.default_rng(0).normal(size=width))[1]
    points[:, :width] = np.column_stack([along(axis) for axis in axes.T[::-1]])
    return points * np.where(points.max(axis=0) < -points.min(axis=0), -1, 1)


def plot_projection(bags: Any, y: ArrayLike | None, path: PathLike, *, title: str = "") -> None:
    """Draw `project_instances(bags)`, each instance marked by the label of its bag.

    Over 10,000 instances are drawn as densities, in a panel for each class.

    Parameters
    ----------
    bags : Bags or list of 2-D arrays
    y : array of shape (n_bags,) or None
    path : path
        Ends in .png, .pdf or .svg.
    title : str, optional

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     plot_projection([[[0, 0], [1, 2]], [[3, 1]]], ["a", "b"], Path(folder, "bags.png"))
    """
    if Path(path).suffix.lower() not in (".png", ".pdf", ".svg"):
        raise ValueError(f"The plot's name must end in .png, .pdf or .svg: {path}")
    bags = as_bags(bags)
    if y is not None and np.shape(y) != (len(bags),):
        raise ValueError(f"Expected a label for each of {len(bags)} bags, got {np.shape(y)}")
    labels = None if y is None else np.repeat(np.asarray(y), bags.sizes)
    points = project_instances(bags)
    with style.style():
        if len(points) > _MOST_MARKS:
            figure = density_figure(points, labels, title)
        else:
            figure = style.new_figure(0.7 * style.WIDTH, 4.2)
            draw_projection(figure.add_subplot(), points, labels, title)
        style.save(figure, path)
