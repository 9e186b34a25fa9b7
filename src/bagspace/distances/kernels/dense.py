"""Squared Euclidean distances between dense rows, from direct differences.

A matrix product would lose the digits of near-duplicates, and its rounding varies with the
tiling. Here each value is the sum of its pair's squared differences in the order of the
features, whatever else is computed with it: all pairs, the least per bag, or a list of pairs.
A block of sums stays in vector registers, as in BLAS, at up to twice the time of the product.
"""

from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

from bagspace.bags.rows import frozen
from bagspace.distances._work import Matrix

# Five rows of 64 bytes leave just enough of AVX2's 16 registers for the operands.
_ROWS = 5
_BYTES = 64
# So many rows' distances to a panel stay in the first cache until they are reduced.
_STRIP = 32 * _ROWS
# Listed pairs are read in squares of so many pairs and features.
SIDE = 8
# Each sum waits for its last term, so two squares take turns.
_PAIRS = 2 * SIDE
# So many bytes of rows stay in the second cache while the panels pass by.
_CACHED = 2**19
# Where nothing is allocated, counting references would only cost time.
_OPTIONS: dict[str, Any] = {"_nrt": False}


def squared_distances(x: Matrix, y: Matrix, dtype: str) -> Matrix:
    """The distance from each row of `x` to each row of `y`; half the work if `x is y`."""
    lanes = _BYTES // np.dtype(dtype).itemsize
    result = np.empty((len(x), len(y)), dtype=dtype)
    panel = np.empty((x.shape[1], lanes), dtype=dtype)
    _sweep(frozen(x, dtype), frozen(y, dtype), panel, result, x is y)
    return result


