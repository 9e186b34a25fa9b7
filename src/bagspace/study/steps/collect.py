"""The steps that gather jobs' outcomes into `scores.csv` and `predictions/`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from bagspace.evaluation.score_format import COLUMNS, LABELS, TEST_SIZES, TIMES
from bagspace.study.outcomes import ScoredFold, read_outcomes
from bagspace.tasks.catalog import METRICS, TASKS
from bagspace.tasks.target import Predictions, Target
from bagspace.utils.files import PathLike, write_text
from bagspace.utils.text import write_csv

_PREDICTION_KEYS = (*LABELS[1:], "repeat", "fold")


def collect_scores(
    jobs: Sequence[PathLike], scores: PathLike, predictions: PathLike | None = None
) -> None:
    """Write one experiment's scores, with a row per fold.

    With a folder for `predictions`, also write a file of them for each dataset and method.
    """
    folds: dict[tuple[str, str, str], list[ScoredFold]] = defaultdict(list)
    targets: dict[str, Target] = {}
    for outcomes in map(read_outcomes, jobs):
        if outcomes.target is not None:
            targets[outcomes.dataset] = TASKS[outcomes.task].target_class()(**outcomes.target)
        for fold in outcomes.folds:
            folds[outcomes.experiment, outcomes.dataset, fold.method].append(fold)

    if predictions is not None:
        Path(predictions).mkdir(parents=True, exist_ok=True)
    rows: list[list[Any]] = []
    for (experiment, dataset, method), own in folds.items():
        if scored := [fold for fold in own if fold.scores is not None]:
            target = targets[dataset]
            if predictions is not None:
                _write_predictions(Path(predictions, dataset, f"{method}.csv"), scored, target)
            own = _pooled(own, target)
        rows += _rows(experiment, dataset, own)
    write_csv(scores, COLUMNS, rows)


def merge_scores(parts: Sequence[PathLike], output: PathLike) -> None:
    """Join the experiments' files of scores into one."""
    bodies = [Path(part).read_text(encoding="utf-8").partition("\n")[2] for part in parts]
    write_text(output, "".join([",".join(COLUMNS) + "\n", *bodies]))


def _rows(experiment: str, dataset: str, folds: list[ScoredFold]) -> Iterator[list[Any]]:
    """The rows of `scores.csv` for one method's folds."""
    repeats = [(*_labels(fold), fold.repeat) for fold in folds]
    bags: dict[Any, set[str]] = defaultdict(set)
    groups: dict[Any, set[str]] = defaultdict(set)
    for repeat, fold in zip(repeats, folds, strict=True):
        bags[repeat].update(fold.bags)
        groups[repeat].update(fold.test_groups)
    for repeat, fold in zip(repeats, folds, strict=True):
        row: dict[str, Any] = {"experiment": experiment, "dataset": dataset, **fold.metrics}
        row |= {field.name: getattr(fold, field.name) for field in fields(fold)}
        row |= {name: round(row[name], 6) for name in TIMES if row[name] is not None}
        counted = fold.bags, bags[repeat], groups[repeat]
        row |= {name: len(items) or None for name, items in zip(TEST_SIZES, counted, strict=True)}
        yield [row.get(name) for name in COLUMNS]


def _labels(fold: ScoredFold) -> tuple[Any, ...]:
    return tuple(getattr(fold, name) for name in LABELS)


def _write_predictions(path: Path, folds: list[ScoredFold], target: Target) -> None:
    header = (*_PREDICTION_KEYS, "bag", *target.truth_columns, "predicted", *target.score_columns)
    write_csv(path, header, _prediction_rows(folds, target))


def _prediction_rows(folds: list[ScoredFold], target: Target) -> Iterator[list[Any]]:
    for fold in folds:
        keys = [getattr(fold, name) for name in _PREDICTION_KEYS]
        for index, (bag, score) in enumerate(zip(fold.bags, fold.scores or (), strict=True)):
            predicted = target.show(fold.predicted[index]) if fold.predicted else None
            scores = score if isinstance(score, list) else [score]
            yield [*keys, bag, *target.truth_cells(fold.truth[index]), predicted, *scores]


def _pooled(folds: list[ScoredFold], target: Target) -> list[ScoredFold]:
    """Replace the metrics that single folds cannot give with those of their whole repeat.

    If any fold of a cell lacks a class, all metrics are computed from each repeat's predictions
    together, and the rows are marked as `pooled`. Some metrics, such as R², are always computed so.
    """
    cells: dict[tuple[Any, ...], list[int]] = defaultdict(list)
    for index, fold in enumerate(folds):
        if fold.scores is not None:
            cells[_labels(fold)].append(index)
    result = list(folds)
    for cell in cells.values():
        # A fixed test set or a learning curve has one fold to a repeat, and nothing to pool.
        is_single = len({folds[i].fold for i in cell}) == 1
        is_lacking = not all(target.suffices(np.array(folds[i].truth)) for i in cell)
        has_pooled_metric = any(METRICS[name].pooled for i in cell for name in folds[i].metrics)
        if is_single or not (is_lacking or has_pooled_metric):
            continue
        for repeat in {folds[i].repeat for i in cell}:
            members = [i for i in cell if folds[i].repeat == repeat]
            metrics = target.metrics(Predictions.pooled([folds[i].predictions for i in members]))
            for i in members:
                own = {} if is_lacking else folds[i].metrics
                kept = {name: value for name, value in own.items() if not METRICS[name].pooled}
                result[i] = replace(folds[i], metrics=metrics | kept, pooled=is_lacking)
    return result
