"""One computation between two sets of bags, cut into tiles and spread over threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import cache
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bagspace.bags import Bags, as_bags
from bagspace.bags.rows import bag_blocks
from bagspace.utils.machine import require_memory

Matrix = NDArray[Any]
Metric = str | Callable[[Any, Any], float]
Progress = Callable[[int, int], object]

# Instances along one side of a tile.
TILE = 512


class BagSpan(NamedTuple):
    """A span of consecutive bags: their indices, their instances' rows, and their offsets."""

    bags: slice
    rows: slice
    offsets: NDArray[np.int64]  # Counted from the first of these rows.

    @property
    def sizes(self) -> NDArray[np.int64]:
        return self.offsets[1:] - self.offsets[:-1]


@dataclass(frozen=True)
class Work:
    """What is to be compared, and how. Rows of a result are `bags` and columns are `others`."""

    bags: Bags
    others: Bags
    metric: Metric = "sqeuclidean"
    dtype: str = "float64"
    n_jobs: int = 1
    progress: Progress | None = None
    device: str = "cpu"

    @classmethod
    def checked(
        cls,
        bags: Any,
        others: Any,
        metric: Metric = "sqeuclidean",
        dtype: Any = "float64",
        n_jobs: int | None = None,
        progress: Progress | None = None,
        device: str = "cpu",
    ) -> "Work":
        """Validate a caller's arguments, and return the work that they describe."""
        rows = as_bags(bags, objects=True)
        columns = rows if others is None or others is bags else as_bags(others, objects=True)
        if rows.n_features != columns.n_features:
            raise ValueError(
                f"The two sets of bags must have the same features, but bag {rows.ids[0]!r} has "
                f"{rows.n_features} and bag {columns.ids[0]!r} of the others has "
                f"{columns.n_features}"
            )
        if not (isinstance(metric, str) or callable(metric)):
            raise ValueError(f"metric must be a name or a function, not {metric!r}")
        if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
            raise ValueError(f"n_jobs must be a number of threads, or -1 for all, not {n_jobs!r}")
        if n_jobs and n_jobs < 0:
            from joblib.parallel import ThreadingBackend  # Takes a tenth of a second.

            n_jobs = ThreadingBackend().effective_n_jobs(n_jobs)
        return cls(rows, columns, metric, _float_type(dtype), int(n_jobs or 1), progress, device)

    @property
    def is_square(self) -> bool:
        return self.others is self.bags

    @property
    def is_mirrored(self) -> bool:
        """Whether (x, y) need not be computed again as (y, x). A user's metric may differ there."""
        return self.is_square and isinstance(self.metric, str)

    def swapped(self) -> "Work":
        return replace(self, bags=self.others, others=self.bags)

    def allocate(self, n_rows: int | None = None) -> Matrix:
        """An uninitialised result with a column for each of `others`."""
        shape = (len(self.bags) if n_rows is None else n_rows, len(self.others))
        require_memory(
            shape[0] * shape[1] * np.dtype(self.dtype).itemsize,
            f"A {shape[0]:,} × {shape[1]:,} matrix of distances",
            "Compare with fewer bags, as a learner's `prototypes` does, or summarize the bags.",
        )
        return np.empty(shape, dtype=self.dtype)

    def each_tile(
        self,
        task: Callable[[BagSpan, BagSpan], object],
        *,
        size: int = TILE,
        half: bool | None = None,
    ) -> None:
        """Call `task` on each pair of spans; with `half`, on none below the diagonal."""
        half = self.is_mirrored if half is None else half
        rows, columns = spans(self.bags, size), spans(self.others, size)
        pairs = [(a, b) for i, a in enumerate(rows) for b in columns[i if half else 0 :]]
        pending, total = iter(pairs), len(pairs)
        finished: list[object] = []
        reported = 0

        def report() -> None:
            nonlocal reported
            while self.progress and reported < len(finished):
                reported += 1
                self.progress(reported, total)

        # Each thread, this one too, takes its next tile itself. A thread that only handed tiles
        # out would wake for each, and hold the others up at the interpreter lock.
        def drain(after_each: Callable[[], None] = lambda: None) -> None:
            try:
                for pair in pending:
                    finished.append(task(*pair))
                    after_each()
            finally:
                pairs.clear()  # After an error or an interrupt, the others stop too.

        n_helpers = min(self.n_jobs, total) - 1
        with ThreadPoolExecutor(max(n_helpers, 1)) as pool:
            helpers = [pool.submit(drain) for _ in range(n_helpers)]
            drain(report)
        for helper in helpers:
            helper.result()
        report()

    def fill(
        self,
        block: Callable[[BagSpan, BagSpan], Matrix],
        *,
        size: int = TILE,
        half: bool | None = None,
    ) -> Matrix:
        """Assemble a result from its blocks; with `half`, those below the diagonal by symmetry."""
        half = self.is_mirrored if half is None else half
        result = self.allocate()

        def task(a: BagSpan, b: BagSpan) -> None:
            result[a.bags, b.bags] = values = block(a, b)
            if half:
                result[b.bags, a.bags] = values.T

        self.each_tile(task, size=size, half=half)
        return result


