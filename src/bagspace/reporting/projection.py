"""Instances in two dimensions, which shows what kind of problem a dataset is."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter
from numpy.typing import ArrayLike, NDArray
from scipy.sparse.linalg import LinearOperator, eigsh

from bagspace.bags import as_bags
from bagspace.io.errors import counted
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
        The bags whose instances are placed.

    Returns
    -------
    ndarray of shape (n_instances, 2)
        The centred positions, in the order of the bags. Each axis points towards the instance that
        is furthest along it.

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
        The bags whose instances are drawn.
    y : array of shape (n_bags,) or None
        Each bag's label, or None to draw all instances alike.
    path : path
        The file to write. Its name must end in .png, .pdf or .svg.
    title : str, optional
        The title above the picture.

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


_MARKERS = "+o^xsvD"
_LAYERS = 16
# More marks than this make a PDF slow to open.
_MOST_VECTOR_MARKS = 20_000
_MOST_PANELS = 20
# Few enough that a cell with one instance can be seen.
_CELLS = 90


def draw_instances(ax: Axes, points: NDArray[Any], labels: NDArray[Any] | None) -> dict[str, Any]:
    """Mark the labels 1 and 0 by + and ○, and return each class's look for a legend."""
    names, classes = _classes(labels, len(points), len(_MARKERS))
    looks: dict[str, Any] = {}
    for i, (name, label) in enumerate(classes.items()):
        looks[label] = {"color": style.CLASS_COLOURS[i], "marker": _MARKERS[i], "linestyle": ""}
        looks[label]["markerfacecolor"] = "none"
        # The classes take turns in layers, or the one drawn last would hide the others.
        for layer in range(_LAYERS):
            ax.plot(
                *points[names == name][layer::_LAYERS].T,
                **looks[label],
                markersize=4 if _MARKERS[i] == "+" else 3,
                markeredgewidth=0.55,
                alpha=0.8,
                zorder=2 + layer / (2 * _LAYERS),
                rasterized=len(points) > _MOST_VECTOR_MARKS,
                label=None if layer else style.shortened(label),
            )
    return looks


def _classes(
    labels: NDArray[Any] | None, count: int, most: int
) -> tuple[NDArray[np.str_], dict[str, str]]:
    """Each instance's class as text, and each class's title. Over `most` classes count as one."""
    if labels is not None:
        names = labels.astype(str)
        distinct = np.unique(names).tolist()
        if distinct == ["0", "1"]:
            return names, {"1": "Positive bags", "0": "Negative bags"}
        if len(distinct) <= most:
            return names, {name: f"Bags labelled {name}" for name in distinct}
    return np.full(count, ""), {"": "All bags"}


def draw_projection(
    ax: Axes, points: NDArray[Any], labels: NDArray[Any] | None, title: str
) -> None:
    """A panel of projected instances, with its own legend."""
    draw_instances(ax, points, labels)
    ax.set(xlabel="MDS dimension 1", ylabel="MDS dimension 2", title=style.wrapped(title, 40))
    ax.set_aspect("equal", adjustable="datalim")
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=2, handletextpad=0.1)
    _magnify_centre(ax, points, labels)


def _magnify_centre(ax: Axes, points: NDArray[Any], labels: NDArray[Any] | None) -> None:
    """If outliers shrink the other points to a speck, magnify those in the emptiest corner."""
    centre = np.median(points, axis=0)
    offsets = np.abs(points - centre).max(axis=1)
    reach = np.quantile(offsets, 0.99)
    if not 0 < reach < 0.05 * offsets.max():
        return
    far = points > (points.min(axis=0) + points.max(axis=0)) / 2
    right, top = min([(1, 1), (0, 1), (1, 0), (0, 0)], key=lambda c: (far == c).all(axis=1).sum())
    inset = ax.inset_axes((0.15 + 0.33 * right, 0.1 + 0.35 * top, 0.47, 0.47))
    near = offsets <= reach
    draw_instances(inset, points, labels)
    low, high = points[near].min(axis=0) - 0.1 * reach, points[near].max(axis=0) + 0.1 * reach
    inset.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), facecolor="none")
    inset.set_title("The central 99%, magnified", fontsize="small")
    inset.spines[:].set_visible(True)
    inset.locator_params(nbins=3)


def density_figure(points: NDArray[Any], labels: NDArray[Any] | None, title: str) -> Figure:
    """A panel per class that counts its instances in cells, for more than marks can show."""
    names, classes = _classes(labels, len(points), _MOST_PANELS)
    windows = _windows(points)
    most = len(classes) if len(classes) in (2, 3) else 2 if len(classes) <= 4 else 4
    count = len(windows) * len(classes)
    figure, axes, _ = style.panel_grid(count, most=most, height=3.2 if most == 2 else 2.5)
    # One scale for all panels; on a logarithmic one, a lone instance shows beside thousands.
    norm, panels, peak = LogNorm(1, 10), iter(axes), 10
    for remark, window in windows.items():
        edges = _cell_edges(window)
        everything = _counts(points, edges)
        for name, heading in classes.items():
            ax, own = next(panels), points[names == name]
            counts = _counts(own, edges)
            peak = max(peak, counts.max())
            _draw_cells(ax, everything, edges, cmap=ListedColormap(["#D9D9D9"]))
            image = _draw_cells(ax, counts, edges, cmap="viridis", norm=norm)
            size = remark or f"\n{counted(len(own), 'instance')}"
            ax.set_title(style.wrapped(style.shortened(heading), 24) + size, fontsize="medium")
    norm.vmax = peak
    meaning = "Instances in a cell" + ("; grey: only other classes" if len(classes) > 1 else "")
    bar = figure.colorbar(
        image, ax=axes, label=meaning, format=StrMethodFormatter("{x:,.0f}"), aspect=35
    )
    bar.ax.yaxis.set_minor_formatter(NullFormatter())
    figure.suptitle(style.wrapped(title, 50), fontsize="large")
    figure.supxlabel("MDS dimension 1", fontsize="medium")
    figure.supylabel("MDS dimension 2", fontsize="medium")
    return figure


def _windows(points: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """Return the regions to draw: all points, and the centre too if outliers make it tiny."""
    offsets = np.abs(points - np.median(points, axis=0)).max(axis=1)
    # Well beyond the central 99 %, so that a small cluster beside it stays in view.
    near = points[offsets <= 3 * np.quantile(offsets, 0.99)]
    whole, centre = (np.array([part.min(axis=0), part.max(axis=0)]) for part in (points, near))
    if 0 < np.ptp(centre, axis=0).max() < 0.4 * np.ptp(whole, axis=0).max():
        return {"": whole, "\nThe centre, magnified": centre}
    return {"": whole}


def _cell_edges(window: NDArray[Any]) -> NDArray[Any]:
    """A row of edges for each axis, of square cells that cover the window with a margin."""
    side = np.ptp(window, axis=0).max() or 1
    return window.mean(axis=0)[:, None] + side * np.linspace(-0.53, 0.53, _CELLS + 1)


def _counts(points: NDArray[Any], edges: NDArray[Any]) -> NDArray[Any]:
    return np.histogram2d(points[:, 0], points[:, 1], list(edges))[0].T


def _draw_cells(ax: Axes, counts: NDArray[Any], edges: NDArray[Any], **colours: Any) -> Any:
    (left, right), (bottom, top) = edges[:, [0, -1]]
    ax.locator_params(nbins=4)
    return ax.imshow(
        np.ma.masked_equal(counts, 0),
        extent=(left, right, bottom, top),
        origin="lower",
        interpolation="nearest",
        **colours,
    )
