"""Scoring predictions that were made elsewhere, on the study's splits."""

import csv
import math
from pathlib import Path
from typing import Any

import numpy as np

from bagspace._csv import unguard
from bagspace._files import PathLike
from bagspace.evaluation.problem import Problem
from bagspace.evaluation.scoring import metrics
from bagspace.study.fit_steps import Job, make_tasks, write_outcomes

Rows = dict[tuple[int, str], dict[str, Any]]


def import_predictions(job: Job, bags: PathLike, splits: PathLike, output: PathLike) -> None:
    """Score the job's folds from its file. A fold that the file does not cover is an error."""
    problem, tasks = Problem.load(bags), make_tasks(job, splits)
    path = Path(job["cells"][0]["predictions"])
    rows = _read(path, problem)
    write_outcomes(output, job, problem, tasks, [_score(t, rows, problem, path) for t in tasks])


def _score(task: dict[str, Any], rows: Rows, problem: Problem, path: Path) -> dict[str, Any]:
    ids = problem.bags.ids[task["test"]]
    if missing := [name for name in ids if (task["repeat"], name) not in rows]:
        message = f"{path.name} has no score for {len(missing)} test bags, such as {missing[0]!r}"
        return {"status": "error", "message": message}
    found = [rows[task["repeat"], name] for name in ids]
    for name, row in zip(ids, found, strict=True):
        if row["fold"] not in (None, task["fold"]):
            raise ValueError(
                f"{path}: bag {name!r} is tested in fold {task['fold']} of repeat "
                f"{task['repeat']}, not {row['fold']}. Were the scores made on other splits?"
            )
    scores = np.array([row["scores"] for row in found])
    codes = [row["predicted"] for row in found]
    predicted = None if None in codes else np.array(codes, dtype=np.int64)
    truth = np.unique(problem.y, return_inverse=True)[1][task["test"]]
    values = metrics(truth, scores, predicted, has_positive=problem.positive is not None)
    listed = None if predicted is None else codes
    return {"status": "ok", **values, "scores": scores.tolist(), "predicted": listed}


def _read(path: Path, problem: Problem) -> Rows:
    classes, known = problem.class_names, set(problem.bags.ids)
    columns = ["score"] if len(classes) == 2 else [f"score_{name}" for name in classes]
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            delimiter = max(",;\t", key=file.readline().count)
            file.seek(0)
            table = list(csv.DictReader(file, delimiter=delimiter, restval=""))
    except (UnicodeDecodeError, csv.Error):
        raise ValueError(f"{path} is not a CSV file in UTF-8") from None
    if absent := [name for name in ("bag", *columns) if not table or name not in table[0]]:
        raise ValueError(f"{path} needs rows with the column {absent[0]!r}")

    rows: Rows = {}
    for line, row in enumerate(table, start=2):
        try:
            key = (int(row.get("repeat", 0)), unguard(row["bag"]))
            if key[1] not in known:
                raise ValueError(f"the dataset has no bag {key[1]!r}")
            if key in rows:
                raise ValueError(f"bag {key[1]!r} has a second score in repeat {key[0]}")
            rows[key] = _parse(row, columns, classes)
        except ValueError as error:
            raise ValueError(f"{path}, row {line}: {error}") from None
    return rows


def _parse(row: dict[str, str], columns: list[str], classes: list[str]) -> dict[str, Any]:
    scores = [float(row[name]) for name in columns]
    if not all(map(math.isfinite, scores)):
        raise ValueError("a score is NaN or infinite")
    predicted = unguard(row.get("predicted", ""))
    if predicted and predicted not in classes:
        raise ValueError(f"the predicted label {predicted!r} is none of {classes}")
    return {
        "scores": scores[0] if len(scores) == 1 else scores,
        "predicted": classes.index(predicted) if predicted else None,
        "fold": int(row["fold"]) if "fold" in row else None,
    }
