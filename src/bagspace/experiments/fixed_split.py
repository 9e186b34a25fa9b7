"""The split that a dataset's makers fixed, which some cells of Table 5 appear to use."""

from bagspace.evaluation.records import FixedSplit
from bagspace.experiments._experiment import NAME, ON_DATASETS, Experiment, several
from bagspace.experiments._scope import Scope
from bagspace.experiments._views import ByMethod, Plot, TableOutput
from bagspace.experiments.comparison import PAPER_METHODS, TABLE5


def _as_made(scope: Scope) -> FixedSplit:
    if not (scope.dataset.info and scope.dataset.info.n_training_bags):
        raise ValueError(f"the makers of {scope.dataset.name} fixed no split")
    return FixedSplit(scope.dataset.info.n_training_bags)


_SHOWN = (
    "fixed_split",
    "The makers' split",
    "Each method trains on the bags that a dataset's makers set aside for that, and is tested once "
    "on the rest. So few test bags give a rough score.",
)
EXPERIMENTS = [
    Experiment(
        name="fixed_split",
        place=110,
        settings=ON_DATASETS | {"methods": several(NAME, default=PAPER_METHODS)},
        datasets=lambda some: [d for d in some if d.info and d.info.n_training_bags],
        cells=lambda scope: scope.named(scope.settings["methods"]),
        splits=_as_made,
        views=(ByMethod(printed=TABLE5, tables=(TableOutput(*_SHOWN),), figures=(Plot(*_SHOWN),)),),
    )
]
