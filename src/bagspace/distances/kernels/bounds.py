"""Screens: bounds on the squared distances of all pairs of rows, from a product in low precision.

Rows are first centred and scaled by a power of two. Let D be a pair's true squared distance in
those units, d the width and u = 2⁻²⁴. A screen gives each pair a lower bound L ≤ D.

The kernel that recomputes a distance rounds it by a factor of 1 ± (d + 3) u in its own type. The
frame's growth covers that twice, and its floor all that can underflow. So if L exceeds
(U + floor) × growth, where U is another pair's distance or an upper bound on it, that other pair
is the nearer one, also as the kernel computes them.
"""

from collections.abc import Callable, Iterator, Sequence
from math import ceil, frexp
from typing import Any, NamedTuple, Self

import numpy as np
from numba import njit

from bagspace.distances._work import Matrix
from bagspace.distances.kernels.dense import aligned

# The bounds on rounding hold up to this width.
WIDEST = 8192
# A scan reads whole vectors, so memory for this many values follows the last bound.
_SPARE = 16
# The sides of an integer product are padded to multiples of this, which CUDA needs.
MULTIPLE = 32

_SAMPLE = 16
# So many products are computed at once, but for at least so many rows.
_FLOAT_STRIP, _INTEGER_STRIP, _LEAST_HEIGHT = 3 * 2**20, 2**20, 256
# Below these no sum of a product overflows.
_LARGEST_NORM, _LARGEST_VALUE = 2.0**120, 2.0**50
# More than float32 can lose to underflow in one product, even if it flushes to zero.
_UNDERFLOW = 2.0**-100
# A row is rounded as if it had a value of this size, so that no product of two steps underflows.
_SMALLEST_VALUE = 2.0**-40
# Where screening keeps failing, as among many duplicates, it is tried once in so many times.
_RETRY = 16
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}

# For int8 rows y and a height: a function from so many int8 rows x, or fewer, to x yᵀ in int32.
# It may reuse its result, and `_SPARE` values of readable memory follow that.
IntegerProduct = Callable[[Matrix, int], Callable[[Matrix], Matrix]]


