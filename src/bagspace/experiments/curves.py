"""Figures 7 and 8: score, training time and test time against the size of the training set."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from bagspace.evaluation.records import Cell
from bagspace.experiments._experiment import (
    COUNT,
    EVERY_TASK,
    NAME,
    ON_DATASETS,
    Experiment,
    Schema,
    held_out,
    held_out_settings,
    several,
)
from bagspace.experiments._scope import Scope
from bagspace.experiments._views import ByMethod, Plot, TableOutput
from bagspace.experiments.comparison import PAPER_METHODS
from bagspace.learners.catalog import builtin_methods

PER_CLASS = "Training bags per class"
_SIZE = "bags_per_class"
_METHODS = [*PAPER_METHODS, "simple_mil"]


def curve_settings(sizes: Iterable[int]) -> dict[str, Schema]:
    """Return the settings of a learning curve, with these defaults."""
    return {
        **held_out_settings(iterations=20, test_fraction=0.2),
        _SIZE: several("The numbers of labelled training bags per class to try.", COUNT, sizes),
    }


def along_curve(scope: Scope, cells: Iterable[Cell]) -> Iterator[Cell]:
    """Repeat each cell for every number of training bags per class."""
    for cell in cells:
        # Bags that are scaled anew at each point share no distances, so none are worth storing.
        stored = cell.uses_store and cell.scale != "fold"
        for size in scope.settings[_SIZE]:
            yield replace(cell, setting=_SIZE, value=size, bags_per_class=size, uses_store=stored)


def _cells(scope: Scope) -> Iterator[Cell]:
    names = scope.settings["methods"]
    if names == _METHODS and (task := scope.dataset.task):
        names = [name for name in names if task in builtin_methods()[name].tasks]
    return along_curve(scope, scope.named(names))


_along_size = partial(Plot, axis=PER_CLASS, log=True)
_CURVES = ByMethod(
    setting=_SIZE,
    setting_title="Bags per class",
    condition="With {} training bags per class",
    least=True,
    counts_classes=True,
    times=True,
    tables=(
        TableOutput(
            "curves",
            "Learning curves",
            "Each method is scored after training on only a given number of bags of each class.",
            "Learning curves. A class with fewer training bags gives all that it has.",
        ),
    ),
    figures=(
        _along_size(
            "figure7_learning_curves",
            "Learning curves",
            "This shows how each method's score changes with the number of training bags in each "
            "class. The test bags stay the same along a curve.",
        ),
        _along_size(
            "figure8_training_time",
            "Training time",
            "This shows how the CPU time to train grows with the number of training bags in each "
            "class. It includes computing the dissimilarities. Both axes are logarithmic.",
            shows=("fit_seconds",),
        ),
        _along_size(
            "test_time",
            "Test time",
            "This shows how the CPU time to score all the test bags grows with the number of "
            "training bags in each class. Both axes are logarithmic.",
            shows=("predict_seconds",),
        ),
    ),
)
EXPERIMENTS = [
    Experiment(
        name="curves",
        about="Measures each method's score and time as the number of training bags grows, as in "
        "Figures 7 and 8 of the MInD paper.",
        place=70,
        topic="Learning curves",
        settings={
            **ON_DATASETS,
            "methods": several(
                "The methods to compare. Of the default ones, only those that suit the task run.",
                NAME,
                _METHODS,
            ),
            **curve_settings([5, 10, 20, 40]),
        },
        tasks=EVERY_TASK,
        cells=_cells,
        repeats="iterations",
        splits=held_out,
        uses_store=False,
        views=(_CURVES,),
        numbered={
            "figure7": "figures/figure7_learning_curves",
            "figure8": "figures/figure8_training_time",
        },
    )
]
