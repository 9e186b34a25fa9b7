"""Δᵀ S⁺ Δ for pairs of bags, in the subspace that their instances span.

With S = MᵀM, the smaller of MᵀM and MMᵀ has the same eigenvalues. A call to LAPACK on so small a
matrix costs many times the arithmetic, and finds eigenvectors that are not needed.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit, uint64

from bagspace.distances._work import Matrix
from bagspace.utils.machine import require_memory

# Eigenvalues under this share of the largest count as zero.
CUTOFF = 1e-10
# Stands for the distance of two different bags whose covariances are both zero.
NO_SPREAD = -1.0
USE_MEANMEAN = "Use the measure meanmean, which needs no covariances."

_EPSILON = 2.0**-52
# Nothing is allocated below, so counting references would only cost time.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
_INNER: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_part = njit(**_INNER)


class Summaries(NamedTuple):
    """Per bag, on the columns that it uses: an instance, the mean's offset from it, and F.

    FᵀF is half the covariance. The mean is kept in two parts because their sum would round away
    small gaps far from zero.
    """

    values: Matrix
    starts: Matrix
    ranks: Matrix
    columns: Matrix
    column_starts: Matrix

    @classmethod
    def of(cls, bags: list[tuple[Matrix, Matrix]]) -> "Summaries":
        columns, blocks = zip(*bags, strict=True)
        return cls(
            np.concatenate([block.ravel() for block in blocks]),
            np.cumsum([0, *(block.size for block in blocks)]),
            np.array([len(block) - 2 for block in blocks]),
            np.concatenate(columns, dtype=np.int64),
            np.cumsum([0, *map(len, columns)]),
        )


def quadratic_forms(
    left: Summaries,
    right: Summaries,
    rows: slice,
    columns: slice,
    half: bool,
    shrinkage: float,
    n_features: int,
) -> Matrix:
    """The distances of two ranges of bags; `half` says that they are the same range."""
    sides = (left, rows), (right, columns)
    rank = sum(int(side.ranks[bags].max()) for side, bags in sides)
    width = min(sum(int(np.diff(s.column_starts)[bags].max()) for s, bags in sides), n_features)
    order = min(rank, width)
    needed = 8 * (rank * width + 2 * order**2)
    require_memory(needed, "Comparing the covariances of two bags", USE_MEANMEAN)
    result = np.zeros((rows.stop - rows.start, columns.stop - columns.start))
    places = np.empty((2, width), dtype=np.int64)
    scratch = np.empty(rank * width), np.empty((2, order, order)), np.empty((4, width)), places
    _pairs(left, right, (rows.start, columns.start), half, shrinkage, n_features, scratch, result)
    return result + result.T if half else result


@njit(fastmath={"reassoc", "contract"}, forceinline=True, **_INNER)
def _dot(x: Matrix, y: Matrix, n: int) -> float:
    total = 0.0
    for k in range(n):
        total += x[k] * y[k]
    return total


@_part
def _factorize(gram: Matrix, n: int, shift: float, lower: Matrix, scaled: Matrix) -> bool:
    """LDLᵀ of gram + shift I, with 1 / D on the diagonal. False unless positive definite."""
    for j in range(n):
        for k in range(j):
            scaled[k] = lower[j, k]
            lower[j, k] *= lower[k, k]
        pivot = gram[j, j] + shift - _dot(scaled, lower[j], j)
        if not pivot > 0:
            return False
        lower[j, j] = 1 / pivot
        for i in range(j + 1, n):
            lower[i, j] = gram[i, j] - _dot(lower[i], lower[j], j)
    return True


@_part
def _tridiagonalize(a: Matrix, n: int, b: Matrix, diagonal: Matrix, off: Matrix) -> None:
    """Householder's reduction, with each reflection applied to `b` too."""
    for i in range(n - 1, 0, -1):
        u, p = a[i], diagonal
        norm = math.sqrt(_dot(u, u, i))
        off[i - 1] = beta = -math.copysign(norm, u[i - 1])
        if norm > 1e-100:
            h = 1 / (beta * (beta - u[i - 1]))
            u[i - 1] -= beta
            for j in range(i):
                p[j] = h * _dot(a[j], u, i)
            along, turn = h * _dot(p, u, i) / 2, h * _dot(b, u, i)
            for j in range(i):
                p[j] -= along * u[j]
                b[j] -= turn * u[j]
            for j in range(i):
                uj, pj = u[j], p[j]
                for k in range(i):
                    a[j, k] -= uj * p[k] + pj * u[k]
    for i in range(n):
        diagonal[i] = a[i, i]
    off[n - 1] = 0.0


