"""Figures 1 to 5 and MILD's toy. Each is computed into a table, and drawn from that table."""

from functools import partial

from bagspace.reporting._examples import artificial, dissimilarities, toy
from bagspace.reporting._plots import write_figure
from bagspace.reporting._study import Study

FIGURES = {
    "figure1_representations": (
        dissimilarities.representations,
        dissimilarities.draw_representations,
    ),
    "figure2_minimum_distances": (
        dissimilarities.minimum_distances,
        dissimilarities.draw_minimum_distances,
    ),
    "figure3_distributions": (dissimilarities.distributions, dissimilarities.draw_distributions),
    "figure4_prototype_distances": (
        artificial.prototype_distances,
        artificial.draw_prototype_distances,
    ),
    "figure5_artificial_data": (artificial.instances, artificial.draw_problems),
    "mild_toy": (toy.concepts, toy.draw_concepts),
}


def report_illustrations(study: Study) -> None:
    for name, (compute, draw) in FIGURES.items():
        data = compute()
        write_figure(study.figure(name), partial(draw, data), data)
