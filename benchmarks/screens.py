"""Exact distances between slides, where a product in int8 or float32 screens the pairs."""

import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from itertools import islice, product
from pathlib import Path
from timeit import repeat
from typing import Any
from unittest.mock import patch

import numpy as np

from bagspace import Bags, bag_distances, load_dataset
from bagspace.distances import _integer_product, _minima
from bagspace.distances.landmark_search import LandmarkSearch
from bagspace.utils.devices import check_device
from benchmarks.data import each_planted, each_slide
from benchmarks.harness import Case, Finding, Race, Timed, Trial, cpu_seconds
from benchmarks.peers import blas_kernels, blas_product

_SIZE = 3000
# The width of the real slides, which are TCGA's as HIPT embeds them.
_REAL = 192
_TITLES = {"torch": "PyTorch", "faiss": "FAISS", "numkong": "NumKong"}
# The features and the instances per bag on which the rule for int8 is tried.
_SHAPES = tuple(product((48, 192, 512, 1024), (25, 100, 3000)))


@dataclass(frozen=True, kw_only=True)
class Optional(Case):
    """A row that needs what is no dependency, so that its absence is no failure."""

    needs: tuple[str, ...] = ("torch",)
    device: str = "cpu"

    def _measure(self, thin: int) -> tuple[tuple[str, ...], bool]:
        if (reason := self._obstacle()) is None:
            return super()._measure(thin)
        return (*[""] * (len(self.header) - 2), f"**skipped**: {reason}"), True

    def _obstacle(self) -> str | None:
        if absent := [_TITLES[name] for name in self.needs if not find_spec(name)]:
            return f"{absent[0]} is absent; run `make extras`"
        try:
            check_device(self.device)
        except ValueError:
            return "there is no GPU"
        return None


@dataclass(frozen=True, kw_only=True)
class OptionalRace(Optional, Race):
    pass


@dataclass(frozen=True, kw_only=True)
class OptionalTrial(Optional, Trial):
    pass


def ours(width: int, thin: int, *, int8: bool = True, **options: Any) -> Callable[[], Any]:
    """With PyTorch imported beforehand, as it is for a larger job, or else kept out."""
    rows, columns = map(Bags, _slides(width, thin))
    _choose_screen(int8)
    work = partial(bag_distances, rows, columns, **{"dtype": "float32"} | options)
    work()
    return work


def slides_product(width: int, thin: int) -> Callable[[], None]:
    return blas_product(*map(np.vstack, _slides(width, thin)))


def faiss_slides(width: int, thin: int) -> Callable[[], Any]:
    """A search gives one direction, so each pair of bags takes two."""
    # Its wheel has an old OpenBLAS, which takes newer processors for a Pentium 4.
    os.environ["OPENBLAS_CORETYPE"] = blas_kernels()
    import faiss

    return _both_ways(lambda a, b: faiss.knn(a, b, 1)[0].mean(), *_slides(width, thin))


def numkong_slides(width: int, thin: int) -> Callable[[], Any]:
    """It sums least angular distances, from a search in int8. Each slide is packed once."""
    import numkong

    sides = _slides(width, thin)

    def maxsim() -> Any:
        packed = ([numkong.maxsim_pack(slide) for slide in side] for side in sides)
        return _both_ways(numkong.maxsim_packed, *packed)()

    return maxsim


def cdist_slides(width: int, thin: int, device: str = "cuda") -> Callable[[], Any]:
    """From the processor's memory, as ours. Each slide is sent to the device once."""
    import torch

    torch.set_float32_matmul_precision("highest")  # Not TF32.
    sides = _slides(width, thin)

    def meanmin() -> Any:
        rows, columns = ([torch.from_numpy(slide).to(device) for slide in side] for side in sides)
        tables = (torch.cdist(a, b) for a, b in product(rows, columns))
        means = [sum(table.amin(axis).square().mean() for axis in (0, 1)) / 2 for table in tables]
        return torch.stack(means).reshape(len(rows), len(columns)).numpy(force=True)

    meanmin()
    return meanmin


def our_landmarks(thin: int, *, int8: bool) -> Callable[[], Any]:
    slide, points = _slide_and_landmarks(thin)
    _choose_screen(int8)
    search = LandmarkSearch(points, range(0, len(points), 256), n_instances=100 * len(slide))
    search(slide)
    return lambda: search(slide).distances


def landmarks_product(thin: int) -> Callable[[], None]:
    return blas_product(*(side.astype(np.float32) for side in _slide_and_landmarks(thin)))


