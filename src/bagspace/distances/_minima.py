"""Each instance's distance to the nearest instance of each bag.

Dense Euclidean data has three routes. Either all pairs are computed directly, or a product in int8
or in float32 screens them and only the candidates for the nearest are. All give the same bits, so
the fastest is chosen for each tile. Any other metric goes through `_tiles`.
"""

from collections.abc import Callable
from functools import partial
from itertools import product
from math import ceil

import numpy as np

from bagspace.distances._integer_product import integer_product
from bagspace.distances._tiles import (
    dense_rows,
    instance_distances,
    is_dense_euclidean,
    pieces,
    reduce_instances,
)
from bagspace.distances._work import TILE, BagSpan, Matrix, Work, check_range, one_blas_thread
from bagspace.distances.kernels.bounds import (
    WIDEST,
    Credit,
    FloatScreen,
    Frame,
    IntegerScreen,
    Screen,
)
from bagspace.distances.kernels.dense import SIDE, direct_minima
from bagspace.distances.kernels.screen import screened_minima

# Long spans suit BLAS and spare the interpreter lock, but threads need enough of them to share.
_LONG = 2 * TILE
_TASKS_PER_THREAD = 16
# With smaller bags than this, the tables of long spans outgrow the cache.
_SMALL_BAG = 3
# A large bag is taken in pieces of about so many values, within these numbers of instances.
_PIECE_VALUES, _SHORTEST, _LONGEST = 2**21, 1024, 4096
# Room for the runners-up that the product cannot tell from the nearest.
_SPARE = 1.1
# A span against itself is halved while it takes so many multiplications.
_WORTH_HALVING = 2**25


def each_minima(
    work: Work, task: Callable[[BagSpan, BagSpan, Matrix, Matrix], None], *, both: bool
) -> None:
    """Call `task(a, b, to_b, to_a)` on the pairs of spans that `Work.each_tile` visits.

    `to_b` is bags of `b` × instances of `a`. `to_a` is the reverse, and is valid only if `both`.
    """
    if is_dense_euclidean(work):
        check_range(work)
        minima = EuclideanMinima(work, both)
        with one_blas_thread():
            work.each_tile(lambda a, b: task(a, b, *minima(a, b)), size=_span_length(work))
        return
    distances = instance_distances(work)

    def from_tiles(a: BagSpan, b: BagSpan) -> None:
        forward, backward = reduce_instances(distances, a, b, "min", both=both)
        task(a, b, np.ascontiguousarray(forward.T), backward)

    work.each_tile(from_tiles)


def _span_length(work: Work) -> int:
    n_tasks = work.bags.n_instances * work.others.n_instances / (1 + work.is_square) / _LONG**2
    are_small = any(bags.n_instances < _SMALL_BAG * len(bags) for bags in (work.bags, work.others))
    return TILE if are_small or n_tasks < _TASKS_PER_THREAD * work.n_jobs else _LONG


