"""The step that turns the study's files into one report's tables and figures."""

import json
import tempfile
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from bagspace.experiments import declared_experiments
from bagspace.io.dataset import Dataset
from bagspace.reporting.build import compose_report
from bagspace.reporting.page.section import Section
from bagspace.reporting.scores import read_scores
from bagspace.study.run.processes import map_in_forks
from bagspace.study.steps.collect import collect_scores
from bagspace.study.steps.evidence import read_evidence
from bagspace.utils.files import PathLike, write_typed


def make_report(
    key: str,
    folder: PathLike,
    context: Mapping[str, Any],
    section: PathLike,
    style: Any = None,
    *,
    only: str | None = None,
    skip: Collection[str] = (),
    threads: int = 1,
    scores: Sequence[str] = (),
    outcomes: Sequence[str] = (),
    datasets: Sequence[str],
    properties: Sequence[str],
    bags: Sequence[str],
    **of_one_dataset: Any,
) -> list[Path]:
    """Write an experiment's tables and figures under `folder`, and its section of the page.

    `only` and `skip` are those of a `ReportJob`. The folds come from files of `scores`, or straight
    from the `outcomes` of fitting jobs. The report of one dataset also takes the files of
    `read_evidence`.

    Returns the files that were written. They depend on the task, which the plan may not have known.
    """
    rows = [row for path in properties for row in json.loads(Path(path).read_bytes())]
    loaded = {Path(path).parent.name: Dataset.load(path) for path in bags}
    report = compose_report(
        key,
        context,
        only=only,
        scores=_collected(outcomes) if outcomes else read_scores(*scores),
        datasets=pd.DataFrame(json.loads(Path(path).read_bytes()) for path in datasets),
        properties=pd.DataFrame(rows),
        bags={name: (dataset.bags, dataset.strata) for name, dataset in loaded.items()},
        evidence=read_evidence(**of_one_dataset) if of_one_dataset else None,
    )
    report.write(Path(folder), style, skip=skip, each=partial(map_in_forks, threads))
    write_typed(section, Section(faults=report.section.faults) if only else report.section)
    written = report.data.keys() - skip
    possible = map(Path, declared_experiments()[key].outputs)
    return [folder / file for file in possible if file.with_suffix("").as_posix() in written]


def _collected(outcomes: Sequence[str]) -> pd.DataFrame:
    """The scores pass through a file, so that they are exactly those of `scores.csv`."""
    with tempfile.TemporaryDirectory() as folder:
        collect_scores(outcomes, file := Path(folder, "scores.csv"))
        return read_scores(file)