def rule(thin: int, _folder: Path) -> Timed:
    """Time both screens on bags of several shapes, and see what the rule's choices lose."""

    def seconds(sides: list[Bags], multiply: Any) -> float:
        with patch.object(_minima, "integer_product", lambda *_: multiply):
            work = partial(bag_distances, *sides, dtype="float32")
            return min(repeat(work, timer=time.process_time, number=1, repeat=3))

    def judge() -> Finding:
        importing, losses, chosen = cpu_seconds(import_module, "torch"), [], 0
        if (multiply := _integer_product._on_processor()) is None:
            return Finding("This processor has no fast int8 product, so float32 screens")
        for width, size in _SHAPES[::thin]:
            slides = [slide for slide, _ in each_planted(2, _SIZE, width)]
            sides = [Bags(np.split(slide, _SIZE // size)) for slide in slides]
            times = seconds(sides, None), seconds(sides, multiply)
            is_chosen = _integer_product.seconds_saved(_SIZE**2, width, 2 / size) > 0
            losses.append(times[is_chosen] / min(times) - 1)
            chosen += is_chosen
        text = f"int8 for {chosen} of {len(losses)}; a choice loses at most {max(losses):.0%}"
        is_met = max(losses) < 0.2 and importing < _integer_product._IMPORT
        return Finding(f"{text}; importing PyTorch takes {importing:.1f} s", is_met)

    return judge


def _choose_screen(int8: bool) -> None:
    sys.modules["torch"] = import_module("torch") if int8 else None


def _slides(width: int, thin: int) -> tuple[list[Any], list[Any]]:
    """Two sets that share no slide, so that every pair of instances is needed once."""
    if width == _REAL:
        # Its slides have some forty regions each, so those of many are joined.
        regions = load_dataset("tcga_brca")[0].instances[: 6 * _SIZE]
        slides = np.split(regions.astype(np.float32), 6)
    else:
        slides = islice(each_slide(width), 6)
    slides = [slide[::thin].copy() for slide in slides]
    return slides[:3], slides[3:]


def _slide_and_landmarks(thin: int) -> tuple[Any, Any]:
    slide, other = (bag.astype(np.float16) for bag, _ in each_planted(2, 8000, 1024))
    return slide[::thin].copy(), other[:1280]


def _both_ways(directed: Callable[[Any, Any], float], rows: Any, columns: Any) -> Callable[[], Any]:
    return lambda: np.array([[directed(a, b) + directed(b, a) for b in columns] for a in rows]) / 2


def _race(name: str, width: int, remark: str = "", **details: Any) -> Race:
    kind = "HIPT's embeddings, 3 bags" if width == _REAL else "3 slides"
    details = {"ours": partial(ours, width), "tolerance": None} | details
    if "peer" not in details:
        details |= {"peer": partial(slides_product, width), "peer_name": "float32 BLAS product"}
    work = f"meanmin, {kind} against 3, of {_SIZE:,} × {width:,}{remark}"
    return OptionalRace(name=f"meanmin-{name}", work=work, **details)


_WITHOUT = partial(ours, 512, int8=False)
CASES = [
    *(_race(f"slides-{width}", width, speedup=2) for width in (512, 1024)),
    _race("slides-real", _REAL, speedup=1),
    _race("slides-float64", 1024, ", in float64", ours=partial(ours, 1024, dtype="f8"), speedup=1),
    _race("slides-plain", 512, ", without PyTorch", ours=_WITHOUT, needs=(), speedup=1 / 1.25),
    *(
        _race(
            f"slides-bits-{width}",
            width,
            peer=partial(ours, width, int8=False),
            peer_name="ours without PyTorch",
            speedup=2,
            tolerance=0,
        )
        for width in (512, 1024)
    ),
    _race(
        "faiss",
        512,
        ", without PyTorch",
        ours=_WITHOUT,
        peer=partial(faiss_slides, 512),
        peer_name="FAISS's exact search",
        needs=("faiss",),
        speedup=1,
        # Its distances come from a product in float32.
        tolerance=1e-4,
    ),
    *(
        _race(
            f"numkong-{width}",
            width,
            peer=partial(numkong_slides, width),
            peer_name="NumKong's approximate `maxsim`",
            needs=("torch", "numkong"),
            speedup=1,
        )
        for width in (512, 1024)
    ),
    _race(
        "cuda",
        1024,
        ", on a GPU",
        ours=partial(ours, 1024, device="cuda", n_jobs=-1),
        peer=partial(cdist_slides, 1024),
        peer_name="`torch.cdist`",
        device="cuda",
        speedup=1,
        tolerance=1e-4,
        wall_clock=True,
    ),
    *(
        OptionalRace(
            name=f"landmarks-{name}",
            work=f"1,280 landmarks, a slide of 8,000 × 1,024 in float16{remark}",
            ours=partial(our_landmarks, int8=bool(needs)),
            peer=landmarks_product,
            peer_name="float32 BLAS product",
            needs=needs,
            speedup=speedup,
            tolerance=None,
        )
        for name, remark, needs, speedup in (
            ("int8", "", ("torch",), 2),
            ("plain", ", without PyTorch", (), 1 / 1.25),
        )
    ),
    OptionalTrial(
        name="screen-rule",
        work="The choice of screen: 48 to 1,024 features, bags of 25 to 3,000",
        trial=rule,
        target="loses under 20 %; import under 1.5 s",
    ),
]
