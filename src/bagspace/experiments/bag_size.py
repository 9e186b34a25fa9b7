"""The MInD paper's open question: when to view bags as point sets, and when as distributions."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from bagspace.distances.catalog import MEASURES, TABLE_MEASURES
from bagspace.evaluation.records import Cell, Diluted, Redrawn, Resampling, Sampled
from bagspace.experiments._experiment import (
    COUNT,
    FRACTION,
    ON_DATASETS,
    REPEATS,
    Experiment,
    held_out,
    one_of,
    several,
)
from bagspace.experiments._scope import Scope
from bagspace.experiments._views import MeasureCurves, Plot, TableOutput

_SIZE, _SHARE = "bag_size", "informative_percent"


def _by_size(scope: Scope) -> Iterator[Cell]:
    info, sizes = scope.dataset.info, scope.settings["sizes"]
    if info and info.artificial:
        yield from _cells(scope, _SIZE, {size: Redrawn(info.problem, size) for size in sizes})
    else:
        yield from _cells(scope, _SIZE, {size: Sampled(size) for size in sizes})


def _by_share(scope: Scope) -> Iterator[Cell]:
    info, percents = scope.dataset.info, scope.settings[_SHARE]
    if info and info.artificial:
        drawn = partial(Redrawn, info.problem, scope.settings["artificial_size"])
        yield from _cells(scope, _SHARE, {_short(p): drawn(p / 100) for p in percents})
    elif info and info.has_instance_labels:
        # One instance in a whole number makes only some shares, so a row names the true one.
        sizes = (round(100 / percent) for percent in percents)
        yield from _cells(scope, _SHARE, {_short(100 / size): Diluted(size) for size in sizes})


def _short(percent: float) -> float:
    """To three digits, and 5 rather than 5.0, so that equal shares have one name."""
    short = float(f"{percent:.3g}")
    return int(short) if short.is_integer() else short


def _cells(scope: Scope, setting: str, levels: Mapping[float, Resampling]) -> Iterator[Cell]:
    # Not the conventions of Tables 2 and 3, which scale the two families of measures differently.
    for measure in scope.settings["measures"]:
        # EMD does not square distances. If its rivals did, that would pass for a gap of families.
        metric = {"metric": scope.settings["nearest_metric"]} if measure in TABLE_MEASURES else {}
        for value, resampling in levels.items():
            cell = scope.variant(
                "mind",
                {"measure": measure, **metric},
                measure=measure,
                setting=setting,
                value=value,
                resampling=resampling,
                times_measure=True,
                bags_per_class=scope.settings["bags_per_class"],
            )
            # The dataset's z-scores would be those of other bags than these.
            yield cell if cell.scale == "none" else replace(cell, scale="fold")


_SIZED = (
    "MInD under each measure as bags grow and the share of informative instances stays. A real "
    "bag is sampled down without looking at labels, and a smaller one stays whole. An artificial "
    "one is drawn at its problem's own share, so a small positive bag may lack the concept."
)
_DILUTED = (
    "MInD under each measure against the informative share of a positive bag. Artificial bags keep "
    "one size. A real positive bag keeps one instance labelled informative and as many of its "
    "others as make the share, and a negative bag is as large: so real bags shrink as the share "
    "rises. Bags that have too few instances for that are left out."
)
_ALIKE = (
    "Every measure has the same bags and instances, drawn anew for each test set. Unless "
    "configured otherwise, minmin, meanmin and maxmin leave distances unsquared, as EMD does."
)
_LINES = "Point-set measures are solid lines, and distribution measures dashed."
_TIMED = (
    "CPU time for the dissimilarities between the training bags, without the classifier. Both axes "
    "are logarithmic."
)
_AVERAGED = "MInD's score under each measure and that measure's time, averaged over real datasets."


def _view(
    name: str, title: str, caption: str, axis: str, *, setting: str, condition: str
) -> MeasureCurves:
    plot = partial(Plot, axis=axis, log=True)
    return MeasureCurves(
        tables=(
            TableOutput(name, title, f"{caption} {_ALIKE}"),
            TableOutput(f"{name}_means", f"{title}, on average", _AVERAGED),
        ),
        figures=(
            plot(name, title, f"{caption} {_LINES}"),
            plot(f"{name}_time", f"Time against {title.lower()}", _TIMED, shows=("fit_seconds",)),
        ),
        setting=setting,
        setting_title=axis,
        condition=condition,
    )


_PERCENT = {"type": "number", "exclusiveMinimum": 0, "maximum": 100}
_part = partial(Experiment, datasets=list, repeats="iterations", splits=held_out, uses_store=False)
EXPERIMENTS = [
    _part(
        name="bag_size",
        place=45,
        topic="Dissimilarity measures",
        settings={
            **ON_DATASETS,
            "measures": several(one_of(MEASURES), default=MEASURES),
            "nearest_metric": {**one_of(["euclidean", "sqeuclidean"]), "default": "euclidean"},
            "sizes": several(COUNT, default=[3, 10, 30, 100]),
            _SHARE: several(_PERCENT, default=[5, 10, 25, 50]),
            "artificial_size": {**COUNT, "default": 20},
            "iterations": {**REPEATS, "default": 10},
            "test_fraction": {**FRACTION, "default": 0.5},
            "bags_per_class": {**COUNT, "default": 20},
        },
        cells=_by_size,
        views=(
            _view(
                "bag_size",
                "Bag size",
                _SIZED,
                "Bag size, at most",
                setting=_SIZE,
                condition="With up to {} instances in a bag",
            ),
        ),
    ),
    _part(
        name="informative_share",
        place=46,
        part_of="bag_size",
        cells=_by_share,
        views=(
            _view(
                "informative_share",
                "Informative share",
                _DILUTED,
                "Informative instances (%)",
                setting=_SHARE,
                condition="With {}% of a positive bag informative",
            ),
        ),
    ),
]
