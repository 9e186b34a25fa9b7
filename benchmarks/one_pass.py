"""The default `compare` on whole cohorts, beside the earlier release and torchmil's ABMIL.

The cohorts take 20 GB, and are kept in build/cohorts or in the folder `BAGSPACE_BENCH_COHORTS`.
Each is read once before it is timed, so that every side finds it in the system's cache.
"""

import os
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from bagspace.utils.text import read_csv
from benchmarks.commands import (
    RELEASE,
    Usage,
    bagspace,
    compared_aucs,
    disk_bytes,
    in_words,
    release,
)
from benchmarks.data import APART, each_planted, write_h5_slides
from benchmarks.harness import Case, process, verdict

SLIDES, MANY_SLIDES, TILES, FEATURES, FOLDS = 200, 1000, 8000, 1024, 5
_WARM_UP = ("--folds", 2, "--methods", "mind,auto,proportions,mean_pool")
_EPOCHS, _TIMED_EPOCHS, _WARM_UP_THINNING = 20, 2, 6
# Every Python that starts with this finds no PyTorch, as if it were not installed.
_WITHOUT_TORCH = """
from importlib.machinery import PathFinder

find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *a, **k: None if name == "torch" else find(name, *a, **k)
"""


def cohort(tumour: str, count: int, thin: int) -> Path:
    """The folder of so many `.h5` slides in float16, written if it is not there yet."""
    root = Path(
        os.environ.get("BAGSPACE_BENCH_COHORTS", Path(__file__).parents[1] / "build/cohorts")
    )
    count, size = max(count // thin, 4 * FOLDS), max(TILES // thin, 100)
    if not (folder := root.absolute() / f"{tumour}-{count}-of-{size}").exists():
        shutil.rmtree(unfinished := folder.with_suffix(".partial"), ignore_errors=True)
        write_h5_slides(unfinished, each_planted(count, size, FEATURES, APART[tumour]), np.float16)
        unfinished.rename(folder)
    return folder


class Run(NamedTuple):
    """One comparison: its seconds, its largest process, its disk over the slides', its AUCs."""

    seconds: float
    peak: int
    disk: float
    aucs: dict[str, float]


@cache
def compared(code: str, tumour: str, count: int, thin: int) -> Run:
    """Run the default `compare` once. The `code` is "ours", "without deep" or "release"."""
    checkout = release() if code == "release" else None
    slides = cohort(tumour, count, thin)
    with TemporaryDirectory() as name, patch.dict(os.environ):
        folder = Path(name)
        if code == "without deep":
            (folder / "sitecustomize.py").write_text(_WITHOUT_TORCH)
            os.environ["PYTHONPATH"] = name

        def compare(data: Path, out: str, *options: object) -> Usage:
            arguments = "compare", data, "--out", out, *options
            return bagspace(folder, *arguments, cache=folder / out / "cache", checkout=checkout)

        # The smallest cohort that takes the same way compiles what the timed run needs.
        compare(cohort("distinct", SLIDES, _WARM_UP_THINNING), "warm", *_WARM_UP)
        for file in slides.iterdir():
            file.read_bytes()
        usage = compare(slides, "out", "--folds", FOLDS)
        aucs = compared_aucs(folder / "out")
        return Run(usage.seconds, usage.peak, disk_bytes(folder / "out") / disk_bytes(slides), aucs)


def _abmil_epoch(slides: Path) -> float:
    """The seconds of torchmil's fastest epoch over one fold's training slides, on two threads."""
    import h5py
    import torch

    try:
        from torchmil.models import ABMIL
    except ImportError:
        raise ValueError("it needs the package torchmil") from None
    torch.set_num_threads(2)
    files = [(slides / f"{name}.h5", float(y)) for name, y in read_csv(slides / "labels.csv")[1]]
    model, seconds = ABMIL((FEATURES,)), []
    optimiser = torch.optim.Adam(model.parameters(), lr=1e-4)
    for _ in range(_TIMED_EPOCHS):
        start = time.perf_counter()
        for path, label in files[len(files) // FOLDS :]:
            with h5py.File(path) as file:
                tiles = torch.from_numpy(file["features"][:]).float()
            optimiser.zero_grad()
            model.criterion(model(tiles[None], None), torch.tensor([label])).backward()
            optimiser.step()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


# Our side, the other side, the result, and whether that meets the target.
Found = tuple[str, str, str, bool]


def against_release(code: str, tumour: str, speedup: float, thin: int) -> Found:
    ours, theirs = (compared(side, tumour, SLIDES, thin) for side in (code, "release"))
    ratio, gain = theirs.seconds / ours.seconds, max(ours.aucs.values()) - max(theirs.aucs.values())
    sides = (f"{run.seconds:.1f} s; {in_words(run.aucs)}" for run in (ours, theirs))
    result = f"{ratio:.1f} × faster; best AUC {gain:+.1f}"
    return next(sides), f"{RELEASE}: {next(sides)}", result, ratio >= speedup and gain > -0.05


def against_abmil(thin: int) -> Found:
    ours = compared("ours", "distinct", SLIDES, thin)
    with process() as pool:
        epoch = pool.submit(_abmil_epoch, cohort("distinct", SLIDES, thin)).result()
    total = FOLDS * _EPOCHS * epoch
    theirs = f"{total:.0f} s: {FOLDS * _EPOCHS} times a timed epoch of {epoch:.2f} s"
    ratio = total / ours.seconds
    return f"{ours.seconds:.1f} s", theirs, f"{ratio:.1f} × faster", ratio >= 15


def room(thin: int) -> Found:
    runs = [compared(code, "distinct", SLIDES, thin) for code in ("ours", "release")]
    ours, theirs = (f"{100 * run.disk:.1f} % of the files; {run.peak / 1e6:.0f} MB" for run in runs)
    return ours, f"{RELEASE}: {theirs}", "", runs[0].disk <= 0.05 and runs[0].peak <= 2e9


def growth(thin: int) -> Found:
    runs = [compared("ours", "distinct", count, thin) for count in (MANY_SLIDES, SLIDES)]
    many, few = (f"{run.seconds:.1f} s; {run.peak / 1e6:.0f} MB" for run in runs)
    ratio, memory = runs[0].seconds / runs[1].seconds, runs[0].peak / runs[1].peak
    result = f"{ratio:.1f} × the time; {memory:.1f} × the memory"
    return many, f"{SLIDES} slides: {few}", result, ratio <= 5.5 and memory <= 1.1


@dataclass(frozen=True, kw_only=True)
class SideBySide(Case):
    """Two whole runs. Rows that need the same run share it."""

    find: Callable[[int], Found]
    target: str

    table = "side_by_side"
    header = ("Work, on two cores", "Ours", "Beside it", "Result", "Target")

    def _measure(self, thin: int) -> tuple[tuple[str, ...], bool]:
        *cells, is_met = self.find(thin)
        return (*cells, verdict(self.target, is_met, thin)), True


CASES = [
    SideBySide(
        name="pass-compare",
        work=f"`compare --folds {FOLDS}`, {SLIDES} slides of {TILES:,} × {FEATURES:,} in float16",
        find=partial(against_release, "ours", "distinct", 8),
        target="8 × faster, AUC no lower",
    ),
    SideBySide(
        name="pass-without-deep",
        work="The same without the `deep` extra",
        find=partial(against_release, "without deep", "distinct", 5),
        target="5 × faster, AUC no lower",
    ),
    SideBySide(
        name="pass-abmil",
        work=f"The same against torchmil's ABMIL, at {_EPOCHS} epochs a fold",
        find=against_abmil,
        target="15 × faster",
    ),
    SideBySide(
        name="pass-room",
        work="Disk taken by its results and cache; peak memory",
        find=room,
        target="5 %, 2 GB",
    ),
    SideBySide(
        name="pass-growth",
        work=f"{MANY_SLIDES:,} such slides",
        find=growth,
        target="5.5 × the time, in the same memory",
    ),
    SideBySide(
        name="faint-pass",
        work=f"{SLIDES} such slides with a faint tumour",
        find=partial(against_release, "ours", "faint", 8),
        target="8 × faster, AUC no lower",
    ),
]