class EuclideanMinima:
    """Computes the `to_b` and `to_a` of `each_minima` for dense Euclidean data."""

    def __init__(self, work: Work, both: bool) -> None:
        self.work, self.both = work, both
        bags, others, width = work.bags, work.others, work.bags.n_features
        n_pairs = bags.n_instances * others.n_instances / (1 + work.is_square)
        # The share of the pairs that are nearest neighbours.
        share = len(others) / others.n_instances + both * len(bags) / bags.n_instances
        self.screens: list[tuple[Callable[..., Screen], Credit]] = [(FloatScreen, Credit())]
        self.row_type = work.dtype
        self.longest = min(max(_PIECE_VALUES // width, _SHORTEST), _LONGEST)
        if multiply := integer_product(work.device, n_pairs, width, share):
            self.screens.insert(0, (partial(IntegerScreen, product=multiply), Credit()))
            # Each piece is rounded anew for each tile, and in int8 it is a quarter of the size.
            self.longest = _LONGEST
            # Reading the candidates' rows is then much of the work, so they stay in float32.
            if bags.matrix.dtype == others.matrix.dtype == np.float32:
                self.row_type = "float32"

    def __call__(self, a: BagSpan, b: BagSpan) -> tuple[Matrix, Matrix]:
        if self.work.is_square and a.rows == b.rows:
            to_b = to_a = self._within(a)
        else:
            # As one bag, `a` keeps the unwanted table to one row.
            rows = a if self.both else a._replace(offsets=a.offsets[[0, -1]])
            to_b, to_a = self._between(rows, b, self.both)
        # A rounded root never falls as its argument grows, so the least stays the least.
        return (np.sqrt(to_b), np.sqrt(to_a)) if self.work.metric == "euclidean" else (to_b, to_a)

    def _within(self, span: BagSpan) -> Matrix:
        length = int(span.offsets[-1])
        if len(span.offsets) == 2:
            # Every instance is its own nearest neighbour.
            return np.zeros((1, length), self.work.dtype)
        if length**2 * self.work.bags.n_features < _WORTH_HALVING:
            return np.minimum(*self._tile(span, span, both=True))
        # A product of the whole span with itself would compute each pair twice.
        a, b = _halves(span)
        to_b, to_a = self._between(a, b, both=True)
        return np.block([[self._within(a), to_a], [to_b, self._within(b)]])

    def _between(self, a: BagSpan, b: BagSpan, both: bool) -> tuple[Matrix, Matrix]:
        if max(a.offsets[-1], b.offsets[-1]) <= self.longest:
            return self._tile(a, b, both)
        to_b, to_a = self._tables(a, b)
        for p, q in product(self._pieces(a), self._pieces(b)):
            parts = _columns(to_b, a, p), _columns(to_a, b, q)
            for part, found in zip(parts, self._tile(p, q, both), strict=True):
                np.minimum(part, found, out=part)
        return to_b, to_a

    def _tile(self, a: BagSpan, b: BagSpan, both: bool) -> tuple[Matrix, Matrix]:
        x, y = dense_rows(self.work, a, b, self.row_type)
        bags, tables = (a.offsets, b.offsets), self._tables(a, b)
        most = _affordable_candidates(x, y, tables[0].itemsize)
        if _SPARE * (tables[0].size + both * tables[1].size) < most:
            frame = Frame.around(x, y)
            for screen, credit in self.screens:
                if credit.allows():
                    count = screened_minima(screen(y, frame), x, y, bags, tables, most, both=both)
                    credit.note(count is not None)
                    if count is not None:
                        return tables
        direct_minima(x, y, *bags, *tables)
        return tables

    def _tables(self, a: BagSpan, b: BagSpan) -> tuple[Matrix, Matrix]:
        return (
            np.full((len(b.offsets) - 1, a.offsets[-1]), np.inf, self.work.dtype),
            np.full((len(a.offsets) - 1, b.offsets[-1]), np.inf, self.work.dtype),
        )

    def _pieces(self, span: BagSpan) -> list[BagSpan]:
        length = int(span.offsets[-1])
        return pieces(span, ceil(length / ceil(length / self.longest)))


def _affordable_candidates(x: Matrix, y: Matrix, itemsize: int) -> int:
    """How many pairs can be recomputed in the time that the product saves."""
    width, n_pairs = x.shape[1], len(x) * len(y)
    if x is y or not SIDE <= width <= WIDEST:
        return 0
    # Nanoseconds, as measured on a Xeon with AVX-512.
    direct = n_pairs * (0.5 + 0.0078 * itemsize * width)
    screen = 80_000 + 0.7 * (len(x) + len(y)) * width + n_pairs * (0.8 + 0.017 * width)
    return int((direct - screen) / (30 + 0.033 * itemsize * width))


def _halves(span: BagSpan) -> tuple[BagSpan, BagSpan]:
    """Cut between the two bags that meet nearest to the middle."""
    cut = 1 + int(np.abs(span.offsets[1:-1] - span.offsets[-1] / 2).argmin())
    bag, row = span.bags.start + cut, span.rows.start + int(span.offsets[cut])
    first = BagSpan(
        slice(span.bags.start, bag), slice(span.rows.start, row), span.offsets[: cut + 1]
    )
    offsets = span.offsets[cut:] - span.offsets[cut]
    return first, BagSpan(slice(bag, span.bags.stop), slice(row, span.rows.stop), offsets)


def _columns(table: Matrix, span: BagSpan, piece: BagSpan) -> Matrix:
    return table[:, piece.rows.start - span.rows.start : piece.rows.stop - span.rows.start]
