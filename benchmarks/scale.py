"""Work at the paper's largest size and beyond, on generated bags."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bagspace import Bags, bag_distances, learners, read_bags
from bagspace.distances import DistanceStore, summarize_bags
from benchmarks.data import images, write_slides
from benchmarks.harness import Finding, Timed, Trial, cpu_seconds, relative_difference

_TABLE_5 = ("MInD", "Minimax", "MILES", "MiSVM", "MILBoost", "EMDD")
_SLIDE_PROTOTYPES = 2
_SUMMARY_SIZE = 128
_SUMMARIZED = 25
_BLOCKS = 4


def matrix(measure: str, thin: int, _folder: Path) -> Timed:
    bags, _ = images(1500 // thin)
    bag_distances(bags[:2], measure=measure)
    return lambda: Finding("{:,} × {:,} values".format(*bag_distances(bags, measure=measure).shape))


def blocks(thin: int, folder: Path) -> Timed:
    bags, _ = images(1500 // thin)
    expected, store = bag_distances(bags, symmetrize=None), DistanceStore(folder)

    def run() -> Finding:
        for index in range(_BLOCKS):
            store.build(bags, "meanmin", block=(index, _BLOCKS))
        if not np.array_equal(np.load(store.build(bags, "meanmin")), expected):
            raise ValueError("the merged blocks differ from the whole matrix")
        return Finding("the same values, bit for bit")

    return run


def fold(method: str, thin: int, _folder: Path) -> Timed:
    bags, y = images(1500 // thin)
    model = getattr(learners, method)()
    model.fit(bags[:30], y[:30]).predict(bags[:2])
    return lambda: Finding(f"AUC {100 * _auc(model, bags, y):.1f}")


def tenfold(thin: int, _folder: Path) -> Timed:
    bags, y = images(15_000 // thin)
    model = learners.MInD(prototypes=200)
    model.fit(bags[:30], y[:30])

    def seconds(count: int) -> float:
        return cpu_seconds(lambda: model.fit(bags[:count], y[:count]).predict(bags[:count]))

    def run() -> Finding:
        counts = [len(bags) // 4, len(bags) // 2, len(bags)]
        times = list(map(seconds, counts))
        power = np.polyfit(np.log(counts), np.log(times), 1)[0]
        steps = ", ".join(f"{n:,} bags {t:.1f} s" for n, t in zip(counts, times, strict=True))
        return Finding(f"{steps}: time ∝ bags^{power:.2f}", power <= 1.15)

    return run


def slides(n_prototypes: int | None, _thin: int, folder: Path) -> Timed:
    bag_distances([[[0.0]]], dtype="float32")

    def run() -> Finding:
        bags, _ = read_bags(folder)
        others = bags if n_prototypes is None else bags[:n_prototypes]
        found = bag_distances(bags, others, dtype="float32")
        error = relative_difference(found[-1, 0], bag_distances(bags[-1:], bags[:1]).item())
        return Finding(
            f"{found.shape[0]} × {found.shape[1]} values; one in float64 differs by {error:.0e}"
        )

    return run


def approximation(method: str, _thin: int, folder: Path) -> Timed:
    from scipy.stats import spearmanr

    bags = read_bags(folder)[0][:_SUMMARIZED]
    few = min(len(bags), 10)
    pairs = np.triu_indices(few, 1)
    exact = bag_distances(bags[:few], dtype="float32")[pairs]

    def run() -> Finding:
        summaries = summarize_bags(bags, _SUMMARY_SIZE, method=method)
        found = bag_distances(summaries, dtype="float32")[pairs]
        errors = 100 * (found / exact - 1)
        return Finding(
            f"error on {len(exact)} pairs: median {np.median(errors):+.0f} %, from "
            f"{errors.min():+.0f} to {errors.max():+.0f} %; "
            f"rank correlation {spearmanr(found, exact).statistic:.2f}"
        )

    return run


def _auc(model: Any, bags: Bags, y: Any) -> float:
    from sklearn.metrics import roc_auc_score

    is_test = np.arange(len(bags)) // 25 % 10 == 0
    model.fit(bags[~is_test], y[~is_test])
    return roc_auc_score(y[is_test], model.decision_function(bags[is_test]))


_WITHIN_2_GB: dict[str, Any] = {"gigabytes": 2, "target": "within 2 GB"}
CASES = [
    Trial(
        name="images-meanmin",
        work="meanmin, 1,500 bags, 47,414 × 30",
        trial=partial(matrix, "meanmin"),
        gigabytes=1,
        target="within 1 GB",
    ),
    Trial(name="images-emd", work="emd, the same bags", trial=partial(matrix, "emd")),
    Trial(
        name="images-blocks",
        work=f"meanmin in {_BLOCKS} row blocks, merged",
        trial=blocks,
        target="equal",
    ),
    *(
        Trial(
            name=f"fold-{name.lower()}", work=f"{name}, one fold of ten", trial=partial(fold, name)
        )
        for name in _TABLE_5
    ),
    Trial(
        name="tenfold",
        work="MInD, 200 prototypes, fit and predict on up to 15,000 bags, 474,140 × 30",
        trial=tenfold,
        gigabytes=2,
        target="within 2 GB, linear",
    ),
    Trial(
        name="slides-exact",
        work=f"100 slides of 3,000 × 512: read, meanmin in float32 to {_SLIDE_PROTOTYPES} of them",
        trial=partial(slides, _SLIDE_PROTOTYPES),
        write_input=write_slides,
        **_WITHIN_2_GB,
    ),
    Trial(
        name="slides-all",
        work="100 slides of 3,000 × 512: read, meanmin in float32 among all",
        trial=partial(slides, None),
        write_input=write_slides,
        on_request=True,
        **_WITHIN_2_GB,
    ),
    *(
        Trial(
            name=f"slides-{method}",
            work=f"Approximate meanmin, {_SUMMARIZED} slides: {method}, {_SUMMARY_SIZE} per bag",
            trial=partial(approximation, method),
            write_input=write_slides,
            **_WITHIN_2_GB,
        )
        for method in ("sample", "kmeans")
    ),
]
