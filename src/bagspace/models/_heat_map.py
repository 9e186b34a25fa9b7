"""A bag's instances where they lie, coloured by their values."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize, TwoSlopeNorm
from scipy.spatial import KDTree

from bagspace.models.marks import Floats, are_alike
from bagspace.utils.style import GREY, NEGATIVE, POSITIVE

_NEUTRAL = "#EEEEEE"
_CORNERS = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])


def draw_heat_map(axes: Axes, coords: Floats, values: Floats, label: str, *, signed: bool) -> None:
    """A square per tile, as wide as the usual step between tiles; y runs down, as in images.

    The colours span this bag's values. Their hue tells the sign only where that is `signed`.
    """
    places = np.unique(coords, axis=0)
    side = np.median(KDTree(places).query(places, k=2, p=np.inf)[0][:, 1]) if len(places) > 1 else 1
    order = np.argsort(np.abs(values) if signed else values)  # The strongest tile lies on top.
    squares = list(coords[order, None] + side * _CORNERS)
    tiles = PolyCollection(squares, antialiased=False, rasterized=True)
    axes.add_collection(tiles)
    axes.autoscale_view()
    axes.invert_yaxis()
    axes.set(aspect="equal", xlabel="x", ylabel="y")
    axes.locator_params(nbins=4)
    if are_alike(values):
        tiles.set(facecolor=GREY, alpha=0.4)
        return
    scale = _signed_scale(values) if signed else _ranking_scale(values)
    tiles.set(array=values[order], **scale)
    low = max(scale["norm"].vmin, values.min())
    is_cut = low > values.min()
    bar = axes.figure.colorbar(tiles, ax=axes, label=label, extend="min" if is_cut else "neither")
    # Even steps of value, also where the two signs are coloured at different rates.
    bar.ax.set_yscale("linear")
    bar.ax.set_ylim(low, values.max())


def _ranking_scale(values: Floats) -> dict[str, Any]:
    # A few very low instances must not leave one colour for all the rest.
    low, high = np.quantile(values, 0.02, method="lower"), values.max()
    return {"cmap": "viridis", "norm": Normalize(low if low < high else values.min(), high)}


def _signed_scale(values: Floats) -> dict[str, Any]:
    low, high = values.min(), values.max()
    if low < 0 < high:
        reach = max(-low, high)
        # What speaks for the class shows even beside much more that speaks against it.
        norm: Normalize = TwoSlopeNorm(0, -reach, max(high, reach / 4))
        colours = [NEGATIVE, _NEUTRAL, POSITIVE]
    else:
        norm = Normalize(low, high)
        colours = [_NEUTRAL, POSITIVE] if high > 0 else [NEGATIVE, _NEUTRAL]
    return {"cmap": LinearSegmentedColormap.from_list("contribution", colours), "norm": norm}
