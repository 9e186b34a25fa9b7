"""The comparison of methods: Table 5, its extension to every method, and the tests over datasets.

On HIPT's test sets, its scores are also set beside those that HIPT's authors report.
"""

from dataclasses import replace

from bagspace.experiments._experiment import EVERY_TASK, Experiment, printed_names, single
from bagspace.experiments._scope import StudyDataset
from bagspace.experiments._views import (
    ByFamily,
    HeldOut,
    OnCommonDatasets,
    Output,
    Ranking,
    Reported,
    TableOutput,
)
from bagspace.utils.files import project_file
from bagspace.utils.text import read_csv

TABLE5 = "table5_comparison"
PAPER_METHODS = tuple(printed_names("method"))

_SAME_SPLITS = "Within a dataset, every method has the same training and test bags."
_RANKS = "The methods are ranked on each dataset, or on each family of datasets, and 1 is best."
_AGAINST_PUBLISHED = "published_run"

_OF_THE_PAPER = Ranking(
    printed=TABLE5,
    methods=PAPER_METHODS,
    never_with=_AGAINST_PUBLISHED,
    tables=(
        TableOutput(
            TABLE5,
            "The MInD paper's methods",
            "The score on each dataset of the methods that the MInD paper compares. "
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
    never_with=_AGAINST_PUBLISHED,
    printed=TABLE5,
    tables=(
        TableOutput(
            "table5_extended",
            "All methods",
            f"The score of each method on each dataset. {_SAME_SPLITS}",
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
# Against a published study, `_FOR_A_PAPER` has the diagram.
_OF_ALL_WITHOUT_DIAGRAM = replace(_OF_ALL, only_with=_AGAINST_PUBLISHED, never_with="", figures=())
_FOR_A_PAPER = ByFamily(
    only_with=_AGAINST_PUBLISHED,
    tables=(TableOutput("ranking", "Scores by family", "Your methods among the published ones."),),
    figures=(
        Output("ranking", "Rank diagram", "Each method's mean rank. A star marks your methods."),
    ),
)
_BY_FAMILY = ByFamily(
    only_with="families",
    never_with=_AGAINST_PUBLISHED,
    tables=(
        TableOutput(
            "families",
            "Families of datasets",
            "The methods in order of mean rank. Datasets that share their bags or were made in the "
            "same way form a family, which counts once in the ranks.",
        ),
    ),
)
_OF_EVERY_METHOD = OnCommonDatasets(
    tables=(
        TableOutput(
            "common_datasets",
            "Datasets that every method ran on",
            "If some methods ran on fewer datasets than others, this table ranks all methods on "
            "the datasets that they have in common.",
        ),
    ),
)
_HELD_OUT = HeldOut(
    only_with="development",
    tables=(
        TableOutput(
            "held_out",
            "Held-out datasets",
            "The methods in order of mean rank, without the datasets that were used in "
            "development. Those flatter the method that was developed on them.",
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
    about="Cross-validates and ranks the study's `methods`, as in Table 5 of the MInD paper.",
    place=10,
    topic="Comparison of methods",
    implied_by="methods",
    tasks=EVERY_TASK,
    cells=lambda scope: scope.named(scope.methods),
    takes_outside_scores=True,
    views=(
        *(_FOR_A_PAPER, _BY_FAMILY, _HELD_OUT, _OF_EVERY_METHOD),
        *(_OF_THE_PAPER, _OF_ALL, _OF_ALL_WITHOUT_DIAGRAM),
    ),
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
    about="Sets the comparison's scores beside those that the authors of HIPT report. It needs a "
    "TCGA benchmark with `splits: published`.",
    place=13,
    topic=COMPARISON.topic,
    settings={
        "as_published": single(
            "Also fit the methods on HIPT's splits as they are, with some patients on both sides. "
            "Those scores appear only in the table beside HIPT's, and in `scores.csv` under the "
            "experiment `as_published`.",
            {"type": "boolean"},
            default=False,
        )
    },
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