def direct_minima(
    x: Matrix, y: Matrix, x_bags: Matrix, y_bags: Matrix, to_y: Matrix, to_x: Matrix
) -> None:
    """Lower `to_y[bag, i]` to the least distance from `x[i]` to that bag of `y`, and `to_x` alike.

    The bags are offsets. If `x is y`, half the pairs are visited,
    and the least distance is in one of the two tables.
    """
    is_half, x = x is y, frozen(x, to_y.dtype)
    y, lanes = x if is_half else frozen(y, to_y.dtype), _BYTES // x.itemsize
    shapes = (x.shape[1], lanes), (_STRIP, lanes), (lanes, _STRIP)
    panel, strip, turned = (aligned(shape, x.dtype) for shape in shapes)
    step = _STRIP * max(_CACHED // (_STRIP * x[0].nbytes), 3)
    _sweep_minima(x, y, x_bags, y_bags, (panel, strip, turned), to_y, to_x, step, is_half)


def listed_minima(
    x: Matrix, y: Matrix, x_bags: Matrix, y_bags: Matrix, to_y: Matrix, to_x: Matrix, pairs: Matrix
) -> None:
    """As `direct_minima`, over the listed (i, j) alone. Rows need at least `SIDE` features.

    They may be float32 where the tables are float64, which halves what is read from memory.
    """
    x_bag_of, y_bag_of = (np.arange(len(b) - 1).repeat(b[1:] - b[:-1]) for b in (x_bags, y_bags))
    _sweep_pairs(x, y, x_bag_of, y_bag_of, pairs, np.empty(_PAIRS, to_y.dtype), to_y, to_x)


def aligned(shape: tuple[int, int], dtype: Any) -> Matrix:
    """A vector that straddles two cache lines costs two loads."""
    size = shape[0] * shape[1] * dtype.itemsize
    room = np.empty(size + _BYTES, np.uint8)
    return np.ndarray(shape, dtype, room, -room.ctypes.data % _BYTES)


@cast(Any, intrinsic)
def _block(_context: Any, x: Any, first: Any, panel: Any, out: Any, column: Any, count: Any) -> Any:
    """Fill `count` columns of `_ROWS` rows of `out`. Rows past the end repeat the last one.

    Numba's loop vectoriser does not keep such a block in registers, hence LLVM's own terms.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        rows, columns, result = (
            context.make_array(signature.args[i])(context, builder, args[i]) for i in (0, 2, 3)
        )
        lanes = 8 * _BYTES // x.dtype.bitwidth
        vector = ir.VectorType(context.get_value_type(x.dtype), lanes)
        integer = args[1].type
        n_rows, n_features = cgutils.unpack_tuple(builder, rows.shape)
        width = cgutils.unpack_tuple(builder, result.shape)[1]
        last = builder.sub(n_rows, integer(1))
        indices = [builder.add(args[1], integer(i)) for i in range(_ROWS)]
        indices = [builder.select(builder.icmp_signed("<", i, last), i, last) for i in indices]

        def address(array: Any, row: Any, stride: Any, offset: Any) -> Any:
            return builder.gep(array.data, [builder.add(builder.mul(row, stride), offset)])

        def spread(value: Any) -> Any:
            empty = ir.VectorType(value.type, lanes)(ir.Undefined)
            one = builder.insert_element(empty, value, integer(0))
            return builder.shuffle_vector(one, empty, ir.VectorType(ir.IntType(32), lanes)(None))

        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in indices]
        with cgutils.for_range(builder, n_features) as loop:
            start = address(columns, loop.index, integer(lanes), integer(0))
            ys = _load(builder, start, vector)
            for row, total in zip(indices, sums, strict=True):
                xs = spread(builder.load(address(rows, row, n_features, loop.index)))
                _add_square(builder, total, builder.fsub(xs, ys))
            body = builder.block
        _forbid_unrolling(builder.module, body.terminator)
        targets = [address(result, row, width, args[4]) for row in indices]
        values = [builder.load(total) for total in sums]
        with builder.if_else(builder.icmp_signed("==", args[5], integer(lanes))) as (full, partial):
            with full:
                for value, target in zip(values, targets, strict=True):
                    _store(builder, value, target)
            with partial, cgutils.for_range(builder, args[5]) as lane:
                for value, target in zip(values, targets, strict=True):
                    one = builder.extract_element(value, lane.index)
                    builder.store(one, builder.gep(target, [lane.index]))

    return types.void(x, types.intp, panel, out, types.intp, types.intp), generate


def _forbid_unrolling(module: Any, back_edge: Any) -> None:
    """Unrolled, the loop runs out of registers and takes half as long again."""
    hint = module.add_metadata(["llvm.loop.unroll.disable"])
    # LLVM wants a loop's metadata to begin with a reference to itself.
    loop = ir.MDValue(module, [hint], name=str(len(module.metadata)))
    loop.operands = (loop, hint)
    back_edge.set_metadata("llvm.loop", loop)


@cast(Any, intrinsic)
def _pair_block(_context: Any, x: Any, y: Any, pairs: Any, first: Any, out: Any) -> Any:
    """Fill `out` with the distances of `_PAIRS` pairs. Pairs past the end repeat the last one."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        left, right, listed, result = (
            context.make_array(signature.args[i])(context, builder, args[i]) for i in (0, 1, 2, 4)
        )
        given, vector = (ir.VectorType(context.get_value_type(a.dtype), SIDE) for a in (x, out))
        integer = args[3].type
        width = cgutils.unpack_tuple(builder, left.shape)[1]
        last = builder.sub(cgutils.unpack_tuple(builder, listed.shape)[0], integer(1))

        def row(array: Any, pair: int, side: int) -> Any:
            index = builder.add(args[3], integer(pair))
            index = builder.select(builder.icmp_signed("<", index, last), index, last)
            place = builder.add(builder.mul(index, integer(2)), integer(side))
            number = builder.sext(builder.load(builder.gep(listed.data, [place])), integer)
            return builder.gep(array.data, [builder.mul(number, width)])

        rows = [(row(left, pair, 0), row(right, pair, 1)) for pair in range(_PAIRS)]
        totals = {p: cgutils.alloca_once_value(builder, vector(None)) for p in (0, SIDE)}

        def read(row: Any, start: Any) -> Any:
            return builder.fpext(_load(builder, builder.gep(row, [start]), given), vector)

        def gaps(pair: int, start: Any) -> list[Any]:
            """A vector per feature from `start`, with a lane per pair from `pair`."""
            square = [
                builder.fsub(*(read(r, start) for r in two)) for two in rows[pair : pair + SIDE]
            ]
            return _transposed(builder, square)

        with cgutils.for_range(builder, builder.sdiv(width, integer(SIDE))) as loop:
            for pair, total in totals.items():
                for gap in gaps(pair, builder.mul(loop.index, integer(SIDE))):
                    _add_square(builder, total, gap)
            body = builder.block
        _forbid_unrolling(builder.module, body.terminator)
        # The last read overlaps the one before. Adding zeros for the overlap changes no bit.
        overlap = builder.sub(integer(SIDE), builder.srem(width, integer(SIDE)))
        for pair, total in totals.items():
            for feature, gap in enumerate(gaps(pair, builder.sub(width, integer(SIDE)))):
                is_new = builder.icmp_signed(">=", integer(feature), overlap)
                _add_square(builder, total, builder.select(is_new, gap, vector(None)))
            _store(builder, builder.load(total), builder.gep(result.data, [integer(pair)]))

    return types.void(x, y, pairs, types.intp, out), generate


