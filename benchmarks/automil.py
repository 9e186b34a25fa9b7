"""AutoMIL's time on slides, and whether its instance scores find rare cells."""

import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bagspace import Bags, learners, load_dataset
from benchmarks.harness import Finding, Timed, Trial

_KINDS, _MARKERS, _SHIFTED = 6, 15, 3


def fold_of_slides(thin: int, _folder: Path) -> Timed:
    bags, y = (part[::thin] for part in load_dataset("tcga_brca"))
    is_test = np.arange(len(y)) % 10 == 0
    learners.AutoMIL().fit(bags[:40], np.arange(40) % 2).decision_function(bags[:2])

    def run() -> Finding:
        seconds = []
        for _ in range(5):
            start = time.process_time()
            learners.AutoMIL().fit(bags[~is_test], y[~is_test]).decision_function(bags[is_test])
            seconds.append(time.process_time() - start)
        low, middle, high = np.percentile(seconds, [0, 50, 100])
        return Finding(f"{middle:.1f} s a fold, from {low:.1f} to {high:.1f}", middle <= 4)

    return run


def cells(n_bags: int, size: int, seed: int) -> tuple[Bags, Any]:
    """Patients who mix six kinds of cell in their own shares, with a batch effect.

    Every second one starts with 1 % of the first kind, raised by four standard deviations in three
    markers. Those are true in the array that is returned too, of a row per patient.
    """
    rng = np.random.default_rng(seed)
    centres = 2 * rng.normal(size=(_KINDS, _MARKERS))
    kinds = [rng.choice(_KINDS, size, p=rng.dirichlet([3] * _KINDS)) for _ in range(n_bags)]
    is_planted = np.outer(np.arange(n_bags) % 2, np.arange(size) < max(size // 100, 1)) > 0
    values = centres[np.where(is_planted, 0, kinds)] + rng.normal(size=(n_bags, size, _MARKERS))
    values[is_planted, :_SHIFTED] += 4
    return Bags(values + 0.3 * rng.normal(size=(n_bags, 1, _MARKERS))), is_planted


def rare_cells(size: int, thin: int, _folder: Path) -> Timed:
    from sklearn.metrics import roc_auc_score

    def run() -> Finding:
        aucs = []
        for seed in range(5):
            bags, is_planted = cells(60, size // thin, seed)
            model = learners.AutoMIL().fit(bags[:40], is_planted[:40].any(axis=1))
            scores = np.ravel(model.instance_scores(bags[40:]))
            aucs.append(roc_auc_score(is_planted[40:].ravel(), scores))
        text = (
            f"AUC of cells {100 * np.mean(aucs):.1f}; the worst of five draws {100 * min(aucs):.1f}"
        )
        return Finding(text, min(aucs) >= 0.9)

    return run


CASES = [
    Trial(
        name="auto-fold",
        work="AutoMIL on one of ten folds of TCGA breast, five times",
        trial=fold_of_slides,
        target="4 s",
    ),
    *(
        Trial(
            name=f"auto-cells-{size}",
            work=f"AutoMIL on 40 patients of {size:,} cells, 1 % of them planted",
            trial=partial(rare_cells, size),
            target="AUC 90",
        )
        for size in (500, 5000)
    ),
]
