"""The step that fits a batch of folds."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from bagspace._environment import made_by
from bagspace._files import PathLike, write_text
from bagspace._hashing import digest, file_digest, seed_from
from bagspace.evaluation.problem import Problem
from bagspace.evaluation.score_format import LABELS
from bagspace.evaluation.split_files import curve_indices, fold_indices, read_splits
from bagspace.evaluation.supervisor import Supervisor
from bagspace.study.journal import Journal

FORMAT_VERSION = 1
_LONGEST_MESSAGE = 500

Job = Mapping[str, Any]


def fit_folds(
    job: Job,
    config: Mapping[str, Any],
    bags: str,
    splits: str,
    output: PathLike,
    *,
    instance_labels: str | None = None,
    log: str | None = None,
    retries: int = 0,
) -> None:
    """Fit the job's folds in a supervised worker, and write each one's outcome."""
    tasks = make_tasks(job, splits)
    settings = {
        "bags": bags,
        "store": f"{config['cache']}/distances" if job["cached"] else None,
        "scale_per_fold": job["scale"] == "fold",
        "metric": job["metric"],
        "instance_labels": instance_labels,
    }
    data = [file_digest(path) for path in (bags, instance_labels) if path]
    keys = [digest(task, data, job["metric"]) for task in tasks]
    identity = digest(job, data, file_digest(splits))
    journal = Journal(output, identity, keys, retries)
    search_path = [str(Path(folder).resolve()) for folder in (".", *config["import_paths"])]

    outcomes = []
    with Supervisor(settings, job["time_limit"], log=log, search_path=search_path) as supervisor:
        for key, task in zip(keys, tasks, strict=True):
            if (outcome := journal.kept.get(key)) is None:
                outcome = {"key": key, **supervisor.run(task), "made_by": made_by()}
                journal.add(outcome)
            if log:
                _note(log, task, outcome)
            outcomes.append(outcome)
    write_outcomes(output, job, Problem.load(bags), tasks, outcomes)


def make_tasks(job: Job, splits: PathLike) -> list[dict[str, Any]]:
    """Each fold's cell, bags and seed. The seed is the same for every method and experiment."""
    rounds, tasks = read_splits(splits), []
    for index, repeat, fold in job["folds"]:
        cell = job["cells"][index]
        if "bags_per_class" in cell:
            train, test = curve_indices(rounds[repeat], cell["bags_per_class"])
        else:
            train, test = fold_indices(rounds[repeat], fold)
        seed = seed_from(job["seed"], job["dataset"], repeat, fold)
        task = {"cell": cell, "repeat": repeat, "fold": fold, "seed": seed}
        tasks.append(task | {"train": train.tolist(), "test": test.tolist()})
    return tasks


def write_outcomes(
    output: PathLike,
    job: Job,
    problem: Problem,
    tasks: list[dict[str, Any]],
    outcomes: list[dict[str, Any]],
) -> None:
    """Write all that `collect_scores` needs of a job, so that it reads no dataset."""
    truth = np.unique(problem.y, return_inverse=True)[1]
    folds, environments = [], {}
    for task, outcome in zip(tasks, outcomes, strict=True):
        message = " ".join(outcome.get("message", "").split())[:_LONGEST_MESSAGE]
        fold = {**_place(task), "n_train": len(task["train"]), **outcome, "message": message}
        # Folds kept from an earlier run may have been made by other code, or elsewhere.
        environment = outcome.get("made_by") or made_by()
        fold["made_by"] = digest(environment)
        environments[fold["made_by"]] = environment
        if "scores" in outcome:
            test = task["test"]
            fold |= {"bags": problem.bags.ids[test].tolist(), "truth": truth[test].tolist()}
        folds.append(fold)
    record = {
        "version": FORMAT_VERSION,
        "experiment": job["experiment"],
        "dataset": job["dataset"],
        "classes": problem.class_names,
        "has_positive": problem.positive is not None,
        "job": job,
        "environments": environments,
        "folds": folds,
    }
    write_text(output, json.dumps(record))


def read_outcomes(path: PathLike) -> dict[str, Any]:
    """Read what `write_outcomes` wrote."""
    record: dict[str, Any] = json.loads(Path(path).read_text(encoding="utf-8"))
    if record["version"] > FORMAT_VERSION:
        raise ValueError(f"{path} was written by a newer bagspace")
    return record


def _note(log: str, task: Mapping[str, Any], outcome: Mapping[str, Any]) -> None:
    place = ", ".join(f"{name} {value}" for name, value in _place(task).items() if value != "")
    with Path(log).open("a", encoding="utf-8") as file:
        print(f"{place}: {outcome['status']} {outcome.get('message', '')}", file=file)


def _place(task: Mapping[str, Any]) -> dict[str, Any]:
    return {
        **{name: task["cell"][name] for name in LABELS},
        **{k: task[k] for k in ("repeat", "fold")},
    }
