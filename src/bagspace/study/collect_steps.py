"""The steps that gather jobs' outcomes into `scores.csv` and `predictions/`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bagspace._csv import write_csv
from bagspace._files import PathLike, write_text
from bagspace.evaluation.score_format import COLUMNS, LABELS, METRICS, POOLED
from bagspace.study.fit_steps import read_outcomes

_PREDICTION_KEYS = ("measure", "classifier", "setting", "value", "repeat", "fold")

Fold = dict[str, Any]


def collect_scores(jobs: Sequence[PathLike], scores: PathLike, predictions: PathLike) -> None:
    """Write one experiment's row per fold, and a file of predictions per dataset and method."""
    folds: dict[tuple[str, str], list[Fold]] = defaultdict(list)
    for path in jobs:
        record = read_outcomes(path)
        for fold in record.pop("folds"):
            folds[record["dataset"], fold["method"]].append(record | fold)

    Path(predictions).mkdir(parents=True, exist_ok=True)
    for (dataset, method), own in folds.items():
        _pool(own)
        if scored := [fold for fold in own if "scores" in fold]:
            classes = scored[0]["classes"]
            names = ["score"] if len(classes) == 2 else [f"score_{name}" for name in classes]
            header = (*_PREDICTION_KEYS, "bag", "label", "predicted", *names)
            write_csv(Path(predictions, dataset, f"{method}.csv"), header, _predictions(scored))
    write_csv(scores, COLUMNS, (_row(fold) for own in folds.values() for fold in own))


def merge_scores(parts: Sequence[PathLike], output: PathLike) -> None:
    """Join the experiments' files."""
    bodies = [Path(part).read_text(encoding="utf-8").partition("\n")[2] for part in parts]
    write_text(output, "".join([",".join(COLUMNS) + "\n", *bodies]))


def _row(fold: Fold) -> list[Any]:
    times = {name: round(value, 6) for name, value in fold.items() if name.endswith("_seconds")}
    return [times.get(name, fold.get(name)) for name in COLUMNS]


def _predictions(folds: list[Fold]) -> Iterator[list[Any]]:
    for fold in folds:
        keys, classes = [fold[name] for name in _PREDICTION_KEYS], fold["classes"]
        for index, (bag, score) in enumerate(zip(fold["bags"], fold["scores"], strict=True)):
            predicted = classes[fold["predicted"][index]] if fold["predicted"] else None
            scores = score if isinstance(score, list) else [score]
            yield [*keys, bag, classes[fold["truth"][index]], predicted, *scores]


def _pool(folds: list[Fold]) -> None:
    """Where a fold lacks a class, score each repeat of its cell on all its predictions at once."""
    cells: dict[tuple[Any, ...], list[Fold]] = defaultdict(list)
    for fold in folds:
        if fold["status"] == "ok" and "truth" in fold:
            cells[tuple(fold[name] for name in LABELS)].append(fold)
    for cell in cells.values():
        # A fixed test set or a learning curve has one fold to a repeat, and nothing to pool.
        if all("auc" in fold for fold in cell) or len({fold["fold"] for fold in cell}) == 1:
            continue
        from bagspace.evaluation.scoring import metrics  # It brings in scikit-learn.

        for repeat in {fold["repeat"] for fold in cell}:
            members = [fold for fold in cell if fold["repeat"] == repeat]
            truth, scores = (np.concatenate([f[k] for f in members]) for k in ("truth", "scores"))
            codes = [fold["predicted"] for fold in members]
            predicted = None if None in codes else np.concatenate(codes)
            values = metrics(truth, scores, predicted, has_positive=cell[0]["has_positive"])
            for fold in members:
                message = "; ".join(filter(None, [fold["message"], POOLED]))
                fold |= dict.fromkeys(METRICS) | values | {"message": message}
