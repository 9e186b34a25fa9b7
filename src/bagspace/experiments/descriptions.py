"""Table 1 and Figures 1 to 6, which describe the datasets and the measures and need no fit."""

from bagspace.experiments._experiment import EVERY_TASK, ON_DATASETS, Experiment
from bagspace.experiments._views import Illustrations, Output, Projections, Sizes, TableOutput

TABLE1 = "table1_datasets"

_SIZES = TableOutput(
    TABLE1,
    "Datasets",
    "A dataset consists of labelled bags. A bag is a set of instances, and an instance is "
    "described by its features. This counts them in each dataset, as it was read.",
    "Table 1. The datasets.",
)
_PROJECTIONS = Output(
    "figure6_projections",
    "Instances in two dimensions",
    "Each point is an instance, marked by the label of its bag and placed by classical "
    "multidimensional scaling. If the classes occupy different regions, it may be best to compare "
    "bags as distributions. If only positive bags reach some small region, one kind of instance "
    "may decide the label.",
)
SIZES = Experiment(
    name="datasets",
    place=50,
    topic="Data",
    settings=None,
    datasets=list,
    tasks=EVERY_TASK,
    views=(Sizes(tables=(_SIZES,)),),
    numbered={"table1": f"tables/{TABLE1}"},
)
_IN_TWO_DIMENSIONS = Experiment(
    name="projections",
    about="Draws each dataset's instances in two dimensions, as in Figure 6 of the MInD paper.",
    place=60,
    topic="Data",
    settings=ON_DATASETS,
    views=(Projections(figures=(_PROJECTIONS,)),),
    numbered={"figure6": f"figures/{_PROJECTIONS.name}"},
)


_FIGURES = (
    Output(
        "figure1_representations",
        "From a bag to a vector",
        "An illustration with two small bags. A bag becomes (b) its dissimilarity to each bag, as "
        "in MInD, or (c) its least squared distance to each instance, as in MILES.",
    ),
    Output(
        "figure2_minimum_distances",
        "Minimum distances",
        "An illustration of the distances behind minmin, meanmin and maxmin. They depend on which "
        "bag one starts from. An arrow joins an instance to its nearest in the other bag, and "
        "gives their squared distance.",
    ),
    Output(
        "figure3_distributions",
        "Three models of a bag",
        "An illustration of what the Mahalanobis distance, the Cauchy-Schwarz divergence (with "
        "σ = 0.2) and the earth mover's distance (EMD) each take a bag to be.",
    ),
    Output(
        "figure4_prototype_distances",
        "Dissimilarity to one prototype",
        "An illustration on artificial data: the dissimilarity to one positive bag can tell the "
        "classes apart, whether positive bags lie nearer to it or further away. Nearest "
        "neighbours need the nearer case, while as a feature either case is informative.",
    ),
    Output(
        "figure5_artificial_data",
        "The artificial problems",
        "Instances of the three generated problems, each marked by the label of its bag. A "
        "positive bag has one instance at the centre (Concept), all its instances shifted "
        "(Distribution), or one outlier (Multi-concept).",
    ),
    Output(
        "mild_toy",
        "One wrong label",
        "An illustration of the concept that APR, Diverse Density and MILD find with the true "
        "labels, and after one bag's label is flipped. There are nine bags of two instances, "
        "numbered by bag. The box is APR's before widening. Diverse Density calls a bag positive "
        "if it reaches into the ellipse.",
    ),
)
_ILLUSTRATIONS = Experiment(
    name="illustrations",
    about="Draws Figures 1 to 5 of the MInD paper and the MILD paper's example of a wrong label. "
    "It needs no dataset.",
    place=1000,
    topic="Illustrations",
    settings={},
    datasets=lambda _: [],
    views=tuple(Illustrations(figures=(figure,)) for figure in _FIGURES),
    numbered={f"figure{n}": f"figures/{shown.name}" for n, shown in enumerate(_FIGURES[:5], 1)},
)
EXPERIMENTS = [SIZES, _IN_TWO_DIMENSIONS, _ILLUSTRATIONS]