@_part
def _diagonalize(d: Matrix, e: Matrix, n: int, b: Matrix) -> None:
    """Implicit QL, for trace 1: `d` becomes the eigenvalues and `b` turns into their basis."""
    for low in range(n):
        for _ in range(100):
            high = low
            while high < n - 1 and abs(e[high]) > _EPSILON / (8 * n):
                high += 1
            if high == low:
                break
            g = (d[low + 1] - d[low]) / (2 * e[low])
            g = d[high] - d[low] + e[low] / (g + math.copysign(math.sqrt(g * g + 1), g))
            s, c, p = 1.0, 1.0, 0.0
            for step in range(high - low):
                i, j = uint64(high - 1 - step), uint64(high - step)
                f, h = s * e[i], c * e[i]
                e[j] = r = math.sqrt(f * f + g * g)
                s, c = (f / r, g / r) if r > 0 else (0.0, 1.0)
                g = d[j] - p
                r = (d[i] - g) * s + 2 * c * h
                p = s * r
                d[j], g = g + p, c * r - h
                b[i], b[j] = c * b[i] - s * b[j], s * b[i] + c * b[j]
            d[low] -= p
            e[low], e[high] = g, 0.0


@_part
def _inverse_form(grams: Matrix, n: int, ridge: float, twice: bool, vectors: Matrix) -> float:
    """bᵀ (G + ridge I)⁺ b, or with that inverse applied twice, for G of trace 1."""
    gram, lower, b, d, e = grams[0], grams[1], vectors[1], vectors[2], vectors[3]
    total = 0.0
    # No eigenvalue is under the cutoff if the matrix stays definite when shifted down by it.
    if (ridge > 0 or _factorize(gram, n, -CUTOFF, lower, d)) and _factorize(
        gram, n, ridge, lower, d
    ):
        for i in range(n):
            b[i] -= _dot(lower[i], b, i)
        for i in range(n):
            total += b[i] * b[i] * lower[i, i]
            b[i] *= lower[i, i]
        if not twice:
            return total
        for i in range(n - 1, 0, -1):
            known = b[i]
            for k in range(i):
                b[k] -= lower[i, k] * known
        return _dot(b, b, n)
    _tridiagonalize(gram, n, b, d, e)
    _diagonalize(d, e, n, b)
    largest = 0.0
    for i in range(n):
        largest = max(largest, d[i])
    for i in range(n):
        if d[i] > CUTOFF * largest:
            total += b[i] * b[i] / (d[i] * d[i] if twice else d[i])
    return total


@_part
def _unite(first: Matrix, second: Matrix, places: Matrix) -> int:
    """Find where each of two sorted lists of columns lies in their union, and return its size."""
    i, j, width = 0, 0, 0
    while i < len(first) or j < len(second):
        takes_first = j == len(second) or (i < len(first) and first[i] <= second[j])
        takes_second = i == len(first) or (j < len(second) and second[j] <= first[i])
        if takes_first:
            places[0, i] = width
        if takes_second:
            places[1, j] = width
        i, j, width = i + takes_first, j + takes_second, width + 1
    return width


