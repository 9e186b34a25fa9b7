"""The MInD paper's open question: when to view bags as point sets, and when as distributions."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from bagspace.distances.catalog import MEASURES, TABLE_MEASURES
from bagspace.evaluation.records import Cell, Diluted, Redrawn, Resampling, Sampled
from bagspace.experiments._experiment import (
    COUNT,
    ON_DATASETS,
    Experiment,
    held_out,
    held_out_settings,
    one_of,
    several,
    single,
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
    """Round to three digits and write 5 rather than 5.0, so that equal shares have one name."""
    short = float(f"{percent:.3g}")
    return int(short) if short.is_integer() else short


def _cells(scope: Scope, setting: str, levels: Mapping[float, Resampling]) -> Iterator[Cell]:
    # Tables 2 and 3 scale the two families of measures differently, which would not be fair here.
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
    "This shows how MInD's score under each measure changes with the number of instances in a bag. "
    "A real bag is reduced to a random sample of its instances, and a smaller one stays whole. An "
    "artificial bag is drawn anew with its usual share of informative instances, which are those "
    "that tell the classes apart. A small positive bag may therefore have none."
)
_DILUTED = (
    "This shows how MInD's score under each measure changes with the share of informative "
    "instances in a positive bag, which are those that tell the classes apart. Artificial bags "
    "keep one size. A real positive bag keeps one informative instance and enough others to make "
    "the share, and negative bags get the same size. Real bags therefore shrink as the share "
    "rises, and those with too few instances are left out."
)
_ALIKE = (
    "Every measure has the same bags and instances, drawn anew for each test set. Unless "
    "configured otherwise, minmin, meanmin and maxmin leave distances unsquared, as EMD does."
)
_LINES = (
    "Solid lines are measures that treat a bag as a set of points, and dashed lines those that "
    "treat it as a distribution."
)
_TIMED = (
    "This is the CPU time to compute the dissimilarities between the training bags, without the "
    "classifier. Both axes are logarithmic."
)
_AVERAGED = "MInD's score under each measure, and that measure's time, are averaged over real data."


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
        about="Scores MInD under each measure while the size of the bags varies, and while their "
        "share of informative instances varies. It runs on the artificial datasets too.",
        place=45,
        topic="Dissimilarity measures",
        settings={
            **ON_DATASETS,
            "measures": several("The built-in measures to compare.", one_of(MEASURES), MEASURES),
            "nearest_metric": single(
                "The distance between instances in minmin, meanmin and maxmin.",
                one_of(["euclidean", "sqeuclidean"]),
                "euclidean",
            ),
            "sizes": several("The bag sizes to try.", COUNT, [3, 10, 30, 100]),
            _SHARE: several(
                "The percentages of informative instances to try in a positive bag.",
                _PERCENT,
                [5, 10, 25, 50],
            ),
            "artificial_size": single(
                "The size of artificial bags while that percentage varies.", COUNT, 20
            ),
            **held_out_settings(iterations=10, test_fraction=0.5),
            "bags_per_class": single(
                "How many bags of each class to train on, and as many to test on.", COUNT, 20
            ),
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
