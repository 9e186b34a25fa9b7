"""The comparison of methods: Table 5, its extension to every method, and the tests over datasets.

On HIPT's test sets, its scores are also set beside those that HIPT's authors report.
"""

from dataclasses import replace

from bagspace.experiments._experiment import EVERY_TASK, Experiment, printed_names
from bagspace.experiments._scope import StudyDataset
from bagspace.experiments._views import ByFamily, HeldOut, Output, Ranking, Reported, TableOutput
from bagspace.utils.files import project_file
from bagspace.utils.text import read_csv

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
    numbered={"table5": f"tables/{TABLE5}"},
)


BESIDE_HIPT = Reported(
    folder="data/hipt",
    also_reads=(COMPARISON.name,),
    tables=(
        TableOutput(
            "hipt",
            "Beside HIPT",
            "Our methods on the test sets of HIPT (Chen and others, 2022), and the figures that "
            "its authors report on them.",
        ),
    ),
)


def _on_the_same_test_sets(datasets: list[StudyDataset]) -> list[StudyDataset]:
    header, rows = read_csv(project_file(f"{BESIDE_HIPT.folder}/figures.csv"))
    reported = {(row[header.index("dataset")], row[header.index("splits")]) for row in rows}
    return [d for d in datasets if d.info and (d.name, d.entry.get("splits")) in reported]


def _as_published(datasets: list[StudyDataset]) -> list[StudyDataset]:
    """A second run of each dataset whose patients the comparison keeps apart."""
    return [
        dataset.as_published()
        for dataset in _on_the_same_test_sets(datasets)
        if dataset.info and dataset.info.has_patients and "group" not in dataset.entry
    ]


HIPT = Experiment(
    name="hipt",
    place=13,
    topic=COMPARISON.topic,
    settings={"as_published": {"type": "boolean", "default": False}},
    implied_by="methods",
    datasets=_on_the_same_test_sets,
    tasks=EVERY_TASK,
    takes_outside_scores=True,
    views=(BESIDE_HIPT,),
)
SECOND_RUN = replace(
    HIPT,
    name="as_published",
    place=14,
    part_of=HIPT.name,
    datasets=_as_published,
    cells=lambda scope: scope.named(scope.methods if scope.settings["as_published"] else ()),
    views=(),
)
EXPERIMENTS = [COMPARISON, HIPT, SECOND_RUN]
