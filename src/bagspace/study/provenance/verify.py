"""Checking a study's scores: against folds fitted anew, or against another run."""

import random
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import bagspace
from bagspace.evaluation.records import Level
from bagspace.evaluation.score_format import KEY, LABELS, read_rows
from bagspace.io.errors import counted
from bagspace.study.config import load_config
from bagspace.study.jobs import FitJob, Places
from bagspace.study.plan import Plan
from bagspace.study.provenance.records import FOLDER, ancestry, read_records
from bagspace.study.provenance.summary import read_provenance
from bagspace.study.provenance.trace import altered
from bagspace.study.published.manifest import MANIFEST, SCORES, read_manifest
from bagspace.study.run.supervisor import reusing_workers
from bagspace.study.steps.bags import build_bags, label_instances
from bagspace.study.steps.collect import collect_scores
from bagspace.study.steps.fit import fit_folds
from bagspace.study.steps.prepare import scale_bags, split_bags
from bagspace.tasks.catalog import METRICS

Key = tuple[str, ...]
Scores = dict[Key, dict[str, str]]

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
                f"Only {folder} has {counted(len(only), 'fold')}, such as {_name(only[0])}"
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
    provenance = read_provenance(folder)
    plan, release = Plan(load_config([], provenance["config"])), provenance["bagspace"]
    # Another release may have drawn other splits, which the folder then still has.
    kept = None if release == bagspace.__version__ else folder / "splits"
    outdated = read_manifest(folder).outdated if (folder / MANIFEST).is_file() else []
    planned = {
        _planned_key(job, entry): (job, entry)
        for job in plan.jobs.values()
        if job.dataset not in outdated
        for entry in job.folds
        if not job.is_imported and job.cells[entry[0]].level != Level.FIT
    }
    fitted = [key for key in planned if recorded.get(key, {}).get("status") == "ok"]
    if not fitted:
        raise ValueError(f"{folder} has no fitted fold to recompute")

    fresh: Scores = {}
    sample = random.Random(seed).sample(fitted, min(n_folds, len(fitted)))
    with tempfile.TemporaryDirectory(prefix="bagspace-") as scratch, reusing_workers():
        for done, key in enumerate(sample):
            if progress:
                progress(done, len(sample))
            if key in fresh:
                continue
            # The folds whose keys start alike are refitted together. Whether a cell is pooled
            # depends on all its repeats, and a metric such as R² on all folds of one repeat.
            row, shared = recorded[key], len(key)
            if row["pooled"] == "True":
                shared -= 2
            elif any(row.get(name) for name, metric in METRICS.items() if metric.pooled):
                shared -= 1
            keys = [other for other in fitted if other[:shared] == key[:shared]]
            job = replace(planned[key][0], folds=tuple(planned[other][1] for other in keys))
            fresh |= _refit(plan, job, Path(scratch), kept)
    verdict = _compare(recorded, fresh)
    if kept and verdict.differences:
        verdict.notes.append(
            f"bagspace {release} made these scores. The changelog lists what has changed since, "
            "such as the inner splits of related bags and the values that fill gaps"
        )
    if outdated:
        verdict.notes.append(
            f"{', '.join(outdated)} were not checked, since their folds are now drawn differently"
        )
    _check_files(folder, verdict)
    return verdict


def _check_files(folder: Path, verdict: Verdict) -> None:
    """Add the files that differ from their jobs' records, and those that have no record."""
    records = read_records(folder)
    ends = [name for name in ("report.html", "scores.csv") if (folder / name).is_file()]
    jobs = ancestry(records, ends)
    verdict.differences += [f"{path} {state}" for path, state in altered(folder, jobs).items()]
    if not jobs:
        verdict.notes.append(
            f"{folder} has no job records ({FOLDER}), so its tables, figures and page, and the "
            "scores of folds outside the sample, were not checked"
        )
        return
    behind = dict.fromkeys([*ends, *(name for job in jobs for name in job.inputs)])
    verdict.notes += [
        f"{name} has no job record, so what it was made from was not checked"
        for name in behind
        if name not in records
    ]


def _refit(plan: Plan, job: FitJob, scratch: Path, kept_splits: Path | None) -> Scores:
    """Run the steps that lead to a job's scores. Splits found in `kept_splits` are not redrawn."""
    source, places = plan.source(job.dataset), Places.of(plan.config | {"cache": plan.cache})
    folder = scratch / job.dataset
    raw, scaled, splits = folder / "raw.npz", folder / "scaled.npz", folder / "splits.csv"
    if not raw.exists():
        build_bags(source, places, raw, folder / "summary.json", folder / "checks.json")
        scale_bags(raw, scaled)
    kept = kept_splits and kept_splits / (job.splits_of or "") / f"{job.dataset}.csv"
    if kept and kept.is_file():
        splits = kept
    else:
        split_bags(plan.split_job(job.dataset, job.splits_of), raw, splits)
    labels = str(folder / "labels.npy") if job.reads_instance_labels else None
    if labels:
        label_instances(source, places, labels)

    bags, outcomes = scaled if job.scale == "standard" else raw, folder / "outcomes.json"
    uncached, log = replace(places, cache=str(scratch)), str(folder / "log")
    fit_folds(job, uncached, str(bags), str(splits), outcomes, instance_labels=labels, log=log)
    collect_scores([outcomes], folder / "scores.csv", folder / "predictions")
    return _read(folder)


def _planned_key(job: FitJob, entry: tuple[int, int, int]) -> Key:
    labels = [getattr(job.cells[entry[0]], name) for name in LABELS]
    return tuple(map(str, (job.experiment, job.dataset, *labels, *entry[1:])))


def _read(folder: Path) -> Scores:
    path = next((f for f in (folder / "scores.csv", folder / SCORES) if f.is_file()), None)
    if path is None:
        raise ValueError(f"{folder} is not a finished study: it has no scores.csv")
    rows = read_rows(path)
    if rows and not set(rows[0]) & set(METRICS):
        raise ValueError(f"{path} has no column of a metric, such as {next(iter(METRICS))!r}")
    return {tuple(row[name] for name in KEY): row for row in rows}


def _compare(ours: Scores, theirs: Scores) -> Verdict:
    verdict = Verdict()
    for key in (key for key in ours if key in theirs):
        verdict.compared += 1
        # A run has no column for a metric that came after it.
        names = [n for n in ("status", "n_train", *METRICS) if n in ours[key] and n in theirs[key]]
        pairs = {name: (ours[key][name], theirs[key][name]) for name in names}
        if found := [
            f"{n} {a or '-'} against {b or '-'}" for n, (a, b) in pairs.items() if _differ(a, b)
        ]:
            verdict.differences.append(f"{_name(key)}: {', '.join(found)}")
    return verdict


def _differ(first: str, second: str) -> bool:
    with suppress(ValueError):
        if abs(float(first) - float(second)) <= _TOLERANCE:
            return False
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
