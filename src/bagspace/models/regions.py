"""Drawing rectangles in the colours of their scores, alone or over an image."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import (
    Colormap,
    LinearSegmentedColormap,
    ListedColormap,
    Normalize,
    TwoSlopeNorm,
)
from matplotlib.figure import Figure
from numpy.typing import NDArray

from bagspace.io.raw.record import REGION_SIDES
from bagspace.io.slide_files import read_image
from bagspace.models.explain import Explanation
from bagspace.models.marks import Floats, are_alike
from bagspace.models.wording import heading, sameness, short, value_label
from bagspace.utils.style import NEGATIVE, POSITIVE, new_figure

_NEUTRAL, _FLAT = "#EEEEEE", "#C2C2C2"
# Where each corner's x and y stand among a rectangle's left, top, right and bottom.
CORNERS = [[0, 1], [2, 1], [2, 3], [0, 3]]
# The longer side of an image's panel, and the room for its title and axes, in inches.
_PANEL, _MARGIN = 6.0, 0.7
_MOST_PIXELS = 2400
# With more instances, a few extreme ones would leave the rest pale, so the square root is drawn.
_MOST_LINEAR = 1000
# How much of the image shows through the rectangles.
_SHOWING = 0.3


@dataclass(frozen=True)
class Colours:
    """The colours of one bag's values, from `low` to `high`. All its slides share them.

    If the values are contributions (`is_signed`), the hue shows their sign. Otherwise the colours
    only rank them.
    """

    cmap: Colormap
    norm: Normalize
    low: float
    high: float
    is_signed: bool
    label: str

    @classmethod
    def of(cls, why: Explanation) -> Self:
        values, is_signed = why.departures, why.kind == "contribution"
        if are_alike(values):
            flat = ListedColormap([_FLAT]), Normalize(0, 1)
            return cls(*flat, values[0], values[0], is_signed, value_label(why))
        scale = _signed_scale(values) if is_signed else _ranking_scale(values)
        return cls(*scale, values.min(), values.max(), is_signed, value_label(why))

    def rgb(self, values: Floats) -> NDArray[np.uint8]:
        """Each value's red, green and blue, from 0 to 255."""
        return np.asarray(self.cmap(self.norm(values), bytes=True))[:, :3]

    def add_bar(self, *panels: Axes, shrink: float = 1) -> None:
        """Put the scale beside the panels, unless all values are alike."""
        if self.low == self.high:
            return
        low = max(self.norm.vmin or 0, self.low)
        bar = panels[0].figure.colorbar(
            ScalarMappable(self.norm, self.cmap),
            ax=panels[0] if len(panels) == 1 else list(panels),
            label=self.label,
            extend="min" if low > self.low else "neither",
            shrink=shrink,
        )
        # Even steps of value, also where the two signs are coloured at different rates.
        bar.ax.set_yscale("linear")
        bar.ax.set_ylim(low, self.high)


def _ranking_scale(values: Floats) -> tuple[Colormap, Normalize]:
    # A few very low instances must not leave one colour for all the rest.
    low, high = np.quantile(values, 0.02, method="lower"), values.max()
    return colormaps["viridis"], Normalize(low if low < high else values.min(), high)


def _signed_scale(values: Floats) -> tuple[Colormap, Normalize]:
    low, high = values.min(), values.max()
    if low < 0 < high:
        reach = max(-low, high)
        # Keep the positive values visible, even if the negative ones are much larger.
        norm: Normalize = TwoSlopeNorm(0, -reach, max(high, reach / 4))
        ends = -1, 1
    else:
        norm, ends = Normalize(low, high), (0, 1) if high > 0 else (-1, 0)
    strengths = np.linspace(*ends, 2049)
    if len(values) > _MOST_LINEAR:
        strengths = np.sign(strengths) * np.sqrt(np.abs(strengths))
    hues = LinearSegmentedColormap.from_list("hues", [NEGATIVE, _NEUTRAL, POSITIVE], 257)
    return ListedColormap(hues((strengths + 1) / 2)), norm


def photo_regions(why: Explanation) -> Floats:
    """The left, top, right and bottom of each region of a photo that was embedded."""
    sides = np.column_stack([why.annotations[name] for name in REGION_SIDES]).astype(float)
    return np.hstack([corners := np.asarray(why.coords), corners + sides])


def draw_regions(axes: Axes, boxes: Floats, values: Floats, colours: Colours) -> None:
    """Fill rectangles, each given as left, top, right and bottom. y runs down, as in images.

    Where they overlap, the strongest lies on top.
    """
    order = np.argsort(np.abs(values) if colours.is_signed else values)
    regions = PolyCollection(boxes[order][:, CORNERS], antialiased=False, rasterized=True)  # type: ignore[arg-type]
    regions.set(array=values[order], cmap=colours.cmap, norm=colours.norm)
    axes.add_collection(regions)
    axes.autoscale_view()
    axes.yaxis.set_inverted(True)
    axes.set_aspect("equal")
    axes.locator_params(nbins=4)


def regions_over_image(
    why: Explanation,
    rows: NDArray[Any],
    boxes: Floats,
    file: Path,
    *,
    size: tuple[float, float] | None = None,
    title: str,
    unit: str,
) -> Figure:
    """Draw an image as it is, and again in grey under the `boxes` of some `rows` of a bag.

    The image covers `size`, a width and a height in the boxes' `unit`, from (0, 0) at its top left.
    By default that is the image's own size. `title` stands over the boxes. Call this within
    `style()`.
    """
    image, values, colours = read_image(file), why.departures[rows], Colours.of(why)
    width, height = size = size or image.size
    image.thumbnail((_MOST_PIXELS, _MOST_PIXELS))
    across, down = (max(_PANEL * side / max(size), 1.5) + _MARGIN for side in size)
    n_rows, n_columns = (2, 1) if width > 1.6 * height else (1, 2)
    figure = new_figure(max(n_columns * across + 1.2, _PANEL), n_rows * down + _MARGIN)
    plain, scored = figure.subplots(n_rows, n_columns)
    draw_regions(scored, boxes, values, colours)
    # In grey, the stain's own colours cannot be mistaken for scores.
    grey, extent = image.convert("L").convert("RGB"), (0, width, height, 0)
    plain.imshow(image, extent=extent)
    scored.imshow(grey, extent=extent, zorder=0)
    scored.imshow(grey, extent=extent, zorder=2, alpha=_SHOWING)
    for axes in (plain, scored):
        axes.set(xlim=(0, width), ylim=(height, 0), xlabel=f"x ({unit})", ylabel=f"y ({unit})")
        axes.locator_params(nbins=4)
        axes.ticklabel_format(style="plain")
        axes.spines[:].set_visible(True)
    colours.add_bar(plain, scored, shrink=min(1, 3 / (n_rows * down)))
    figure.suptitle(heading(why, figure.get_figwidth()), fontsize="large")
    plain.set_title(short(file.name, 64))
    scored.set_title("\n".join(filter(None, [title, sameness(why.departures)])))
    return figure
