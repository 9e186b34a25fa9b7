"""The step that turns the study's files into one group of tables and figures."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from bagspace._files import PathLike
from bagspace.evaluation.problem import Problem
from bagspace.reporting.build import build_report
from bagspace.reporting.scores import read_scores


def make_report(
    key: str,
    folder: PathLike,
    context: Mapping[str, Any],
    *,
    scores: Sequence[str],
    datasets: Sequence[str],
    properties: Sequence[str],
    bags: Sequence[str],
) -> None:
    """Read the inputs that the report was given, and write its outputs under `folder`."""
    rows = [row for path in properties for row in _read_json(path)]
    problems = {Path(path).parent.name: Problem.load(path) for path in bags}
    build_report(
        key,
        folder,
        dict(context),
        scores=read_scores(*scores) if scores else None,
        datasets=pd.DataFrame(map(_read_json, datasets)) if datasets else None,
        properties=pd.DataFrame(rows) if rows else None,
        bags={name: (problem.bags, problem.y) for name, problem in problems.items()},
    )


def _read_json(path: str) -> Any:
    return json.loads(Path(path).read_text(encoding="utf-8"))
