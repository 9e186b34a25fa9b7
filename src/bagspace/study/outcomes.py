"""The file that a fitting job leaves: all that `collect_scores` needs, so that it reads no bags."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from bagspace.evaluation.records import Labelled, Outcome
from bagspace.tasks.catalog import CLASSIFICATION, METRICS
from bagspace.tasks.target import Predictions
from bagspace.utils.files import PathLike, write_typed

FORMAT_VERSION = 2


@dataclass(frozen=True, kw_only=True)
class ScoredFold(Labelled, Outcome):
    """A fold's outcome, with its repeat and fold, its test `bags` and their true targets.

    `made_by` is the key, in `Outcomes.environments`, of the environment that fitted it.
    `held_out` names the site that the fold tests, if the splits are by a column such as the site.
    `fold_score` is the task's first metric on this fold alone, even where `metrics` are pooled.
    """

    n_train: int | None
    repeat: int
    fold: int
    bags: list[str] = field(default_factory=list)
    truth: list[Any] = field(default_factory=list)
    made_by: str = ""
    held_out: str = ""
    fold_score: float | None = None

    @property
    def predictions(self) -> Predictions:
        predicted = None if self.predicted is None else np.array(self.predicted)
        return Predictions(np.array(self.truth), np.array(self.scores), predicted)


@dataclass(frozen=True, kw_only=True)
class Outcomes:
    """The folds of one job. `target` has the fields of the task's `Target`, or is None if the folds
    come from a published study.
    """

    version: int = FORMAT_VERSION
    experiment: str
    dataset: str
    task: str = CLASSIFICATION.name
    target: dict[str, Any] | None = None
    environments: dict[str, Any] = field(default_factory=dict)
    folds: list[ScoredFold]

    def write(self, path: PathLike) -> None:
        write_typed(path, self)


def read_outcomes(path: PathLike) -> Outcomes:
    record = msgspec.json.decode(Path(path).read_bytes())
    if record["version"] > FORMAT_VERSION:
        raise ValueError(f"{path} was written by a newer bagspace. Upgrade bagspace to read it")
    if record["version"] == 1:
        # It had the metrics among a fold's other fields, and the classes among the file's.
        for fold in record["folds"]:
            fold["metrics"] = {name: fold[name] for name in METRICS if name in fold}
        if "classes" in record:
            record["target"] = {key: record[key] for key in ("classes", "has_positive")}
    return msgspec.convert(record, Outcomes)