@cast(Any, intrinsic)
def _turn(_context: Any, strip: Any, first: Any, out: Any) -> Any:
    """Transpose the square of `strip` that begins at row `first`, into those columns of `out`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        source, target = (
            context.make_array(signature.args[i])(context, builder, args[i]).data for i in (0, 2)
        )
        lanes, integer = 8 * _BYTES // strip.dtype.bitwidth, args[1].type
        vector = ir.VectorType(context.get_value_type(strip.dtype), lanes)
        source = builder.gep(source, [builder.mul(args[1], integer(lanes))])
        target = builder.gep(target, [args[1]])
        starts = [builder.gep(source, [integer(row * lanes)]) for row in range(lanes)]
        columns = _transposed(builder, [_load(builder, start, vector) for start in starts])
        for lane, column in enumerate(columns):
            _store(builder, column, builder.gep(target, [integer(lane * _STRIP)]))

    return types.void(strip, types.intp, out), generate


@cast(Any, intrinsic)
def _collapse(_context: Any, strip: Any, start: Any, stop: Any) -> Any:
    """Put the minimum of the rows from `start` to `stop` into the first of them."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        lanes, integer = 8 * _BYTES // strip.dtype.bitwidth, args[1].type
        vector = ir.VectorType(context.get_value_type(strip.dtype), lanes)
        first = builder.gep(data, [builder.mul(args[1], integer(lanes))])
        least = cgutils.alloca_once_value(builder, vector([np.inf] * lanes))
        with cgutils.for_range(builder, builder.sub(args[2], args[1])) as loop:
            start = builder.gep(first, [builder.mul(loop.index, integer(lanes))])
            new = _load(builder, start, vector)
            builder.store(_smaller(builder, builder.load(least), new), least)
            body = builder.block
        _forbid_unrolling(builder.module, body.terminator)
        _store(builder, builder.load(least), first)

    return types.void(strip, types.intp, types.intp), generate


