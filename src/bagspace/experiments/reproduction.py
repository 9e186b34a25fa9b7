"""Our results beside the MInD paper's, and two experiments that explain where they differ.

`fixed_split` uses the split that a dataset's makers fixed, as some cells of Table 5 appear to.
`likely_causes` fits some cells both as the study does and as the paper likely did.
"""

from collections.abc import Iterator
from typing import Any

from bagspace.distances.catalog import CATALOG
from bagspace.evaluation.records import Cell, FixedSplit, Level
from bagspace.evaluation.specs import instance, pipeline
from bagspace.experiments._experiment import (
    NAME,
    ON_DATASETS,
    REPEATED,
    Experiment,
    one_of,
    printed_cells,
    several,
)
from bagspace.experiments._scope import Scope, StudyDataset
from bagspace.experiments._views import (
    ByMethod,
    Conventions,
    PrintedTable,
    TableOutput,
    Verdicts,
    table_and_plot,
)
from bagspace.experiments.comparison import COMPARISON, PAPER_METHODS, TABLE5
from bagspace.experiments.descriptions import TABLE1
from bagspace.experiments.measures import TABLE2, TABLE3, TABLE4

_VERDICTS = Verdicts(
    printed=(
        PrintedTable(TABLE1, "1, datasets", "datasets"),
        PrintedTable(TABLE2, "2, point sets", "measures"),
        PrintedTable(TABLE3, "3, distributions", "measures"),
        PrintedTable(TABLE4, "4, properties", "properties"),
        PrintedTable(TABLE5, "5, comparison", "comparison"),
    ),
    also_reads=("measures", "comparison", "fixed_split"),
    tables=(
        TableOutput(
            "reproduction",
            "Cells reproduced",
            "Each number in the MInD paper's five tables is compared with ours. This counts how "
            "many match, and how many of ours are higher or lower.",
            "The MInD paper's published cells, counted by how ours compare.",
        ),
    ),
)


def _if_any_is_comparable(datasets: list[StudyDataset]) -> list[StudyDataset]:
    return datasets if any(d.info and not d.has_given_splits for d in datasets) else []


_REPRODUCTION = Experiment(
    name="reproduction",
    place=20,
    topic=COMPARISON.topic,
    settings=None,
    datasets=_if_any_is_comparable,
    views=(_VERDICTS,),
)


def _as_made(scope: Scope) -> FixedSplit:
    if not (scope.dataset.info and scope.dataset.info.n_training_bags):
        raise ValueError(f"the makers of {scope.dataset.name} fixed no split")
    return FixedSplit(scope.dataset.info.n_training_bags)


_MAKERS_SPLIT = table_and_plot(
    "fixed_split",
    "The makers' split",
    "Each method trains on the bags that a dataset's makers set aside for that, and is tested once "
    "on the rest. So few test bags give a rough score.",
)
_FIXED_SPLIT = Experiment(
    name="fixed_split",
    about="Trains and tests on the one split that a benchmark's makers fixed. It runs on the "
    "benchmarks that have such a split, such as `web1_full`.",
    place=110,
    settings=ON_DATASETS | {"methods": several("The methods to compare.", NAME, PAPER_METHODS)},
    datasets=lambda some: [d for d in some if d.info and d.info.n_training_bags],
    cells=lambda scope: scope.named(scope.settings["methods"]),
    splits=_as_made,
    views=(ByMethod(printed=TABLE5, **_MAKERS_SPLIT),),
)


_OURS: dict[str, Any] = {"setting": "convention", "value": "ours"}
_LIKELY: dict[str, Any] = _OURS | {"value": "likely"}
# A penalty too small for float64 to see, and a solver that stops only at its limits.
_UNPENALISED = instance("sklearn.linear_model.LogisticRegression", C=1e300, tol=1e-10, max_iter=500)


def _both_conventions(scope: Scope) -> Iterator[Cell]:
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


_CAUSES = TableOutput(
    "likely_causes",
    "Likely causes of differences",
    "Some of the paper's results are computed twice: as elsewhere in this study, and with the "
    "settings that the paper likely used. Those settings were picked because they come near the "
    "paper's numbers, so they are not our defaults.",
    "Likely causes of differences from the paper: plain costs in MILES, and logistic regression "
    "with no penalty, scored by its probabilities.",
)
_TITLES = {"ours": "With our settings", "likely": "With the paper's likely settings"}
_MEASURE = one_of(name for name, measure in CATALOG.items() if measure.family == "point_set")
_LIKELY_CAUSES = Experiment(
    name="likely_causes",
    about="Fits some results of the MInD paper a second time, with the settings that its authors "
    "likely used. It fits only results that the paper prints.",
    place=120,
    settings=REPEATED
    | {
        "measures": several(
            "The measures to try with logistic regression.",
            _MEASURE,
            ["meanmin", "maxmin", "meanmean"],
        )
    },
    datasets=lambda some: [d for d in some if d.info and not d.artificial],
    cells=_both_conventions,
    views=(Conventions(printed=(TABLE5, TABLE2), titles=_TITLES, tables=(_CAUSES,)),),
)
EXPERIMENTS = [_REPRODUCTION, _FIXED_SPLIT, _LIKELY_CAUSES]
