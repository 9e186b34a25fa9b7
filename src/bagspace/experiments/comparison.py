"""Table 5, its extension to every method, and the tests over datasets."""

from bagspace.experiments._experiment import EVERY_TASK, Experiment
from bagspace.experiments._printed import printed_names
from bagspace.experiments._views import ByFamily, HeldOut, Output, Ranking, TableOutput

TABLE5 = "table5_comparison"
PAPER_METHODS = tuple(printed_names("method"))

_SAME_SPLITS = "Within a dataset, every method has the same training and test bags."
_RANKS = (
    "Two methods differ significantly only if their ranks are a critical difference apart. With "
    "one dataset or under three methods, the figure shows scores instead."
)

_OF_THE_PAPER = Ranking(
    printed=TABLE5,
    methods=PAPER_METHODS,
    tables=(
        TableOutput(
            TABLE5,
            "The MInD paper's methods",
            "The comparison, narrowed to the methods that the MInD paper sets side by side. "
            + _SAME_SPLITS,
            "Table 5. MInD and the methods that its paper compares it with.",
        ),
    ),
    documents=("friedman",),
    figures=(
        Output(
            "critical_difference",
            "Ranks of the MInD paper's methods",
            f"The mean rank of each method that the MInD paper compares. {_RANKS}",
        ),
    ),
)
_OF_ALL = Ranking(
    printed=TABLE5,
    tables=(
        TableOutput(
            "table5_extended",
            "All methods",
            f"Every method of the comparison. {_SAME_SPLITS}",
            "Table 5, extended. All methods.",
        ),
    ),
    documents=("friedman_extended",),
    figures=(
        Output(
            "critical_difference_extended",
            "Ranks of all methods",
            f"Each method's mean rank. {_RANKS}",
        ),
    ),
)
_BY_FAMILY = ByFamily(
    only_with="families",
    tables=(
        TableOutput(
            "families",
            "Families of datasets",
            "Datasets of one family share their bags or their making, so the ranks and the tests "
            "count each family once, by its mean.",
        ),
    ),
)
_HELD_OUT = HeldOut(
    only_with="development",
    tables=(
        TableOutput(
            "held_out",
            "Held-out datasets",
            "The comparison without the datasets that were used in development, which flatter "
            "the method that was developed on them.",
        ),
    ),
    documents=("friedman_held_out",),
    figures=(
        Output(
            "critical_difference_held_out",
            "Ranks on the held-out datasets",
            f"Each method's mean rank, without the datasets of development. {_RANKS}",
        ),
    ),
)
COMPARISON = Experiment(
    name="comparison",
    place=10,
    topic="Comparison of methods",
    implied_by="methods",
    tasks=EVERY_TASK,
    cells=lambda scope: scope.named(scope.methods),
    takes_outside_scores=True,
    views=(_BY_FAMILY, _HELD_OUT, _OF_THE_PAPER, _OF_ALL),
)
EXPERIMENTS = [COMPARISON]
