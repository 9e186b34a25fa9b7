"""The comparison on HIPT's test sets, beside the figures that its authors report."""

from dataclasses import replace

from bagspace.experiments._experiment import EVERY_TASK, Experiment
from bagspace.experiments._scope import StudyDataset
from bagspace.experiments._views import Reported, TableOutput
from bagspace.experiments.comparison import COMPARISON
from bagspace.utils.files import project_file
from bagspace.utils.text import read_csv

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
EXPERIMENTS = [HIPT, SECOND_RUN]
