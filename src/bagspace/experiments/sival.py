"""The MInD paper's two claims about SIVAL, a set of pictures of objects before shared backgrounds.

The paper makes them of one object, AjaxOrange: that minmin fails because the backgrounds are
shared, and that MILES beats MInD along the whole learning curve. Here they are tested on six other
objects, each against the remaining five. These scores never stand for AjaxOrange's.
"""

from collections.abc import Iterator
from functools import partial

from bagspace.evaluation.records import Cell
from bagspace.experiments._experiment import REPEATED, Experiment, held_out
from bagspace.experiments._scope import Scope, StudyDataset
from bagspace.experiments._views import (
    BySetting,
    HeadToHead,
    Output,
    SivalClaims,
    TableOutput,
    table_and_plot,
)
from bagspace.experiments.curves import PER_CLASS, along_curve, curve_settings

_CAVEAT = "These are six other objects of SIVAL, not the MInD paper's AjaxOrange."
_SETTING = "dissimilarity"


def _objects(datasets: list[StudyDataset]) -> list[StudyDataset]:
    return [d for d in datasets if d.info and d.name.startswith("sival6_object")]


def _by_measure(scope: Scope) -> Iterator[Cell]:
    for name in ("minmin", "meanmin"):
        yield from scope.under_measure(name, {}, setting=_SETTING, value=name)


def _along_curve(scope: Scope) -> Iterator[Cell]:
    return along_curve(scope, [scope.variant("miles"), scope.variant("mind")])


def _shown(name: str, title: str, caption: str) -> tuple[str, str, str]:
    """Add the caveat to a table's or a figure's title and caption."""
    return name, f"{title} (not AjaxOrange)", f"{caption} {_CAVEAT}"


_VERDICTS = _shown(
    "sival_claims",
    "The MInD paper's claims about SIVAL",
    "The paper says that minmin fails on SIVAL's AjaxOrange because pictures of different objects "
    "share their backgrounds, and that MILES is better than MInD with any number of training bags.",
)
_NEAREST = "sival_nearest", "The nearest bags in SIVAL"
_CLAIMS = SivalClaims(
    by_measure="sival",
    along_curve="sival_curves",
    caveat=_CAVEAT,
    tables=(
        TableOutput(*_VERDICTS),
        TableOutput(
            *_shown(*_NEAREST, "This shows how closely different objects' pictures match.")
        ),
    ),
    figures=(
        Output(
            *_shown(
                *_NEAREST,
                "Each point is a picture, placed by its distances to the nearest picture of the "
                "same object and to the nearest of another object. Below the dotted line, the "
                "other object is nearer. A distance is the square root of the dissimilarity.",
            )
        ),
    ),
)
_MEASURES = _shown(
    "sival_measures",
    "minmin and meanmin on SIVAL",
    "MInD compares two pictures by their closest pair of instances (minmin), or by the mean "
    "distance from each instance to the nearest one in the other picture (meanmin).",
)
_CURVES = _shown(
    "sival_curves",
    "MILES and MInD on SIVAL",
    "Both methods are given the same training bags and the same test bags.",
)
_part = partial(
    Experiment,
    settings={"repeats": REPEATED["repeats"], **curve_settings([5, 10, 20, 40])},
    datasets=_objects,
)
EXPERIMENTS = [
    _part(
        name=_CLAIMS.by_measure,
        about="Tests the MInD paper's two claims about SIVAL: that minmin fails, and that MILES "
        "beats MInD along a learning curve. It runs on those of the benchmarks `sival6_object4` to "
        "`sival6_object20` that the study lists.",
        place=75,
        cells=_by_measure,
        views=(
            _CLAIMS,
            BySetting(setting=_SETTING, **table_and_plot(*_MEASURES)),
        ),
    ),
    _part(
        name=_CLAIMS.along_curve,
        place=76,
        part_of=_CLAIMS.by_measure,
        cells=_along_curve,
        repeats="iterations",
        splits=held_out,
        views=(
            HeadToHead(
                baseline="mind",
                challenger="miles",
                spoken=("MInD", "MILES"),
                **table_and_plot(*_CURVES, axis=PER_CLASS, log=True),
            ),
        ),
    ),
]
