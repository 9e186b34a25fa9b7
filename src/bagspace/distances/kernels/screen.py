"""Scans of a screen's bounds, which leave the few pairs of rows that may be nearest neighbours.

`bounds.py` defines the lower bound L, the slack and the growth. A limit is the greatest L that a
pair can have and still be as near as another pair. Bounds and limits are held as bits.
"""

from typing import Any, NamedTuple, cast

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

from bagspace.distances._work import Matrix
from bagspace.distances.kernels.bounds import Frame, Screen
from bagspace.distances.kernels.dense import aligned, listed_minima

# So many values are read at once. `bounds.py` leaves room for that after the last bound.
LANES = 16
# So many bounds stay in the cache for a second look.
_BAND = 2**17
_ABOVE_ALL, _BELOW_ALL = 2**31 - 1, -(2**31)
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}


class _Search(NamedTuple):
    """What the scan of one strip of bounds hands to the next."""

    x_bags: Matrix
    y_bags: Matrix
    x_slack: Matrix
    y_slack: Matrix
    growth: Any
    # With its slack and the growth, each of these is at least the distance of a nearest neighbour.
    to_y: Matrix  # per bag of y and row of x; empty if the row's least L serves
    to_x: Matrix  # so far, per bag of x and row of y; empty if only x's neighbours are wanted
    limits: Matrix  # per row of y, for the current bag of x
    pairs: Matrix
    values: Matrix  # per pair its L, or `_BELOW_ALL` once it is known to stay


def screened_minima(
    screen: Screen,
    x: Matrix,
    y: Matrix,
    bags: tuple[Matrix, Matrix],
    tables: tuple[Matrix, Matrix],
    most: int,
    *,
    both: bool,
) -> int | None:
    """As `direct_minima`, for the first table alone unless `both`. Returns the pairs computed.

    Gives up and returns None if there are over `most`, or if the screen cannot span the rows.
    The tables then hold distances that may not be the least.

    A screen in float32 is so tight that the least L limits the candidates. In int8 the pair with
    the least L is computed first, and its distance is the limit. That leaves far fewer candidates
    than an upper bound from the rounded rows would. Nearly all of them then fall to an estimate,
    which is faster than the kernel because it sums in any order.
    """
    if (bounds := screen.bounds(x)) is None:
        return None
    (n, m), (to_y, to_x), frame = (len(x), len(y)), tables, screen.frame
    is_tight = bounds.slack is not None
    x_slack, y_slack = (
        np.full(length, frame.floor, np.float32) if slack is None else slack
        for length, slack in ((n, bounds.slack), (m, screen.slack))
    )
    search = _Search(
        *bags,
        x_slack,
        y_slack,
        growth=np.float32(frame.growth),
        to_y=np.empty((0 if is_tight else len(to_y), n), np.int32),
        to_x=np.full((len(to_x) if both else 0, m), _ABOVE_ALL, np.int32),
        limits=_filled(1, m + LANES, _BELOW_ALL)[0],
        pairs=np.empty((most + m, 2), np.int32),
        values=np.empty(most + m, np.int32),
    )
    if not is_tight:
        least = _filled(len(search.to_x), m, _ABOVE_ALL)
        leaders = np.empty((to_y.size + least.size, 2), np.int32)
    count = n_leaders = 0
    for top, lower in bounds.strips:
        if not is_tight:
            first = leaders[: _take_leaders(lower, top, *bags, least, leaders)]
            listed_minima(x, y, *bags, *tables, first)
            n_leaders += len(first)
            rows = slice(top, top + len(lower))
            search.to_y[:, rows] = _bits(to_y[:, rows], frame)
            search.to_x[:] = _bits(to_x[: len(least)], frame)
        if (count := _scan(lower, top, count, search)) > most:
            return None
    count = _sift(count, search) if both else count
    kept = count if is_tight else _sift_by_estimates(x, y, frame.scale**2, count, search)
    listed_minima(x, y, *bags, *tables, search.pairs[:kept])
    return n_leaders + count


def _filled(n: int, m: int, value: int) -> Matrix:
    array = aligned((n, m), np.dtype(np.int32))
    array[:] = value
    return array


def _bits(distances: Matrix, frame: Frame) -> Matrix:
    return (distances * np.float64(frame.scale**2)).astype(np.float32).view(np.int32)


