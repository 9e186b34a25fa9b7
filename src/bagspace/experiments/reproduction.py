"""Every cell that the MInD paper prints, beside ours."""

from bagspace.experiments._experiment import Experiment
from bagspace.experiments._scope import StudyDataset
from bagspace.experiments._views import PrintedTable, TableOutput, Verdicts
from bagspace.experiments.comparison import COMPARISON, TABLE5
from bagspace.experiments.datasets import TABLE1
from bagspace.experiments.measures import TABLE2, TABLE3, TABLE4

_VERDICTS = Verdicts(
    printed=(
        PrintedTable(TABLE1, "1, datasets", "datasets"),
        PrintedTable(TABLE2, "2, point sets", "measures"),
        PrintedTable(TABLE3, "3, distributions", "measures"),
        PrintedTable(TABLE4, "4, properties", "properties"),
        PrintedTable(TABLE5, "5, comparison", "comparison"),
    ),
    also_reads=("measures", "comparison", "fixed_split"),
    tables=(
        TableOutput(
            "reproduction",
            "Cells reproduced",
            "Every number in the MInD paper's five tables, counted by how ours compares with it.",
            "The MInD paper's published cells, counted by how ours compare.",
        ),
    ),
)


def _if_any_is_comparable(datasets: list[StudyDataset]) -> list[StudyDataset]:
    return datasets if any(d.info and not d.has_given_splits for d in datasets) else []


EXPERIMENTS = [
    Experiment(
        name="reproduction",
        place=20,
        topic=COMPARISON.topic,
        settings=None,
        datasets=_if_any_is_comparable,
        views=(_VERDICTS,),
    )
]
