"""Claims that the MInD paper makes without showing results. Each experiment varies one setting."""

from collections.abc import Iterator
from typing import Any

from bagspace.evaluation.records import Cell
from bagspace.evaluation.specs import instance, pipeline
from bagspace.experiments._experiment import COUNT, REPEATED, Experiment, one_of, several
from bagspace.experiments._scope import Scope
from bagspace.experiments._views import BySetting, table_and_plot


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


_DIRECTIONS = BySetting(
    setting="direction",
    titles={"to": "To", "from": "From", "both": "Both", "mean": "Averaged"},
    spoken="“{}”",
    **table_and_plot(
        "directions",
        "Direction of the dissimilarity",
        "MInD describes a bag by its dissimilarities to reference bags, called prototypes. The "
        "dissimilarity to a prototype differs from the one from it. MInD is given the first, the "
        "second, both side by side, or their average.",
    ),
)
_PROTOTYPES = BySetting(
    setting="prototypes",
    spoken="{} prototypes",
    times=True,
    true_count="n_prototypes",
    **table_and_plot(
        "prototypes",
        "Number of prototypes",
        "MInD describes a bag by its dissimilarities to reference bags, called prototypes. Here "
        "they are a random subset of the training bags. The times include computing the "
        "dissimilarities.",
        axis="Prototypes",
        log=True,
        shows=("score", "fit_seconds", "predict_seconds"),
    ),
)
_NEIGHBOURS = BySetting(
    setting="k",
    label="{}-NN",
    **table_and_plot(
        "neighbours",
        "MInD against nearest neighbours",
        "The same dissimilarities between bags are used in two ways. MInD gives them to a "
        "classifier as features, and k-NN lets the k nearest training bags vote.",
    ),
)
_WIDTHS = BySetting(
    setting="sigma_scale",
    label="σ = {} √d",
    **table_and_plot(
        "sigma",
        "Width of the Cauchy-Schwarz kernel",
        "The Cauchy-Schwarz divergence blurs each instance by a width σ before it compares two "
        "bags. This shows how MInD's score depends on σ, where d is the number of features.",
        axis="Cauchy-Schwarz σ / √d",
        log=True,
    ),
)
_KERNELS = BySetting(
    setting="kernel",
    titles={"rbf": "RBF", "linear": "Linear"},
    **table_and_plot(
        "miles_kernel",
        "MILES under each kernel",
        "MILES describes a bag by its similarities to the training instances. A similarity either "
        "falls with distance (RBF) or is the inner product of two instances (linear).",
    ),
)

_DIRECTION = one_of([*_DIRECTIONS.titles, "max", "min"])
_FACTOR = {"type": "number", "exclusiveMinimum": 0}
EXPERIMENTS = [
    Experiment(
        name="directions",
        about="Compares describing a bag by its dissimilarities to the prototypes and from them.",
        place=90,
        settings=REPEATED
        | {
            "directions": several(
                "The values of MInD's `direction` to try.", _DIRECTION, _DIRECTIONS.titles
            )
        },
        cells=lambda s: (_at(s, "mind", "direction", way) for way in s.settings["directions"]),
        views=(_DIRECTIONS,),
    ),
    Experiment(
        name="prototypes",
        about="Scores and times MInD with only some training bags as its prototypes.",
        place=91,
        settings=REPEATED
        | {
            "counts": several(
                "The numbers of prototypes to try, beside all the training bags.",
                COUNT,
                [2, 5, 10, 20, 50],
            )
        },
        cells=_prototypes,
        uses_store=False,
        views=(_PROTOTYPES,),
    ),
    Experiment(
        name="neighbours",
        about="Compares MInD with a vote among the nearest bags.",
        place=92,
        settings=REPEATED | {"k": several("The numbers of neighbours to try.", COUNT, [1, 3, 5])},
        cells=_neighbours,
        views=(_NEIGHBOURS,),
    ),
    Experiment(
        name="sigma",
        about="Scores MInD under the Cauchy-Schwarz measure with kernels of several widths.",
        place=93,
        settings=REPEATED
        | {
            "sigma_scale": several(
                "The widths to try, in multiples of the square root of the number of features.",
                _FACTOR,
                [0.0625, 0.125, 0.25, 0.5, 1, 2, 4],
            )
        },
        cells=_widths,
        views=(_WIDTHS,),
    ),
    Experiment(
        name="miles_kernel",
        about="Compares MILES under an RBF kernel and under a linear one.",
        place=94,
        cells=lambda s: (_at(s, "miles", "kernel", kernel) for kernel in _KERNELS.titles),
        views=(_KERNELS,),
    ),
]