class Frame(NamedTuple):
    """The units of the bounds. The centre and the scale affect only how tight they are.

    Rows may be padded with further columns beyond those of the centre.
    """

    centre: Matrix
    scale: float
    floor: float
    growth: float

    @classmethod
    def around(cls, x: Matrix, y: Matrix) -> Self:
        width, kind = x.shape[1], np.finfo(x.dtype)
        centre = np.empty(width, x.dtype)
        exponent = frexp(_centre(x, y, centre))[1]
        # The scale's square must be finite too.
        scale = 2.0 ** -min(max(exponent, kind.minexp // 2 + 8), kind.maxexp // 2)
        floor = _UNDERFLOW + 4 * width * float(kind.tiny) * scale**2
        growth = (1 + 2 * (width + 4) * float(kind.eps)) / (1 - 5 * _rounding(width))
        return cls(centre, scale, floor, growth)


class Bounds(NamedTuple):
    """Each row's slack, and for one strip of rows after another its first row and L.

    A row's slack makes an upper bound of L, and is None where a screen has no such bound.
    L holds the bits of float32 as int32. Floats that are not negative are ordered as their
    bits are, and negative ones come before. Any columns beyond those of y are padding.
    """

    slack: Matrix | None
    strips: Iterator[tuple[int, Matrix]]


class FloatScreen:
    """Bounds on the distances to the rows `y`, from BLAS's product in float32.

    With the squared norms N in two further columns, the product gives

        L = (1 − c) (N_x + N_y) − 2 x·y,    c = (2 d + 32) u.

    In any order of summing, it rounds by under 2 (d + 2) u (N_x + N_y) to first order. Centring and
    the casts add under 10 u (N_x + N_y), and the rest of c covers higher orders up to `WIDEST`
    features. So L ≤ D ≤ L + 2 c (N_x + N_y). As N_y ≤ 2 N_x + 2 D,

        D ≤ (L + 6 c N_x) / (1 − 4 c),

    which no outlier among the y can loosen. So the slack is 6 c N and the floor, and the growth
    covers the divisor too.
    """

    def __init__(self, y: Matrix, frame: Frame) -> None:
        self.frame, width = frame, len(frame.centre)
        self._right = np.empty((len(y), width + 2), np.float32)
        self.slack = self._extended(y, -2, width + 1, self._right)

    def bounds(self, x: Matrix) -> Bounds | None:
        """None if float32 cannot span the rows."""
        n, m, width = len(x), len(self._right), len(self.frame.centre)
        height = _height(n, m, _FLOAT_STRIP)
        left, strip, _ = _carved([(n, width + 2), (height, m), (1, _SPARE)])
        if self.slack is None or (slack := self._extended(x, 1, width, left)) is None:
            return None

        def strips() -> Iterator[tuple[int, Matrix]]:
            for top in range(0, n, height):
                products = strip[: n - top]
                np.matmul(left[top : top + height], self._right.T, out=products)
                yield top, products.view(np.int32)

        return Bounds(slack, strips())

    def _extended(self, rows: Matrix, factor: int, place: int, out: Matrix) -> Matrix | None:
        centre, scale, floor, _ = self.frame
        slack, c = np.empty(len(rows), np.float32), _rounding(len(centre))
        fits = _extend(rows, centre, rows.dtype.type(scale), factor, place, c, floor, out, slack)
        return slack if fits else None


class _Rounded(NamedTuple):
    """Rows x̂ = step × codes, with ‖x̂‖² and a radius of at least ‖x − x̂‖. Padding is zero."""

    codes: Matrix
    steps: Matrix
    norms: Matrix
    radii: Matrix


class IntegerScreen:
    """Bounds on the distances to the rows `y`, from a product in int8.

    Each row is rounded to x̂, in steps of 1/127 of its own largest value, so that an outlier
    coarsens no other row. The integer product does not round, and gives A = ‖x̂ − ŷ‖². With
    r = ‖x − x̂‖ + ‖y − ŷ‖, the triangle inequality says √D ≥ √A − r. For any R ≥ √A, then,

        L = A − 2 r R.

    Forming L in float32 errs by under 10 u (‖x̂‖² + ‖ŷ‖²), so these norms are lowered by 16 u. The
    casts before the rounding move a row by under 5 u ‖x‖, which is added to its part of r.
    """

    slack = None

    def __init__(self, y: Matrix, frame: Frame, product: IntegerProduct) -> None:
        self.frame, self._product, self._right = frame, product, _rounded(y, frame)

    def bounds(self, x: Matrix) -> Bounds | None:
        """None if float32 cannot span the rows."""
        if (right := self._right) is None or (left := _rounded(x, self.frame)) is None:
            return None
        n, m = len(x), len(right.codes)
        height = padded(_height(n, m, _INTEGER_STRIP), MULTIPLE)
        multiply = self._product(right.codes, height)

        def strips() -> Iterator[tuple[int, Matrix]]:
            for top in range(0, n, height):
                products = multiply(left.codes[top : top + height])[: n - top]
                _to_bounds(products, top, left, right)
                yield top, products

        return Bounds(None, strips())


Screen = FloatScreen | IntegerScreen


class Credit:
    """The failures that a screen may still risk. Threads race for it, which costs only time."""

    def __init__(self) -> None:
        self._left = 3.0

    def allows(self) -> bool:
        if self._left < 1:
            self._left += 1 / _RETRY
            return False
        return True

    def note(self, has_worked: bool) -> None:
        self._left += 1 if has_worked else -1


def padded(length: int, multiple: int) -> int:
    return ceil(length / multiple) * multiple


def _rounding(width: int) -> float:
    return (2 * width + 32) * 2.0**-24


def _height(n: int, m: int, size: int) -> int:
    """The height of equal strips of an n × m matrix that have about `size` values."""
    return ceil(n / ceil(n / max(size // m, _LEAST_HEIGHT)))


def _carved(shapes: Sequence[tuple[int, int]]) -> list[Matrix]:
    """From one block, which the allocator keeps between tiles; several would be mapped anew."""
    room = np.empty(sum(n * m for n, m in shapes), np.float32)
    arrays, start = [], 0
    for n, m in shapes:
        arrays.append(room[start : start + n * m].reshape(n, m))
        start += n * m
    return arrays


def _rounded(rows: Matrix, frame: Frame) -> _Rounded | None:
    n, width = (padded(length, MULTIPLE) for length in rows.shape)
    codes, numbers = aligned((n, width), np.dtype(np.int8)), aligned((3, n), np.dtype(np.float32))
    codes[len(rows) :] = codes[:, len(frame.centre) :] = numbers[:] = 0
    out = _Rounded(codes, *numbers)
    return out if _round(rows, frame.centre, rows.dtype.type(frame.scale), out) else None


@njit(cache=True, **_OPTIONS)
def _centre(x: Matrix, y: Matrix, centre: Matrix) -> float:
    """Fill in the mean of some rows, and return a typical gap from it."""
    for k in range(len(centre)):
        centre[k] = 0
    share, gap = x.dtype.type(0.5 / _SAMPLE), 0.0
    for step in range(_SAMPLE):
        i, j = step * len(x) // _SAMPLE, step * len(y) // _SAMPLE
        for k in range(len(centre)):
            centre[k] += share * (x[i, k] + y[j, k])
    for k in range(len(centre)):
        gap = max(gap, abs(x[0, k] - centre[k]), abs(y[len(y) - 1, k] - centre[k]))
    return gap


@njit(fastmath={"reassoc", "contract"}, **_OPTIONS)
def _squared_norm(row: Matrix, width: int) -> float:
    total = 0.0
    for k in range(width):
        total += np.float64(row[k]) * np.float64(row[k])
    return total


@njit(cache=True, nogil=True, **_OPTIONS)
def _extend(
    rows: Matrix,
    centre: Matrix,
    scale: float,
    factor: int,
    place: int,
    c: float,
    floor: float,
    out: Matrix,
    slack: Matrix,
) -> bool:
    """Write one side of the product, its norms in column `place`. False if one is too large."""
    width, times = len(centre), scale * rows.dtype.type(factor)
    for i in range(len(rows)):
        for k in range(width):
            out[i, k] = (rows[i, k] - centre[k]) * times
        norm = _squared_norm(out[i], width) / (factor * factor)
        if not norm < _LARGEST_NORM:
            return False
        out[i, width] = out[i, width + 1] = 1
        out[i, place], slack[i] = (1 - c) * norm, 6 * c * norm + floor
    return True


@njit(fastmath={"reassoc", "contract"}, **_OPTIONS)
def _plus_square(total: Any, value: Any) -> Any:
    """Only this sum may be reordered. The bounds count on the order of every other operation."""
    return total + value * value


@njit(cache=True, nogil=True, **_OPTIONS)
def _round(rows: Matrix, centre: Matrix, scale: Any, out: _Rounded) -> bool:
    """Write one side of the integer product. False if a value is too large."""
    for i in range(len(rows)):
        row, codes, top = rows[i], out.codes[i], np.int32(0)
        for k in range(len(centre)):
            bits = np.float32((row[k] - centre[k]) * scale).view(np.int32)
            top = max(top, np.int32(bits & 0x7FFFFFFF))
        largest = np.float64(np.int32(top).view(np.float32))
        if not largest < _LARGEST_VALUE:
            return False
        times = rows.dtype.type(scale * (127 / max(largest, _SMALLEST_VALUE)))
        squares, errors = np.int32(0), np.float32(0)
        for k in range(len(centre)):
            value = np.float32((row[k] - centre[k]) * times)
            rounded = np.rint(value)
            code = np.int32(rounded)
            codes[k] = code
            squares = np.int32(squares + code * code)
            errors = _plus_square(errors, value - rounded)
        step = np.float64(np.float32(scale / times))
        out.steps[i], out.norms[i] = step, step * step * squares * (1 - 2.0**-20)
        # The sum of the errors has rounded, and its terms may have underflowed.
        out.radii[i] = step * (1.001 * np.sqrt(errors) + 1e-3 + 1e-6 * np.sqrt(squares))
    return True


@njit(cache=True, nogil=True, **_OPTIONS)
def _to_bounds(products: Matrix, top: int, x: _Rounded, y: _Rounded) -> None:
    """Overwrite the products with L."""
    _, steps, norms, radii = y
    for i in range(len(products)):
        step, norm, radius = np.float32(2) * x.steps[top + i], x.norms[top + i], x.radii[top + i]
        row = products[i]
        for j in range(len(row)):
            a = np.float32(norm + norms[j] - step * steps[j] * np.float32(row[j]))
            bits = np.int32(max(a.view(np.int32), np.int32(0)))
            # This is 2 R. Halving the bits of a float gives up to 6 % more than its root.
            roots = np.int32((bits >> 1) + 0x20400001).view(np.float32)
            row[j] = np.float32(a - (radius + radii[j]) * roots).view(np.int32)