class Nearest(NamedTuple):
    """What one bag's rows and the landmarks are to each other. Distances are squared.

    `cells` has each row's nearest landmark in each part, at `distances`. `holders` has two rows,
    with each landmark's nearest and second nearest row, at `reach`. The lower index wins a tie.
    """

    cells: Matrix
    distances: Matrix
    reach: Matrix
    holders: Matrix


def scan_landmarks(
    lower: Matrix, frame: Frame, x: Matrix, first: int, y: Matrix, parts: Matrix, found: Nearest
) -> int:
    """Bring `found` up to date with the rows `x`, of which the first is the bag's row `first`.

    `x` and the landmarks `y` are float32, padded with zeros to a multiple of `LANES` features.
    Returns how many distances had to be computed.
    """
    limits = _filled(1, len(y) + LANES, _BELOW_ALL)[0]
    units = frame.scale**2 * frame.growth, frame.floor * frame.growth
    return _scan_landmarks(lower, x, first, y, parts, *units, limits, found)


def _vector_at(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    address = builder.gep(context.make_array(kind)(context, builder, array).data, [start])
    return builder.load(builder.bitcast(address, _integers().as_pointer()), align=4)


def _integers() -> Any:
    return ir.VectorType(ir.IntType(32), LANES)


def _spread(builder: Any, value: Any) -> Any:
    value = builder.trunc(value, ir.IntType(32))
    one = builder.insert_element(_integers()(ir.Undefined), value, value.type(0))
    return builder.shuffle_vector(one, one, _integers()(None))


def _first_lanes(builder: Any, count: Any) -> Any:
    return builder.icmp_signed("<", _integers()(list(range(LANES))), _spread(builder, count))


def _call(builder: Any, name: str, returns: Any, *values: Any) -> Any:
    kind = ir.FunctionType(returns, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


@cast(Any, intrinsic)
def _least(_context: Any, row: Any, start: Any, stop: Any, low: Any) -> Any:
    """The least of `row[start:stop]`, once the bits `low` of each hold its place from `start`.

    It reads whole vectors, so memory must follow the row.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        greatest, mask = _integers()([_ABOVE_ALL] * LANES), _spread(builder, args[3])
        length = _spread(builder, builder.sub(args[2], args[1]))
        least = cgutils.alloca_once_value(builder, greatest)
        following = cgutils.alloca_once_value(builder, _integers()(list(range(LANES))))
        with cgutils.for_range_slice(builder, args[1], args[2], args[1].type(LANES)) as (at, _):
            new, places = _vector_at(context, builder, row, args[0], at), builder.load(following)
            new = builder.or_(builder.and_(new, builder.not_(mask)), builder.and_(places, mask))
            new = builder.select(builder.icmp_signed("<", places, length), new, greatest)
            name = f"llvm.smin.v{LANES}i32"
            builder.store(_call(builder, name, new.type, builder.load(least), new), least)
            builder.store(builder.add(places, _integers()([LANES] * LANES)), following)
        name = f"llvm.vector.reduce.smin.v{LANES}i32"
        return _call(builder, name, ir.IntType(32), builder.load(least))

    return types.int32(row, types.intp, types.intp, types.intp), generate


@cast(Any, intrinsic)
def _within(_context: Any, row: Any, limits: Any, limit: Any, start: Any, stop: Any) -> Any:
    """A bit for each of `LANES` columns from `start` that is within `limit` or its own limit."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = _vector_at(context, builder, row, args[0], args[3])
        bounds = _vector_at(context, builder, limits, args[1], args[3]), _spread(builder, args[2])
        greater = _call(builder, f"llvm.smax.v{LANES}i32", values.type, *bounds)
        marks = builder.icmp_signed("<=", values, greater)
        marks = builder.and_(marks, _first_lanes(builder, builder.sub(args[4], args[3])))
        return builder.zext(builder.bitcast(marks, ir.IntType(LANES)), args[3].type)

    return types.intp(row, limits, types.int32, types.intp, types.intp), generate


@cast(Any, intrinsic)
def _lowest_bit(_context: Any, marks: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name = f"llvm.cttz.i{args[0].type.width}"
        return _call(builder, name, args[0].type, args[0], cgutils.true_bit)

    return types.intp(types.intp), generate


@cast(Any, intrinsic)
def _distance(_context: Any, x: Any, y: Any) -> Any:
    """The squared distance of two padded rows, summed in an order that their width alone fixes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        rows = [context.make_array(signature.args[i])(context, builder, args[i]) for i in (0, 1)]
        width = rows[0].nitems

        def add_squares(total: Any, start: Any, stop: Any) -> Any:
            vector, held = total.type, cgutils.alloca_once_value(builder, total)
            with cgutils.for_range_slice(builder, start, stop, width.type(vector.count)) as (at, _):
                places = (builder.gep(row.data, [at]) for row in rows)
                typed = (builder.bitcast(place, vector.as_pointer()) for place in places)
                gap = builder.fsub(*(builder.load(place, align=4) for place in typed))
                name = f"llvm.fmuladd.v{vector.count}f32"
                builder.store(_call(builder, name, vector, gap, gap, builder.load(held)), held)
            return builder.load(held)

        def folded(total: Any, lanes: int) -> Any:
            while (half := total.type.count // 2) >= lanes:
                mask = ir.VectorType(ir.IntType(32), half)
                halves = mask(list(range(half))), mask(list(range(half, 2 * half)))
                total = builder.fadd(*(builder.shuffle_vector(total, total, h) for h in halves))
            return total

        # Each sum waits for its last term, so four vectors take turns.
        whole = builder.and_(width, width.type(-4 * LANES))
        total = add_squares(ir.VectorType(ir.FloatType(), 4 * LANES)(None), width.type(0), whole)
        total = add_squares(folded(total, LANES), whole, width)
        return builder.extract_element(folded(total, 1), width.type(0))

    return types.float32(x, y), generate


@njit(inline="always")
def _limit(least: int, slack: float, growth: float) -> Any:
    bound = (np.int32(max(least, 0)).view(np.float32) + slack) * growth
    return np.float32(bound).view(np.int32)


@njit(forceinline=True, **_OPTIONS)
def _bag_at(offsets: Matrix, bag: int, row: int) -> int:
    """As in `dense.py`. It is not imported, since Numba's cache would miss an edit there."""
    while offsets[bag + 1] <= row:
        bag += 1
    return bag


@njit(inline="always")
def _low_bits(length: int) -> int:
    """The bits that hold any place within this length."""
    low = 1
    while low < length:
        low = 2 * low + 1
    return low


@njit(inline="always")
def _leader(row: Matrix, start: int, stop: int) -> int:
    """Where L is least, but for its last bits. No result depends on which pair leads."""
    low = _low_bits(stop - start)
    return start + (_least(row, start, stop, low) & low)


@njit(cache=True, nogil=True, **_OPTIONS)
def _take_leaders(
    lower: Matrix, top: int, x_bags: Matrix, y_bags: Matrix, least: Matrix, pairs: Matrix
) -> int:
    """List the pairs with a row's least L in a bag, or a column's so far, and strike them out.

    `least` has the columns' least L for each bag of x, with its row in the last bits, or is empty.
    """
    m, low, count = y_bags[-1], _low_bits(x_bags[-1]), 0
    for x_bag in range(len(x_bags) - 1):
        first, stop = max(x_bags[x_bag], top), min(x_bags[x_bag + 1], top + len(lower))
        for i in range(first, stop):
            row = lower[i - top]
            if len(least):
                so_far = least[x_bag]
                for j in range(m):
                    so_far[j] = min(so_far[j], np.int32(row[j] & ~low | i))
            for y_bag in range(len(y_bags) - 1):
                j = _leader(row, y_bags[y_bag], y_bags[y_bag + 1])
                pairs[count, 0], pairs[count, 1], row[j] = i, j, _ABOVE_ALL
                count += 1
        for j in range(m if len(least) else 0):
            i = least[x_bag, j] & low
            if first <= i < stop and lower[i - top, j] != _ABOVE_ALL:
                pairs[count, 0], pairs[count, 1], lower[i - top, j] = i, j, _ABOVE_ALL
                count += 1
    return count


@njit(cache=True, nogil=True, **_OPTIONS)
def _scan(lower: Matrix, top: int, count: int, s: _Search) -> int:
    """List the pairs within their row's limit or their column's so far, while a row would fit."""
    m, x_bag, first, limits, is_tight = s.y_bags[-1], 0, top, s.limits, len(s.to_y) == 0
    while first < top + len(lower):
        x_bag = _bag_at(s.x_bags, x_bag, first)
        band = range(first, min(first + _BAND // m + 1, s.x_bags[x_bag + 1], top + len(lower)))
        first = band.stop
        if len(s.to_x):
            to_x = s.to_x[x_bag]
            if is_tight:
                for i in band:
                    row = lower[i - top]
                    for j in range(m):
                        to_x[j] = min(to_x[j], row[j])
            for j in range(m):
                limits[j] = _limit(to_x[j], s.y_slack[j], s.growth)
        for i in band:
            row = lower[i - top]
            for y_bag in range(len(s.y_bags) - 1):
                start, stop = s.y_bags[y_bag], s.y_bags[y_bag + 1]
                least = _least(row, start, stop, 0) if is_tight else s.to_y[y_bag, i]
                limit = _limit(least, s.x_slack[i], s.growth)
                for column in range(start, stop, LANES):
                    marks = _within(row, limits, limit, column, stop)
                    while marks:
                        j = column + _lowest_bit(marks)
                        s.pairs[count, 0], s.pairs[count, 1] = i, j
                        s.values[count] = _BELOW_ALL if row[j] <= limit else row[j]
                        count += 1
                        marks &= marks - 1
            if count + m > len(s.pairs):
                return count
    return count


@njit(cache=True, nogil=True, **_OPTIONS)
def _sift(count: int, s: _Search) -> int:
    """Drop the pairs that a later row of their bag has beaten."""
    kept = x_bag = 0
    for pair in range(count):
        i, j = s.pairs[pair, 0], s.pairs[pair, 1]
        x_bag = _bag_at(s.x_bags, x_bag, i)
        s.pairs[kept, 0], s.pairs[kept, 1] = i, j
        kept += s.values[pair] <= _limit(s.to_x[x_bag, j], s.y_slack[j], s.growth)
    return kept


@njit(fastmath={"reassoc", "contract"}, **_OPTIONS)
def _estimate(x: Matrix, y: Matrix) -> Any:
    """The squared distance of two rows, summed in any order. It rounds no worse than the kernel."""
    total = x.dtype.type(0)
    for k in range(len(x)):
        gap = x[k] - y[k]
        total += gap * gap
    return total


@njit(cache=True, nogil=True, **_OPTIONS)
def _sift_by_estimates(x: Matrix, y: Matrix, factor: float, count: int, s: _Search) -> int:
    """Drop the pairs that are beyond their limits by an estimate, unless that overflows."""
    kept = x_bag = y_bag = 0
    for pair in range(count):
        i, j = s.pairs[pair, 0], s.pairs[pair, 1]
        x_bag = _bag_at(s.x_bags, x_bag, i)
        y_bag = _bag_at(s.y_bags, y_bag if s.y_bags[y_bag] <= j else 0, j)
        limit = _limit(s.to_y[y_bag, i], s.x_slack[i], s.growth)
        if len(s.to_x):
            limit = max(limit, _limit(s.to_x[x_bag, j], s.y_slack[j], s.growth))
        estimate = _estimate(x[i], y[j])
        s.pairs[kept, 0], s.pairs[kept, 1] = i, j
        kept += estimate == np.inf or np.float32(estimate * factor).view(np.int32) <= limit
    return kept


@njit(inline="always")
def _limit_of(distance: float, factor: float, slack: float) -> Any:
    return np.float32(distance * factor + slack).view(np.int32)


@njit(cache=True, nogil=True, **_OPTIONS)
def _scan_landmarks(
    lower: Matrix,
    x: Matrix,
    first: int,
    y: Matrix,
    parts: Matrix,
    factor: float,
    slack: float,
    limits: Matrix,
    found: Nearest,
) -> int:
    """In each part, the landmark with the least L gives a row's limit. `reach` gives a column's."""
    cells, distances, reach, holders = found
    for j in range(len(y)):
        limits[j] = _limit_of(reach[1, j], factor, slack)
    count = 0
    for i in range(len(lower)):
        row, point = lower[i], x[i]
        for part in range(len(parts) - 1):
            start, stop = parts[part], parts[part + 1]
            cell = guess = _leader(row, start, stop)
            best = guessed = _distance(point, y[guess])
            limit = _limit_of(best, factor, slack)
            for column in range(start, stop, LANES):
                marks = _within(row, limits, limit, column, stop)
                while marks:
                    j = column + _lowest_bit(marks)
                    marks &= marks - 1
                    count += 1
                    distance = guessed if j == guess else _distance(point, y[j])
                    if distance < best or (distance == best and j < cell):
                        cell, best, limit = j, distance, _limit_of(distance, factor, slack)
                    if distance < reach[1, j]:
                        rank = 0 if distance < reach[0, j] else 1
                        reach[1, j], holders[1, j] = reach[0, j], holders[0, j]
                        reach[rank, j], holders[rank, j] = distance, first + i
                        limits[j] = _limit_of(reach[1, j], factor, slack)
            cells[first + i, part], distances[first + i, part] = cell, best
    return count
