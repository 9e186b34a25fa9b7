"""Scoring predictions that were made elsewhere, on the study's splits."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bagspace.evaluation.records import Fold, Outcome
from bagspace.io.dataset import Dataset
from bagspace.io.delimited import TextTable, read_cells
from bagspace.io.errors import counted
from bagspace.study.jobs import FitJob
from bagspace.study.steps.folds import folds_of, write_outcomes
from bagspace.tasks.target import Predictions
from bagspace.utils.environment import made_by
from bagspace.utils.files import PathLike


@dataclass(frozen=True)
class _Row:
    scores: Any
    predicted: Any | None
    fold: int | None


_Rows = dict[tuple[int, str], _Row]  # By repeat and bag.


def import_predictions(job: FitJob, bags: PathLike, splits: PathLike, output: PathLike) -> None:
    """Score the job's folds from its file. A fold that the file does not cover is an error."""
    dataset, path = Dataset.load(bags), Path(str(job.cells[0].predictions))
    rows = _read(path, dataset)
    results = [(f, _score(f, rows, dataset, path), made_by()) for f in folds_of(job, splits)]
    write_outcomes(output, job, dataset, results)


def _score(fold: Fold, rows: _Rows, dataset: Dataset, path: Path) -> Outcome:
    ids, target = dataset.bags.ids[fold.test], dataset.target
    if missing := [name for name in ids if (fold.repeat, name) not in rows]:
        count = counted(len(missing), "test bag")
        message = f"{path.name} has no score for {count}, such as {missing[0]!r}"
        return Outcome(status="error", message=message)
    found = [rows[fold.repeat, name] for name in ids]
    for name, row in zip(ids, found, strict=True):
        if row.fold not in (None, fold.fold):
            raise ValueError(
                f"{path}: bag {name!r} is tested in fold {fold.fold} of repeat {fold.repeat}, "
                f"not {row.fold}. Were the scores made on other splits?"
            )
    scores, listed = [row.scores for row in found], [row.predicted for row in found]
    predicted = None if None in listed else listed
    truth = target.truth(dataset.study_y[fold.test])
    given = Predictions(truth, np.array(scores), None if predicted is None else np.array(predicted))
    return Outcome(metrics=target.metrics(given), scores=scores, predicted=predicted)


def _read(path: Path, dataset: Dataset) -> _Rows:
    table, target, known = read_cells(path), dataset.target, set(dataset.bags.ids)
    names = target.score_columns
    if target.score_alias in table.header and names[0] not in table.header:
        names = [str(target.score_alias)]
    if absent := [name for name in ("bag", *names) if name not in table.header]:
        raise ValueError(f"{path} has no column {absent[0]!r}, which a file of predictions needs")
    scores = table.numbers([table.header.index(name) for name in names]).tolist()
    columns = (_cells(table, name, len(scores)) for name in ("bag", "repeat", "fold", "predicted"))

    rows: _Rows = {}
    for index, (bag, repeat, fold, predicted) in enumerate(zip(*columns, strict=True)):
        try:
            key = (0 if repeat is None else int(repeat), str(bag))
            if bag not in known:
                raise ValueError(f"the dataset has no bag {bag!r}")
            if key in rows:
                raise ValueError(f"bag {bag!r} has a second score in repeat {key[0]}")
            rows[key] = _Row(
                scores[index] if len(scores[index]) > 1 else scores[index][0],
                None if predicted is None else target.parse(predicted),
                None if fold is None else int(fold),
            )
        except ValueError as error:
            raise ValueError(f"{table.row_name(index)}: {error}") from None
    return rows


def _cells(table: TextTable, name: str, count: int) -> list[str] | list[None]:
    return table.text(table.header.index(name)) if name in table.header else [None] * count
