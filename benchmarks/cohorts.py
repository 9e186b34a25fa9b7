"""Whole cohorts: landmarks against exact distances, and the commands with their defaults."""

import re
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bagspace import MInD
from bagspace.bags.scaling import standardize
from bagspace.distances import DistanceStore
from bagspace.utils.text import read_csv, write_csv
from benchmarks.commands import Usage, bagspace, compared_aucs, disk_bytes, in_words
from benchmarks.data import APART, TUMOUR, each_planted, planted, write_h5_slides
from benchmarks.harness import Finding, Timed, Trial, cpu_seconds

_UNITS = {"second": 1, "minute": 60, "hour": 3600, "MB": 1e6, "GB": 1e9}


def landmarks(counts: tuple[int, ...], apart: float, thin: int, folder: Path) -> Timed:
    """The time is that of a fit to all the slides. The first of `counts` is judged."""
    from sklearn.metrics import roc_auc_score
    from sklearn.model_selection import StratifiedKFold

    bags, y = planted(80, 2000 // thin, 256, apart)
    scaled, folds = standardize(bags), list(StratifiedKFold(5).split(y, y))
    MInD().fit(bags[:2], y[:2])

    def trial(model: Any, data: Any) -> tuple[float, float, float]:
        seconds, aucs, tiles = cpu_seconds(model.fit, data, y), [], []
        for train, test in folds:
            model.fit(data[train], y[train])
            aucs.append(roc_auc_score(y[test], model.decision_function(data[test])))
            for scores in model.instance_scores(data[test[y[test] == 1]]) if data is bags else ():
                is_tumour = np.arange(len(scores)) < max(1, round(TUMOUR * len(scores)))
                tiles.append(roc_auc_score(is_tumour, scores))
        return seconds, 100 * float(np.mean(aucs)), float(np.mean(tiles or [np.nan]))

    def run() -> Finding:
        exact, auc, _ = trial(MInD(scale=None, source=DistanceStore(folder)), scaled)
        found = [trial(MInD(landmarks=count), bags) for count in counts]
        each = (
            f"{count:,} landmarks: {exact / seconds:.0f} × faster, AUC {own:.1f}, "
            f"AUC of tiles {100 * tiles:.1f}."
            for count, (seconds, own, tiles) in zip(counts, found, strict=True)
        )
        seconds, own, tiles = found[0]
        is_met = exact >= 40 * seconds and own >= auc - 2 and tiles >= 0.95
        return Finding(f"Exact: {exact:.0f} s, AUC {auc:.1f}. {' '.join(each)}", is_met)

    return run


def write_cohorts(thin: int, folder: Path) -> None:
    """300 files of 5,000 × 512 in `all`, and the first tenth again in `few`."""
    count, size = (300, 5000) if thin == 1 else (100, 5000 // thin)
    for name, slides in (("all", count), ("few", count // 10)):
        write_h5_slides(folder / name, each_planted(slides, size, 512), np.float32)


def compare_slides(_thin: int, folder: Path) -> Timed:
    def run() -> Finding:
        few = bagspace(folder, "compare", "few", "--folds", 5, "--out", "a", cache=folder / "a")
        every, found = _compared(folder, "all", "--folds", 5)
        ratio = every.seconds / few.seconds
        text = f"{ratio:.1f} × the time for a tenth of the slides; {found}"
        return Finding(text, every.seconds <= 600 and ratio <= 12, every[:2])

    return run


def fit_slides(_thin: int, folder: Path) -> Timed:
    def run() -> Finding:
        fit = bagspace(folder, "fit", "all", "--out", "model.skops")
        predict = bagspace(folder, "predict", "model.skops", "few", "--out", "predicted.csv")
        size = (folder / "model.skops").stat().st_size / 1e6
        each = predict.seconds / len(read_csv(folder / "predicted.csv")[1])
        text = f"a model file of {size:.1f} MB; `predict` takes {each:.2f} s a slide"
        return Finding(text, fit.seconds <= 180 and size <= 25 and each <= 0.5, fit[:2])

    return run


def write_small_bags(thin: int, folder: Path) -> None:
    bags = enumerate(each_planted(20_000 // thin, 5, 10))
    rows = ([f"b{index}", label, *row] for index, (bag, label) in bags for row in bag.tolist())
    write_csv(folder / "bags.csv", ["bag", "label", *(f"f{k}" for k in range(10))], rows)


def compare_small_bags(_thin: int, folder: Path) -> Timed:
    def run() -> Finding:
        usage, found = _compared(folder, "bags.csv")
        is_met = usage.seconds <= 900 and disk_bytes(folder / "out") <= 2e9
        return Finding(found, is_met, usage[:2])

    return run


def quick_study(_thin: int, folder: Path) -> Timed:
    """Compiled code is at hand, and the datasets come from `BAGSPACE_MIRROR` or the internet."""

    def run() -> Finding:
        usage = bagspace(folder, "study", "--config", "quick")
        folds = len(read_csv(next(folder.glob("results/*/scores.csv")))[1])
        return Finding(f"{folds:,} folds", usage.seconds <= 180, usage[:2])

    return run


def _compared(folder: Path, *arguments: object) -> tuple[Usage, str]:
    """Run `compare`, and say what it found and how far its estimates were out."""
    usage = bagspace(folder, "compare", *arguments, "--out", "out", cache=folder / "out/cache")
    aucs, disk = in_words(compared_aucs(folder / "out")), disk_bytes(folder / "out")
    said = re.search("Estimated time: (.*)", usage.output)
    amounts = re.findall(rf"([\d.]+|a) ({'|'.join(_UNITS)})", said[1] if said else "")
    pairs = zip(amounts, (usage.seconds, usage.peak, disk), strict=True)
    ratios = (float(n.replace("a", "1")) * _UNITS[unit] / real for (n, unit), real in pairs)
    estimates = "estimated {:.1f} × the time, {:.1f} × the memory, {:.1f} × the disk"
    return usage, f"{aucs}; {disk / 1e9:.2f} GB of disk; {estimates.format(*ratios)}"


CASES = [
    *(
        Trial(
            name=f"cohort-{name}",
            work=f"MInD on 80 slides of 2,000 × 256 with 1 % of {name} tumour",
            trial=partial(landmarks, (1024, 512), apart),
            target="40 × faster, AUC within 2, tiles 95",
        )
        for name, apart in APART.items()
    ),
    Trial(
        name="cohort-compare",
        work="`compare --folds 5`, 300 `.h5` slides of 5,000 × 512",
        trial=compare_slides,
        write_input=write_cohorts,
        gigabytes=2,
        target="10 min, 2 GB, 12 ×",
    ),
    Trial(
        name="cohort-fit",
        work="`fit`, the same 300 slides",
        trial=fit_slides,
        write_input=write_cohorts,
        target="3 min, 25 MB, 0.5 s",
    ),
    Trial(
        name="cohort-many",
        work="`compare`, 20,000 bags of 5 × 10",
        trial=compare_small_bags,
        write_input=write_small_bags,
        gigabytes=2,
        target="15 min, 2 GB, 2 GB of disk",
    ),
    Trial(name="quick-study", work="The quick study", trial=quick_study, target="3 min"),
]
