"""The step that turns the study's files into one target's tables and figures."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from bagspace.experiments import declared_experiments
from bagspace.io.dataset import Dataset
from bagspace.reporting.build import compose_report
from bagspace.reporting.scores import read_scores
from bagspace.study.steps.evidence import read_evidence
from bagspace.utils.files import PathLike, write_typed


def make_report(
    key: str,
    folder: PathLike,
    context: Mapping[str, Any],
    section: PathLike,
    style: Any = None,
    *,
    scores: Sequence[str],
    datasets: Sequence[str],
    properties: Sequence[str],
    bags: Sequence[str],
    **of_one_dataset: Any,
) -> list[Path]:
    """Write the target's outputs under `folder`, and its section of the page.

    The report of one dataset also has the files of `read_evidence`. Its outputs depend on the task,
    which the plan may not have known, so those that were written are returned.
    """
    rows = [row for path in properties for row in json.loads(Path(path).read_bytes())]
    loaded = {Path(path).parent.name: Dataset.load(path) for path in bags}
    report = compose_report(
        key,
        context,
        scores=read_scores(*scores),
        datasets=pd.DataFrame(json.loads(Path(path).read_bytes()) for path in datasets),
        properties=pd.DataFrame(rows),
        bags={name: (dataset.bags, dataset.strata) for name, dataset in loaded.items()},
        evidence=read_evidence(**of_one_dataset) if of_one_dataset else None,
    )
    report.write(Path(folder), style)
    write_typed(section, report.section)
    possible = map(Path, declared_experiments()[key].outputs)
    return [folder / file for file in possible if file.with_suffix("").as_posix() in report.data]
