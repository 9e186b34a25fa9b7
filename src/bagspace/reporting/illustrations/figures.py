"""Illustrations. Each is computed into a table, and drawn from that table."""

from functools import partial

from bagspace.experiments import Illustrations
from bagspace.reporting.context import Results
from bagspace.reporting.illustrations import artificial, dissimilarities, toy
from bagspace.reporting.report import Report

_FIGURES = {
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


def add_illustrations(view: Illustrations, results: Results, report: Report) -> None:
    for output in view.figures:
        compute, draw = _FIGURES[output.name]
        drawn = results.drawn_data(output.name, text=["bag"])
        data = compute() if drawn is None else drawn
        report.add_figure(output, partial(draw, data), data)
