"""The nearest landmarks of a bag's instances, and the nearest instances of each landmark.

A screen bounds all their distances, and only the pairs that may be nearest are computed, from
direct differences in float32. So each distance is a function of its two vectors alone, to the bit:
not of the screen, the device, the threads, the other landmarks or the other instances.
Sparse bags are searched by a plain sparse product instead.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np

from bagspace.bags.rows import frozen, is_dense, row_blocks, widened
from bagspace.distances._integer_product import integer_product
from bagspace.distances._work import Matrix, blas_threads, one_blas_thread
from bagspace.distances.kernels.bounds import (
    MULTIPLE,
    WIDEST,
    Credit,
    FloatScreen,
    Frame,
    IntegerScreen,
    Screen,
    padded,
)
from bagspace.distances.kernels.dense import aligned
from bagspace.distances.kernels.screen import LANES, Nearest, scan_landmarks

# Beyond this many spreads from the origin, squares would overflow float32.
FARTHEST = 1e12
# A block of instances has about so many values or pairs, but at least so many rows.
_BLOCK, _LEAST_ROWS = 2**20, 256
# The centre is the median of about so many landmarks. Their mean would follow an outlier.
_SAMPLE = 32
# If int8 leaves a greater share of the pairs to be computed, float32 is the faster screen.
_AFFORDABLE = 0.2


class LandmarkSearch:
    """The search of dense bags against one set of landmarks. Call it with each bag in turn.

    Several threads may call it at once.

    Parameters
    ----------
    points : array of shape (landmarks, features)
        The landmarks, as `as_points` gives them.
    starts : sequence of int
        The first landmark of each part, rising from 0.
    origin, spread : array, optional
        What is subtracted from each instance, and what it is then divided by.
    device : str
        Where the int8 product runs.
    n_instances : int
        About how many instances will be searched in all. It decides whether to import PyTorch.
    n_jobs : int, optional
        Threads for one bag; by default as many as BLAS may use.

    Examples
    --------
    >>> found = LandmarkSearch([[0], [4], [9]], starts=[0, 2])(np.array([[1.0], [3.0]]))
    >>> found.cells.tolist(), found.distances.tolist()
    ([[0, 2], [1, 2]], [[1.0, 64.0], [1.0, 36.0]])
    >>> found.holders.tolist(), found.reach.tolist()
    ([[0, 1, 1], [1, 0, 0]], [[1.0, 1.0, 36.0], [9.0, 9.0, 64.0]])
    """

    def __init__(
        self,
        points: Any,
        starts: Sequence[int] | Matrix = (0,),
        *,
        origin: Matrix | None = None,
        spread: Matrix | None = None,
        device: str = "cpu",
        n_instances: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        points = frozen(points, np.float32)
        count, self._width = points.shape
        self._parts = np.append(np.asarray(starts, np.int64), count)
        if self._parts[0] != 0 or (np.diff(self._parts) < 1).any():
            raise ValueError(f"Parts must start at 0 and each have a landmark, not at {starts}")
        self._origin, self._spread, self._n_jobs = origin, spread, n_jobs
        room = self._room(count)
        room[:, : self._width] = points
        self._points = y = frozen(room, np.float32)
        centre = np.median(points[:: max(count // _SAMPLE, 1)], axis=0)
        self._frame = frame = Frame.around(points, points)._replace(centre=centre)
        self._floats = FloatScreen(y, frame) if self._width <= WIDEST else None
        # Here a distance costs a third of one in the order of the features.
        share = (len(self._parts) - 1) / count / 3
        product = integer_product(device, n_instances * count, self._width, share)
        self._integers = IntegerScreen(y, frame, product) if product else None
        self._credit = Credit()
        self._step = max(_BLOCK // max(y.shape), _LEAST_ROWS) // MULTIPLE * MULTIPLE

    def __call__(self, instances: Matrix) -> Nearest:
        """Search a bag of finite values in float16, float32 or float64.

        For a bag of one instance, each landmark's second nearest is row 0 at an infinite distance.
        """
        n, width = instances.shape
        if width != self._width:
            raise ValueError(f"The bag has {width} features and the landmarks have {self._width}")
        shape = n, len(self._parts) - 1
        cells, distances = np.empty(shape, np.int32), np.empty(shape, np.float32)
        n_threads = max(min(self._n_jobs or blas_threads(), n // self._step), 1)
        reach = np.full((n_threads, 2, len(self._points)), np.inf, np.float32)
        holders = np.zeros(reach.shape, np.intp)
        # Each thread takes a run of the rows, and keeps its own nearest two for each landmark.
        parts = [Nearest(cells, distances, reach[k], holders[k]) for k in range(n_threads)]
        cuts = pairwise(n * thread // n_threads for thread in range(n_threads + 1))
        tasks = [(instances, *cut, part) for cut, part in zip(cuts, parts, strict=True)]
        with one_blas_thread(), ThreadPoolExecutor(n_threads) as pool:
            helpers = [pool.submit(self._search, *task) for task in tasks[1:]]
            self._search(*tasks[0])
        for helper in helpers:
            helper.result()
        if not helpers:
            return parts[0]
        merged = _nearest_two(np.concatenate(reach), np.concatenate(holders))
        return Nearest(cells, distances, *merged)

    def _search(self, instances: Matrix, start: int, stop: int, found: Nearest) -> None:
        room = self._room(min(self._step, stop - start))
        for first in range(start, stop, self._step):
            rows = instances[first : min(first + self._step, stop)]
            _read(rows, self._origin, self._spread, room[: len(rows)])
            x = frozen(room[: len(rows)], np.float32)
            if self._integers and self._credit.allows():
                computed = self._scan(self._integers, x, first, found)
                # Every landmark needs several of the first rows, whatever the screen.
                self._credit.note(computed <= len(self._points) * (_AFFORDABLE * len(x) + 10))
            else:
                self._scan(self._floats, x, first, found)

    def _scan(self, screen: Screen | None, x: Matrix, first: int, found: Nearest) -> int:
        y, parts = self._points, self._parts
        bounds = screen.bounds(x) if screen else None
        # Without a screen, zero is the lower bound.
        strips = bounds.strips if bounds else [(0, np.zeros((len(x), len(y) + LANES), np.int32))]
        return sum(
            scan_landmarks(lower, self._frame, x[top:], first + top, y, parts, found)
            for top, lower in strips
        )

    def _room(self, n_rows: int) -> Matrix:
        room = aligned((n_rows, padded(self._width, LANES)), np.dtype(np.float32))
        room[:, self._width :] = 0
        return room


def sparse_search(bag: Any, points: Matrix, spread: Matrix, ends: Matrix) -> Nearest:
    """Search a sparse bag as `LandmarkSearch` does. `ends` has the offsets of the parts."""
    size, count, columns = bag.shape[0], len(points), factors(points)
    cells = np.empty((size, len(ends) - 1), np.int32)
    distances = np.empty(cells.shape, np.float32)
    reach: Matrix = np.full((2, count), np.inf, np.float32)
    holders: Matrix = np.zeros((2, count), np.intp)
    for start in range(0, size, step := max(_BLOCK // count, 1)):
        rows = slice(start, start + step)
        squared = np.maximum(augmented(bag[rows], None, spread) @ columns, 0)
        for part, (first, stop) in enumerate(pairwise(ends)):
            cells[rows, part] = first + squared[:, first:stop].argmin(axis=1)
        distances[rows] = np.take_along_axis(squared, cells[rows], axis=1)
        for _ in range(2):
            best = squared.argmin(axis=0)
            reach = np.vstack([reach, squared[best, np.arange(count)]])
            holders = np.vstack([holders, start + best])
            squared[best, np.arange(count)] = np.inf
        reach, holders = _nearest_two(reach, holders)
    return Nearest(cells, distances, reach, holders)


def _nearest_two(reach: Matrix, holders: Matrix) -> tuple[Matrix, Matrix]:
    """Keep the two smallest distances in each column, with the instances that they lead to."""
    best = np.argsort(reach, axis=0, kind="stable")[:2]
    return np.take_along_axis(reach, best, axis=0), np.take_along_axis(holders, best, axis=0)


def augmented(rows: Any, origin: Matrix | None, spread: Matrix) -> Any:
    """[x, ‖x‖², 1] for each instance as a point. Times `factors`, that gives squared distances.

    Sparse rows are divided by the `spread`, but never shifted.
    """
    if not is_dense(rows):
        from scipy.sparse import csr_array, hstack

        points = csr_array(rows.multiply(1 / spread))
        np.clip(points.data, -FARTHEST, FARTHEST, out=points.data)
        ends = np.c_[points.power(2).sum(axis=1), np.ones(rows.shape[0])]
        return hstack([points, csr_array(ends)], format="csr", dtype=np.float32)
    result = np.ones((len(rows), rows.shape[1] + 2), dtype=np.float32)
    for part in row_blocks(rows, 2**16):
        result[part, :-2] = as_points(rows[part], origin, spread)
    result[:, -2] = np.einsum("ij,ij->i", result[:, :-2], result[:, :-2])
    return result


def factors(points: Matrix) -> Matrix:
    """A column [−2 p, 1, ‖p‖²] for each point."""
    norms = np.einsum("ij,ij->i", points, points)
    return np.ascontiguousarray(np.vstack([-2 * points.T, np.ones_like(norms), norms]))


def as_points(rows: Matrix, origin: Matrix | None = None, spread: Matrix | None = None) -> Matrix:
    """(rows − origin) / spread in float32, and within ± `FARTHEST` if either is given."""
    points = np.empty(rows.shape, np.float32)
    _read(rows, origin, spread, points)
    return points


def _read(rows: Matrix, origin: Matrix | None, spread: Matrix | None, room: Matrix) -> None:
    """Write the rows as points into the first columns of `room`."""
    rows, out = widened(rows), room[:, : rows.shape[1]]
    if origin is None and spread is None:
        out[:] = rows
        return
    kind = np.result_type(rows, np.float32)
    with np.errstate(over="ignore"):
        rows = rows if origin is None else rows - np.asarray(origin, kind)
        rows = rows if spread is None else rows / np.asarray(spread, kind)
    np.clip(rows, -FARTHEST, FARTHEST, out=out)