@_part
def _precedes(x: Matrix, y: Matrix) -> bool:
    for k in range(min(len(x), len(y))):
        if x[k] != y[k]:
            return x[k] < y[k]
    return len(x) < len(y)


@_part
def _bag(bags: Summaries, i: int) -> tuple[Matrix, Matrix]:
    values = bags.values[bags.starts[i] : bags.starts[i + 1]]
    return values, bags.columns[bags.column_starts[i] : bags.column_starts[i + 1]]


@_part
def _add_bag(
    values: Matrix, places: Matrix, sign: float, gaps: Matrix, rows: Matrix, down: int, across: int
) -> None:
    """Add a bag's mean to `gaps` and write its F into `rows`, which has the given strides."""
    used = len(places)
    for k in range(used):
        gaps[0, uint64(places[k])] += sign * values[k]
        gaps[1, uint64(places[k])] += sign * values[uint64(used + k)]
    for i in range(len(values) // max(used, 1) - 2):
        for k in range(used):
            rows[uint64(i * down + places[k] * across)] = values[uint64((i + 2) * used + k)]


@_part
def _distance(
    stack: Matrix, rank: int, width: int, shrinkage: float, d: int, grams: Matrix, vectors: Matrix
) -> float:
    """`stack` holds M, or Mᵀ if that has no more rows, and `vectors[0]` the gap of the means."""
    gap, b = vectors[0], vectors[1]
    squared_gap, trace = _dot(gap, gap, width), _dot(stack, stack, rank * width)
    if trace < 1e-300 or squared_gap == 0:
        return NO_SPREAD if squared_gap > 0 else 0.0
    if shrinkage == 1:
        return squared_gap * d / trace
    in_span, scale = rank < width, 1 / trace
    n, length = min(rank, width), max(rank, width)
    for i in range(n):
        row = stack[i * length :]
        b[i] = scale * _dot(row, gap, width) if in_span else gap[i] * math.sqrt(scale)
        for j in range(i + 1):
            grams[0, i, j] = grams[0, j, i] = scale * _dot(row, stack[j * length :], length)
    ridge = shrinkage / (1 - shrinkage) / d
    value = _inverse_form(grams, n, ridge, in_span and ridge == 0, vectors)
    if in_span and ridge > 0:
        value = max(scale * squared_gap - value, 0.0) / ridge  # Woodbury's identity
    return value / (1 - shrinkage)


@njit(cache=True, nogil=True, **_OPTIONS)
def _pairs(
    left: Summaries,
    right: Summaries,
    corner: tuple[int, int],
    half: bool,
    shrinkage: float,
    d: int,
    scratch: tuple[Matrix, Matrix, Matrix, Matrix],
    out: Matrix,
) -> None:
    stack, grams, vectors, places = scratch
    for i in range(out.shape[0]):
        for j in range(i + 1 if half else 0, out.shape[1]):
            p, q = corner[0] + i, corner[1] + j
            (x, x_columns), (y, y_columns) = _bag(left, p), _bag(right, q)
            width, rank = _unite(x_columns, y_columns, places), left.ranks[p] + right.ranks[q]
            for k in range(rank * width):
                stack[k] = 0.0
            for k in range(width):
                vectors[0, k], vectors[1, k] = 0.0, 0.0
            down, across = (width, 1) if rank < width else (1, rank)
            # The same order for (A, B) as for (B, A) gives the same rounding.
            x_row, y_row = (0, left.ranks[p]) if _precedes(x, y) else (right.ranks[q], 0)
            x_places, y_places = places[0][: len(x_columns)], places[1][: len(y_columns)]
            _add_bag(x, x_places, 1.0, vectors, stack[x_row * down :], down, across)
            _add_bag(y, y_places, -1.0, vectors, stack[y_row * down :], down, across)
            for k in range(width):
                vectors[0, k] += vectors[1, k]
            out[i, j] = _distance(stack, rank, width, shrinkage, d, grams, vectors)
