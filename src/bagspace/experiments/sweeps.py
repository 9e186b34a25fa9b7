"""What the MInD paper says without showing: one method at each value of one setting."""

from collections.abc import Iterator
from typing import Any

from bagspace.evaluation.records import Cell
from bagspace.evaluation.specs import instance, pipeline
from bagspace.experiments._experiment import COUNT, REPEATED, Experiment, one_of, several
from bagspace.experiments._scope import Scope
from bagspace.experiments._views import BySetting, Plot, TableOutput


def _at(scope: Scope, method: str, setting: str, value: Any) -> Cell:
    return scope.variant(method, {setting: value}, setting=setting, value=value)


def _prototypes(scope: Scope) -> Iterator[Cell]:
    yield from (_at(scope, "mind", "prototypes", count) for count in scope.settings["counts"])
    yield scope.variant("mind", setting="prototypes", value="all")


def _neighbours(scope: Scope) -> Iterator[Cell]:
    yield scope.variant("mind")
    distances = instance("bagspace.learners.BagDissimilarity")
    for k in scope.settings["k"]:
        vote = instance(
            "sklearn.neighbors.KNeighborsClassifier", n_neighbors=k, metric="precomputed"
        )
        estimator = pipeline(distances=distances, vote=vote)
        yield scope.cell("nearest_neighbours", estimator, setting="k", value=k)


def _widths(scope: Scope) -> Iterator[Cell]:
    measure = "cauchy_schwarz"
    for factor in scope.settings["sigma_scale"]:
        params = {"measure": measure, "measure_params": {"sigma_scale": factor}}
        yield scope.variant("mind", params, measure=measure, setting="sigma_scale", value=factor)


def _shown(name: str, title: str, caption: str, **plot: Any) -> dict[str, Any]:
    return {
        "tables": (TableOutput(name, title, caption),),
        "figures": (Plot(name, title, caption, **plot),),
    }


_DIRECTIONS = BySetting(
    setting="direction",
    titles={"to": "To", "from": "From", "both": "Both", "mean": "Averaged"},
    spoken="“{}”",
    **_shown(
        "directions",
        "Direction of the dissimilarity",
        "MInD on dissimilarities to the prototypes, from them, both side by side or averaged.",
    ),
)
_PROTOTYPES = BySetting(
    setting="prototypes",
    spoken="{} prototypes",
    times=True,
    true_count="n_prototypes",
    **_shown(
        "prototypes",
        "Number of prototypes",
        "MInD with a random subset of the training bags as prototypes. The times include "
        "computing the dissimilarities.",
        axis="Prototypes",
        log=True,
        shows=("score", "fit_seconds", "predict_seconds"),
    ),
)
_NEIGHBOURS = BySetting(
    setting="k",
    label="{}-NN",
    **_shown(
        "neighbours",
        "MInD against nearest neighbours",
        "The same dissimilarities used in two ways: as features of a classifier, or to let the k "
        "nearest training bags vote.",
    ),
)
_WIDTHS = BySetting(
    setting="sigma_scale",
    label="σ = {} √d",
    **_shown(
        "sigma",
        "Width of the Cauchy-Schwarz kernel",
        "MInD on the Cauchy-Schwarz divergence against its width σ, for d features.",
        axis="Cauchy-Schwarz σ / √d",
        log=True,
    ),
)
_KERNELS = BySetting(
    setting="kernel",
    titles={"rbf": "RBF", "linear": "Linear"},
    **_shown(
        "miles_kernel",
        "MILES under each kernel",
        "MILES with an RBF or a linear similarity between instances.",
    ),
)

_DIRECTION = one_of([*_DIRECTIONS.titles, "max", "min"])
_FACTOR = {"type": "number", "exclusiveMinimum": 0}
EXPERIMENTS = [
    Experiment(
        name="directions",
        place=90,
        settings=REPEATED | {"directions": several(_DIRECTION, default=_DIRECTIONS.titles)},
        cells=lambda s: (_at(s, "mind", "direction", way) for way in s.settings["directions"]),
        views=(_DIRECTIONS,),
    ),
    Experiment(
        name="prototypes",
        place=91,
        settings=REPEATED | {"counts": several(COUNT, default=[2, 5, 10, 20, 50])},
        cells=_prototypes,
        uses_store=False,
        views=(_PROTOTYPES,),
    ),
    Experiment(
        name="neighbours",
        place=92,
        settings=REPEATED | {"k": several(COUNT, default=[1, 3, 5])},
        cells=_neighbours,
        views=(_NEIGHBOURS,),
    ),
    Experiment(
        name="sigma",
        place=93,
        settings=REPEATED | {"sigma_scale": several(_FACTOR, [0.0625, 0.125, 0.25, 0.5, 1, 2, 4])},
        cells=_widths,
        views=(_WIDTHS,),
    ),
    Experiment(
        name="miles_kernel",
        place=94,
        cells=lambda s: (_at(s, "miles", "kernel", kernel) for kernel in _KERNELS.titles),
        views=(_KERNELS,),
    ),
]