def spans(bags: Bags, size: int) -> list[BagSpan]:
    """Cut bags into spans of at most `size` instances. A larger bag is a span of its own."""
    found = []
    for part in bag_blocks(bags.offsets, size):
        offsets = bags.offsets[part.start : part.stop + 1]
        found.append(BagSpan(part, slice(int(offsets[0]), int(offsets[-1])), offsets - offsets[0]))
    return found


def instance_rows(bags: Bags, span: BagSpan) -> Any:
    """Read only a span's instances, since those of all the bags may not fit in memory."""
    return bags.matrix[span.rows]


def combine(forward: Matrix, backward: Matrix, symmetrize: str | None) -> Matrix:
    """Combine the values from A to B with those from B to A."""
    if symmetrize == "mean":
        total = forward + backward
        total /= 2
        return total
    if symmetrize is None:
        return forward
    return (np.maximum if symmetrize == "max" else np.minimum)(forward, backward)


def check_range(work: Work) -> None:
    """Refuse instances that are not vectors, or whose squared distances would overflow."""
    for bags in {work.bags, work.others}:
        limit = float(np.finfo(work.dtype).max / as_bags(bags).n_features / bags.n_instances)
        limit = limit**0.5 / 4
        # A span that fits in the cache is read from memory once for both extremes.
        for span in spans(bags, bags.n_instances if bags.is_sparse else TILE):
            rows = instance_rows(bags, span)
            values = rows.data if bags.is_sparse else rows
            if values.size and max(float(values.max()), -float(values.min())) > limit:
                row = span.rows.start + int(abs(rows).argmax()) // bags.n_features
                raise ValueError(
                    f"Bag {bags.ids[bags.bag_of_instance[row]]!r} has a value above {limit:.1e}, "
                    f"which is too large for squared distances in {work.dtype}. Scale the features"
                )


def one_blas_thread() -> AbstractContextManager[Any]:
    """Keep BLAS to the thread that calls it, so that `n_jobs` counts all threads.

    Enter this before starting other threads: the limit is the process's, so one thread must own it.
    """
    # Within another caller's limit, we would later restore that limit for good.
    return nullcontext() if blas_threads() == 1 else _libraries().limit(limits=1)


def blas_threads() -> int:
    """How many threads BLAS may use at present."""
    return max((library["num_threads"] for library in _libraries().info()), default=1)


@cache
def _libraries() -> Any:
    """The BLAS libraries in this process. Finding them takes milliseconds."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def _float_type(dtype: Any) -> str:
    with suppress(TypeError):
        if (name := np.dtype(dtype).name) in ("float64", "float32"):
            return name
    raise ValueError(f"dtype must be 'float64' or 'float32', not {dtype!r}")
