"""Cells that the MInD paper prints, as the study fits them and as the paper likely did."""

from collections.abc import Iterator
from typing import Any

from bagspace.distances.catalog import CATALOG
from bagspace.evaluation.records import Cell, Level
from bagspace.evaluation.specs import instance, pipeline
from bagspace.experiments._experiment import REPEATED, Experiment, one_of, several
from bagspace.experiments._printed import printed_cells
from bagspace.experiments._scope import Scope
from bagspace.experiments._views import Conventions, TableOutput
from bagspace.experiments.comparison import TABLE5
from bagspace.experiments.measures import TABLE2

_OURS: dict[str, Any] = {"setting": "convention", "value": "ours"}
_LIKELY: dict[str, Any] = _OURS | {"value": "likely"}
# A penalty too small for float64 to see, and a solver that stops only at its limits.
_UNPENALISED = instance("sklearn.linear_model.LogisticRegression", C=1e300, tol=1e-10, max_iter=500)


def _cells(scope: Scope) -> Iterator[Cell]:
    if _is_printed(scope, TABLE5, "method", "miles"):
        yield scope.variant("miles", **_OURS)
        yield scope.variant("miles", {"costs": "plain"}, **_LIKELY)
    for name in scope.settings["measures"]:
        if _is_printed(scope, TABLE2, "measure", name):
            common: dict[str, Any] = {"measure": name, "classifier": "logistic"}
            scale = CATALOG[name].paper_scaling
            yield scope.variant("mind", common, scale=scale, **common, **_OURS)
            estimator = pipeline(
                distances=instance("bagspace.learners.BagDissimilarity", measure=name),
                columns=instance("sklearn.preprocessing.StandardScaler"),
                head=_UNPENALISED,
            )
            level = Level.PROBABILITIES
            yield scope.cell("mind", estimator, scale=scale, level=level, **common, **_LIKELY)


def _is_printed(scope: Scope, table: str, key: str, name: str) -> bool:
    return (scope.dataset.name, name) in ((c["dataset"], c[key]) for c in printed_cells(table))


_TABLE = TableOutput(
    "likely_causes",
    "Likely causes of differences",
    "Some of the paper's cells, as the study fits them and under the convention that the paper "
    "likely used. These were picked for their nearness to the paper, so they are not our defaults.",
    "Likely causes of differences from the paper: plain costs in MILES, and logistic regression "
    "with no penalty, scored by its probabilities.",
)
_TITLES = {"ours": "As in the study", "likely": "With the likely cause"}
_MEASURE = one_of(name for name, measure in CATALOG.items() if measure.family == "point_set")
EXPERIMENTS = [
    Experiment(
        name="likely_causes",
        place=120,
        settings=REPEATED | {"measures": several(_MEASURE, ["meanmin", "maxmin", "meanmean"])},
        datasets=lambda some: [d for d in some if d.info and not d.artificial],
        cells=_cells,
        views=(Conventions(printed=(TABLE5, TABLE2), titles=_TITLES, tables=(_TABLE,)),),
    )
]