@cast(Any, intrinsic)
def _lower(_context: Any, least: Any, values: Any, count: Any) -> Any:
    """Lower the first `count` of `least` to `values`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        arrays = [context.make_array(signature.args[i])(context, builder, args[i]) for i in (0, 1)]
        lanes, integer = 8 * _BYTES // least.dtype.bitwidth, args[2].type
        scalar = context.get_value_type(least.dtype)
        whole = builder.and_(args[2], integer(-lanes))
        for start, stop, width in ((integer(0), whole, lanes), (whole, args[2], 1)):
            with cgutils.for_range_slice(builder, start, stop, integer(width)) as (at, _):
                places = [builder.gep(array.data, [at]) for array in arrays]
                old, new = (_load(builder, place, ir.VectorType(scalar, width)) for place in places)
                _store(builder, _smaller(builder, old, new), places[0])
                body = builder.block
            _forbid_unrolling(builder.module, body.terminator)

    return types.void(least, values, types.intp), generate


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _load(builder: Any, address: Any, vector: Any) -> Any:
    return builder.load(builder.bitcast(address, vector.as_pointer()), align=4)


def _store(builder: Any, value: Any, address: Any) -> None:
    builder.store(value, builder.bitcast(address, value.type.as_pointer()), align=4)


def _add_square(builder: Any, total: Any, gap: Any) -> None:
    """The one rounding step of every distance."""
    name = f"llvm.fmuladd.v{gap.type.count}{gap.type.element.intrinsic_name}"
    kind = ir.FunctionType(gap.type, [gap.type] * 3)
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    builder.store(builder.call(function, [gap, gap, builder.load(total)]), total)


def _transposed(builder: Any, rows: list[Any]) -> list[Any]:
    """Swap the off-diagonal blocks of side 1, then 2, and so on."""
    rows, n = list(rows), len(rows)
    mask = ir.VectorType(ir.IntType(32), n)
    for side in (1 << power for power in range(n.bit_length() - 1)):
        upper = mask([n + k - side if k & side else k for k in range(n)])
        lower = mask([n + k if k & side else k + side for k in range(n)])
        for i in (i for i in range(n) if not i & side):
            two = rows[i], rows[i + side]
            rows[i], rows[i + side] = (builder.shuffle_vector(*two, m) for m in (upper, lower))
    return rows


@njit(inline="always")
def _pack(y: Matrix, column: int, count: int, panel: Matrix) -> None:
    for lane in range(panel.shape[1]):
        row = column + min(lane, count - 1)
        for k in range(len(panel)):
            panel[k, lane] = y[row, k]


@njit(forceinline=True, **_OPTIONS)
def _bag_at(offsets: Matrix, bag: int, row: int) -> int:
    """The bag that holds `row`, which is `bag` or a later one."""
    while offsets[bag + 1] <= row:
        bag += 1
    return bag


@njit(cache=True, nogil=True)
def _sweep(x: Matrix, y: Matrix, panel: Matrix, out: Matrix, half: bool) -> None:
    lanes = panel.shape[1]
    for column in range(0, len(y), lanes):
        count = min(lanes, len(y) - column)
        _pack(y, column, count, panel)
        for first in range(0, column + count if half else len(x), _ROWS):
            _block(x, first, panel, out, column, count)
        for row in range(column if half else 0):
            for lane in range(count):
                out[column + lane, row] = out[row, column + lane]


@njit(cache=True, nogil=True, **_OPTIONS)
def _sweep_minima(
    x: Matrix,
    y: Matrix,
    x_bags: Matrix,
    y_bags: Matrix,
    scratch: tuple[Matrix, Matrix, Matrix],
    to_y: Matrix,
    to_x: Matrix,
    step: int,
    half: bool,
) -> None:
    panel, strip, turned = scratch
    lanes, first_x_bag = len(turned), 0
    for begin in range(0, len(x), step):
        first_x_bag, y_bag = _bag_at(x_bags, first_x_bag, begin), 0
        for column in range(begin if half else 0, len(y), lanes):
            count = min(lanes, len(y) - column)
            _pack(y, column, count, panel)
            x_bag, y_bag = first_x_bag, _bag_at(y_bags, y_bag, column)
            end = min(begin + step, column + count if half else len(x))
            for top in range(begin, end, _STRIP):
                rows = x[top : min(top + _STRIP, end)]
                for first in range(0, len(rows), _ROWS):
                    _block(rows, first, panel, strip, 0, lanes)
                for first in range(0, len(rows), lanes):
                    _turn(strip, first, turned)
                bag = y_bag
                for lane in range(count):
                    bag = _bag_at(y_bags, bag, column + lane)
                    _lower(to_y[bag, top:], turned[lane], len(rows))
                start = 0
                while start < len(rows):
                    x_bag = _bag_at(x_bags, x_bag, top + start)
                    stop = min(x_bags[x_bag + 1] - top, len(rows))
                    _collapse(strip, start, stop)
                    _lower(to_x[x_bag, column:], strip[start], count)
                    start = stop


@njit(cache=True, nogil=True, **_OPTIONS)
def _sweep_pairs(
    x: Matrix,
    y: Matrix,
    x_bag_of: Matrix,
    y_bag_of: Matrix,
    pairs: Matrix,
    found: Matrix,
    to_y: Matrix,
    to_x: Matrix,
) -> None:
    for first in range(0, len(pairs), _PAIRS):
        _pair_block(x, y, pairs, first, found)
        for k in range(min(_PAIRS, len(pairs) - first)):
            i, j = pairs[first + k, 0], pairs[first + k, 1]
            to_y[y_bag_of[j], i] = min(to_y[y_bag_of[j], i], found[k])
            to_x[x_bag_of[i], j] = min(to_x[x_bag_of[i], j], found[k])
