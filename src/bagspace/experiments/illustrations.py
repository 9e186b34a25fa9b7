"""Figures 1 to 5 and MILD's toy: small examples of how the measures and learners work."""

from bagspace.experiments._experiment import Experiment
from bagspace.experiments._views import Illustrations, Output

_FIGURES = (
    Output(
        "figure1_representations",
        "From a bag to a vector",
        "An illustration with two small bags: described by dissimilarities to whole bags, or by "
        "distances to single instances.",
    ),
    Output(
        "figure2_minimum_distances",
        "Minimum distances",
        "An illustration of the distances behind minmin, meanmin and maxmin. They depend on which "
        "bag one starts from.",
    ),
    Output(
        "figure3_distributions",
        "Three models of a bag",
        "An illustration of what the Mahalanobis distance, the Cauchy-Schwarz divergence and the "
        "earth mover's distance (EMD) each take a bag to be.",
    ),
    Output(
        "figure4_prototype_distances",
        "Dissimilarity to one prototype",
        "An illustration on artificial data: the dissimilarity to one positive bag can tell the "
        "classes apart, whether positive bags lie nearer to it or further away.",
    ),
    Output(
        "figure5_artificial_data",
        "The artificial problems",
        "Instances of the three generated problems, each marked by the label of its bag.",
    ),
    Output(
        "mild_toy",
        "One wrong label",
        "An illustration of the concept that APR, Diverse Density and MILD find with the true "
        "labels, and after one bag's label is flipped.",
    ),
)
EXPERIMENTS = [
    Experiment(
        name="illustrations",
        place=1000,
        topic="Illustrations",
        settings={},
        datasets=lambda _: [],
        views=(Illustrations(figures=_FIGURES),),
    )
]
