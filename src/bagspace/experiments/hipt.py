"""The comparison on HIPT's own splits, beside the figures that its authors report."""

from bagspace._csv import read_csv
from bagspace._files import project_file
from bagspace.experiments._experiment import EVERY_TASK, Experiment
from bagspace.experiments._scope import StudyDataset
from bagspace.experiments._views import Reported, TableOutput
from bagspace.experiments.comparison import COMPARISON

BESIDE_HIPT = Reported(
    folder="data/hipt",
    also_reads=(COMPARISON.name,),
    tables=(
        TableOutput(
            "hipt",
            "Beside HIPT",
            "Our methods on the splits of HIPT (Chen and others, 2022), and the figures that its "
            "authors report on them.",
        ),
    ),
)


def _on_the_same_splits(datasets: list[StudyDataset]) -> list[StudyDataset]:
    header, rows = read_csv(project_file(f"{BESIDE_HIPT.folder}/figures.csv"))
    reported = {(row[header.index("dataset")], row[header.index("splits")]) for row in rows}
    return [d for d in datasets if d.info and (d.name, d.entry.get("splits")) in reported]


EXPERIMENTS = [
    Experiment(
        name="hipt",
        place=5,
        topic=COMPARISON.topic,
        settings=None,
        datasets=_on_the_same_splits,
        tasks=EVERY_TASK,
        takes_outside_scores=True,
        views=(BESIDE_HIPT,),
    )
]
