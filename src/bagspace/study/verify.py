"""Checking a study's scores: against folds fitted anew, or against another run."""

import csv
import gzip
import random
import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bagspace._csv import unguard
from bagspace.datasets.registry import dataset_info
from bagspace.evaluation.problem import Problem
from bagspace.evaluation.score_format import LABELS, METRICS, POOLED
from bagspace.evaluation.split_files import write_curve_splits, write_fixed_split, write_folds
from bagspace.study import data_steps
from bagspace.study.collect_steps import collect_scores
from bagspace.study.config import load_config
from bagspace.study.fit_steps import fit_folds
from bagspace.study.plan import Plan
from bagspace.study.provenance import read_provenance
from bagspace.study.records import ancestry, read_records
from bagspace.study.trace import altered

Key = tuple[str, ...]
Scores = dict[Key, dict[str, str]]

_KEY = ("experiment", "dataset", *LABELS, "repeat", "fold")
# Sums may round differently elsewhere, and one swapped pair of bags moves an AUC by far more.
_TOLERANCE = 1e-6


@dataclass
class Verdict:
    """How many folds were compared, what differs, and what may explain it."""

    compared: int = 0
    differences: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def compare_runs(first: Path, second: Path) -> Verdict:
    """Compare two studies' scores, timings aside."""
    ours, theirs = _read(first), _read(second)
    verdict = _compare(ours, theirs)
    for folder, own, other in (first, ours, theirs), (second, theirs, ours):
        if only := [key for key in own if key not in other]:
            verdict.differences.append(
                f"{len(only)} folds are only in {folder}, such as {_name(only[0])}"
            )
    if all((folder / "provenance.json").is_file() for folder in (first, second)):
        keys = ("commit", "dirty", "python", "packages", "blas", "hardware", "config", "datasets")
        sides = [{key: read_provenance(f).get(key) for key in keys} for f in (first, second)]
        verdict.notes += _changes(sides[0], sides[1], "")
    return verdict


def recompute(
    folder: Path, n_folds: int, seed: int, progress: Callable[[int, int], None] | None = None
) -> Verdict:
    """Fit a sample of folds again, from the data's source and with no stored matrix."""
    recorded = _read(folder)
    plan = Plan(load_config([], read_provenance(folder)["config"]))
    planned = {
        _planned_key(job, entry): (job, entry)
        for job in plan.jobs.values()
        for entry in job["folds"]
        if "estimator" in job["cells"][entry[0]] and job["experiment"] != "concept_time"
    }
    fitted = [key for key in planned if recorded.get(key, {}).get("status") == "ok"]
    if not fitted:
        raise ValueError(f"{folder} has no fitted fold to recompute")

    fresh: Scores = {}
    sample = random.Random(seed).sample(fitted, min(n_folds, len(fitted)))
    with tempfile.TemporaryDirectory(prefix="bagspace-") as scratch:
        for done, key in enumerate(sample):
            if progress:
                progress(done, len(sample))
            if key in fresh:
                continue
            # A fold of any repeat that lacks a class has the whole cell pooled.
            is_pooled = POOLED in recorded[key]["message"]
            keys = [other for other in fitted if other[:-2] == key[:-2]] if is_pooled else [key]
            job = planned[key][0] | {"folds": [planned[other][1] for other in keys]}
            fresh |= _refit(plan, job, Path(scratch))
    verdict = _compare(recorded, fresh)
    records = read_records(folder)
    changed = altered(folder, ancestry(records, ["report.html", "scores.csv"]))
    verdict.differences += [f"{path} {state}" for path, state in changed.items()]
    return verdict


def _refit(plan: Plan, job: dict[str, Any], scratch: Path) -> Scores:
    name, config = job["dataset"], plan.config | {"cache": plan.cache}
    folder = scratch / name
    raw, scaled, splits = folder / "raw.npz", folder / "scaled.npz", folder / "splits.csv"
    if not raw.exists():
        data_steps.build_bags(plan.source(name), config, raw, folder / "summary.json")
        data_steps.scale_bags(raw, scaled)
    key, problem = (config["seed"], name), Problem.load(raw)
    if job["experiment"] == "curves":
        curves = plan.sections["curves"]
        write_curve_splits(splits, problem, key, curves["test_fraction"], curves["iterations"])
    elif job["experiment"] == "fixed_split":
        write_fixed_split(splits, problem, dataset_info(name).n_training_bags or 0)
    else:
        write_folds(splits, problem, key, plan.datasets[name].folds, plan.repeats(name))
    labels = str(folder / "labels.npy") if job["experiment"] == "instances" else None
    if labels:
        data_steps.label_instances(plan.source(name), config, labels)

    bags, outcomes = scaled if job["scale"] == "standard" else raw, folder / "outcomes.json"
    config["cache"] = str(scratch)
    log = str(folder / "log")
    fit_folds(job, config, str(bags), str(splits), outcomes, instance_labels=labels, log=log)
    collect_scores([outcomes], folder / "scores.csv", folder / "predictions")
    return _read(folder)


def _planned_key(job: Mapping[str, Any], entry: list[int]) -> Key:
    labels = [job["cells"][entry[0]][name] for name in LABELS]
    return tuple(map(str, (job["experiment"], job["dataset"], *labels, *entry[1:])))


def _read(folder: Path) -> Scores:
    plain, packed = folder / "scores.csv", folder / "scores.csv.gz"
    if not (plain.is_file() or packed.is_file()):
        raise ValueError(f"{folder} has no scores.csv: is it a finished study?")
    path, opener = (plain, open) if plain.is_file() else (packed, gzip.open)
    with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file, restval=""))
    if absent := [c for c in (*_KEY, "status", "message", *METRICS) if rows and c not in rows[0]]:
        raise ValueError(f"{path} has no column {absent[0]!r}")
    return {tuple(unguard(row[name]) for name in _KEY): row for row in rows}


def _compare(ours: Scores, theirs: Scores) -> Verdict:
    verdict = Verdict()
    for key in (key for key in ours if key in theirs):
        verdict.compared += 1
        pairs = {
            name: (ours[key][name], theirs[key][name]) for name in ("status", "n_train", *METRICS)
        }
        if found := [
            f"{n} {a or '-'} against {b or '-'}" for n, (a, b) in pairs.items() if _differ(a, b)
        ]:
            verdict.differences.append(f"{_name(key)}: {', '.join(found)}")
    return verdict


def _differ(first: str, second: str) -> bool:
    try:
        return not abs(float(first) - float(second)) <= _TOLERANCE
    except ValueError:
        return first != second


def _name(key: Key) -> str:
    return f"{' '.join(filter(None, key[:-2]))}, repeat {key[-2]}, fold {key[-1]}"


def _changes(first: Any, second: Any, place: str) -> Iterator[str]:
    if isinstance(first, dict) and isinstance(second, dict):
        for key in {**first, **second}:
            yield from _changes(first.get(key), second.get(key), f"{place}.{key}".lstrip("."))
    elif first != second:
        is_short = len(f"{first}{second}") < 120
        yield f"{place}: {first} against {second}" if is_short else f"{place} differs"
