"""Tables 2 to 4: MInD under each measure, and the properties of each measure's matrix."""

from collections.abc import Iterator

from bagspace.evaluation.records import Cell, Level
from bagspace.experiments._experiment import ON_DATASETS, REPEATED, Experiment, one_of, several
from bagspace.experiments._scope import Scope
from bagspace.experiments._views import ByMeasure, Output, Properties, TableOutput

TABLE2, TABLE3, TABLE4 = "table2_point_set", "table3_distribution", "table4_properties"


def _classified(scope: Scope) -> Iterator[Cell]:
    for name in scope.measures:
        measure = scope.built_in_measure(name)
        # The artificial problems were made to tell the point-set measures apart.
        is_tabled_apart = measure and measure.name == name and measure.family == "distribution"
        if not (scope.dataset.artificial and is_tabled_apart):
            for head in scope.settings["classifiers"]:
                yield from scope.under_measure(name, {"classifier": head}, classifier=head)


def _measured(scope: Scope) -> Iterator[Cell]:
    for name in scope.measures:
        yield from scope.under_measure(name, {}, level=Level.MATRIX)


_SCORES = ByMeasure(
    families=("point_set", "distribution"),
    tables=(
        TableOutput(
            TABLE2,
            "Bags as point sets",
            "MInD classifies a bag by its dissimilarities to the training bags. Each column "
            "measures those in another way, from the distances between the two bags' instances.",
            "Table 2. MInD with bags as point sets.",
        ),
        TableOutput(
            TABLE3,
            "Bags as distributions",
            "Here MInD treats each bag as a sample from a distribution. Each column measures the "
            "dissimilarity of two distributions in another way.",
            "Table 3. MInD with bags as distributions.",
        ),
    ),
    figures=(
        Output(
            "measures",
            "MInD under each measure",
            "The same classifier is given different dissimilarities between bags. Each dataset "
            "has a panel.",
        ),
    ),
)
_PROPERTIES = TableOutput(
    TABLE4,
    "Properties of the dissimilarities",
    "Dissimilarities are Euclidean if they could be straight-line distances between points, and "
    "metric if no detour is shorter than the direct way. Each number says how far a measure is "
    "from that, and zero means that it has the property. MInD needs neither, because it uses the "
    "dissimilarities as features.",
    "Table 4. How far the dissimilarity matrices are from Euclidean and from metric.",
)
_HEADS = several(
    "The classifiers to give the dissimilarities to.",
    one_of(["svm", "logistic", "sparse"]),
    ["logistic", "svm"],
)
EXPERIMENTS = [
    Experiment(
        name="measures",
        about="Scores MInD under each of the study's `measures`, as in Tables 2 and 3 of the MInD "
        "paper. The measures of point sets run on the artificial datasets too.",
        place=30,
        topic="Dissimilarity measures",
        implied_by="measures",
        settings=REPEATED | {"classifiers": _HEADS},
        datasets=list,
        cells=_classified,
        views=(_SCORES,),
        numbered={"table2": f"tables/{TABLE2}", "table3": f"tables/{TABLE3}"},
    ),
    Experiment(
        name="properties",
        about="Says how far each measure is from being Euclidean and from being a metric, as in "
        "Table 4 of the MInD paper.",
        place=40,
        topic="Dissimilarity measures",
        implied_by="measures",
        settings=ON_DATASETS,
        cells=_measured,
        views=(Properties(tables=(_PROPERTIES,)),),
        numbered={"table4": f"tables/{TABLE4}"},
    ),
]
