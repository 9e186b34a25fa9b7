"""How a method or a measure is drawn, the same in every figure."""

import zlib
from collections.abc import Mapping
from typing import Any

from bagspace.distances.catalog import CATALOG, MEASURES
from bagspace.learners.catalog import declared_methods
from bagspace.utils.style import CLASS_COLOURS, GREY, colour, own_colours

# A line to hold results against, such as that of guessing.
GUIDE: dict[str, Any] = {"color": GREY, "linestyle": ":", "linewidth": 0.8}
_HOLLOW = {"linestyle": "--", "markerfacecolor": "white"}
_MARKERS = "os^Dv<>pPX*"
# Warm and solid against cool and dashed, so that the two families can be told apart at a glance.
_FAMILIES: dict[str, tuple[tuple[str, ...], dict[str, str]]] = {
    "point_set": (("#E69F00", "#D55E00", "#CC79A7", "#882255"), {"linestyle": "-"}),
    "distribution": (
        ("#009E73", "#0072B2", "#56B4E9", "#332288"),
        {"linestyle": "--", "markerfacecolor": "white"},
    ),
}


def look_of(
    method: str, own_methods: Mapping[str, Mapping[str, str]] | None = None
) -> dict[str, Any]:
    """Return a method's colour, marker and line style, as options for Matplotlib.

    A user's method is hollow and dashed. Its colour and marker follow from its name, unless its
    entry gives them. The models of an evaluation, which has no built-in methods, are `solid`. If
    the user's style has colours, the built-in methods take those in turn.
    """
    own, declared = (own_methods or {}).get(method), declared_methods().get(method)
    if own is None and declared and declared.colour:
        dealt = colour([*declared_methods()].index(method)) if own_colours() else declared.colour
        return {"color": dealt, "marker": declared.marker, "linestyle": "-"}
    first, second = divmod(zlib.crc32(method.encode()), len(CLASS_COLOURS))
    return {
        "color": (own or {}).get("colour", colour(second)),
        "marker": (own or {}).get("marker", _MARKERS[first % len(_MARKERS)]),
        **({"linestyle": "-"} if (own or {}).get("solid") else _HOLLOW),
    }


def measure_look(measure: str) -> dict[str, Any]:
    """Return a built-in measure's colour, marker and line style, which show its family."""
    family = CATALOG[measure].family
    place = [name for name in MEASURES if CATALOG[name].family == family].index(measure)
    shades, line = _FAMILIES[family]
    dealt = colour(MEASURES.index(measure)) if own_colours() else shades[place % len(shades)]
    return {"color": dealt, "marker": _MARKERS[place % len(_MARKERS)], **line}
