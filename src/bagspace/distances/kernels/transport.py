"""Exact optimal transport between uniform masses, for the many small problems of a tile.

Calling POT on such a problem costs up to twenty times what its solver takes. This is the method
of successive shortest paths on integer masses: each row in turn sends its mass along the cheapest
chain of reassignments that ends in a column with room. Indices are unsigned where that saves
Numba's check for negative ones.
"""

import math
from typing import Any, NamedTuple, cast

import numpy as np
from llvmlite import ir
from numba import njit, types, uint64
from numba.core import cgutils
from numba.cpython.unsafe import numbers
from numba.extending import intrinsic

from bagspace.distances._work import Matrix

_LANES = 4
_trailing_zeros: Any = numbers.trailing_zeros
# Nothing is allocated below, so counting references would only cost time.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
_INNER: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_part = njit(forceinline=True, **_INNER)


class _Scratch(NamedTuple):
    """Room for the largest problem. Rows are the larger bag; columns are padded to `_LANES`."""

    cost: Matrix  # rows × columns, flat
    flow: Matrix
    senders: Matrix  # per column, a bit for each row that sends to it; then the rows searched
    price: Matrix  # per column: added to its costs, it makes every flow a cheapest one
    room: Matrix  # per column: the mass that it still takes
    mass: Matrix  # per row: the mass still to be sent
    reach: Matrix  # per column: the cost of the cheapest chain found, before its price
    toll: Matrix  # per column: its price, or infinity once its chain is final
    step: Matrix  # per column: the steps taken before that, then the step that reaches it
    closed: Matrix  # the columns whose chains are final, and what these cost
    closed_at: Matrix
    row: Matrix  # per step of a search: the row, the column that it leaves, and the cost so far
    origin: Matrix
    spent: Matrix


def transport_costs(tile: Matrix, rows: Matrix, columns: Matrix, wanted: Matrix) -> Matrix:
    """The least mean cost in each `wanted` block of `tile`, cut at the offsets; 0 in the others."""
    result = np.zeros(wanted.shape)
    heights, widths = np.diff(rows)[:, None], np.diff(columns)
    n = int(np.maximum(heights, widths).max(where=wanted, initial=1))
    m = int(np.minimum(heights, widths).max(where=wanted, initial=1)) + _LANES
    lengths = {"cost": n * m, "flow": n * m, "senders": m * (n // 64 + 1)}
    kinds = dict.fromkeys(("flow", "room", "mass", "step", "closed", "row", "origin"), "i8")
    kinds["senders"] = "u8"
    arrays = (np.empty(lengths.get(f, n + _LANES), kinds.get(f, "f8")) for f in _Scratch._fields)
    _solve_blocks(tile, rows, columns, wanted, _Scratch(*arrays), result)
    return result


def _vectors(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    vector = ir.VectorType(ir.DoubleType(), _LANES)
    return builder.bitcast(builder.gep(data, [start]), vector.as_pointer())


def _spread(builder: Any, value: Any) -> Any:
    empty = ir.VectorType(value.type, _LANES)(ir.Undefined)
    one = builder.insert_element(empty, value, ir.IntType(32)(0))
    return builder.shuffle_vector(one, empty, ir.VectorType(ir.IntType(32), _LANES)(None))


@cast(Any, intrinsic)
def _relax(_context: Any, reach: Any, toll: Any, cost: Any, start: Any, spent: Any, m: Any) -> Any:
    """Lower `reach` to `spent + cost[start:]` and return the argmin of `reach + toll`.

    Numba's vectoriser gains nothing on loops this short, hence LLVM's own terms.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        integer = args[3].type
        reaches, tolls, costs = (
            _vectors(context, builder, signature.args[i], args[i], first)
            for i, first in enumerate((integer(0), integer(0), args[3]))
        )
        least = cgutils.alloca_once_value(builder, _spread(builder, args[4].type(math.inf)))
        where = cgutils.alloca_once_value(builder, _spread(builder, integer(0)))
        with cgutils.for_range(builder, builder.udiv(args[5], integer(_LANES))) as loop:
            old, price, new = (
                builder.load(builder.gep(array, [loop.index]), align=8)
                for array in (reaches, tolls, costs)
            )
            new = builder.fadd(new, _spread(builder, args[4]))
            new = builder.select(builder.fcmp_ordered("<", new, old), new, old)
            builder.store(new, builder.gep(reaches, [loop.index]), align=8)
            total, best = builder.fadd(new, price), builder.load(least)
            better = builder.fcmp_ordered("<", total, best)
            builder.store(builder.select(better, total, best), least)
            here = _spread(builder, loop.index)
            builder.store(builder.select(better, here, builder.load(where)), where)
        values = lowest = builder.load(least)
        for turn in (2, 1):
            order = ir.VectorType(ir.IntType(32), _LANES)([i ^ turn for i in range(_LANES)])
            other = builder.shuffle_vector(lowest, lowest, order)
            lowest = builder.select(builder.fcmp_ordered("<", other, lowest), other, lowest)
        hits = builder.bitcast(builder.fcmp_ordered("==", values, lowest), ir.IntType(_LANES))
        lane = builder.cttz(builder.zext(hits, integer), ir.IntType(1)(1))
        group = builder.extract_element(builder.load(where), lane)
        return builder.add(builder.mul(group, integer(_LANES)), lane)

    return types.intp(reach, toll, cost, types.intp, types.float64, types.intp), generate


@_part
def _search(s: _Scratch, first: int, width: int, words: int) -> int:
    """Dijkstra from row `first` to the nearest column with room. Updates the prices."""
    searched = width * words
    for j in range(width):
        s.reach[j], s.toll[j] = np.inf, s.price[j]
    for word in range(words):
        s.senders[uint64(searched + word)] = 0
    s.senders[uint64(searched + (first >> 6))] = uint64(1) << uint64(first & 63)
    s.row[0], s.spent[0] = first, 0.0
    n_steps, n_closed = np.int64(1), np.int64(0)
    end = _relax(s.reach, s.toll, s.cost, first * width, 0.0, width)
    while True:
        column = end
        j = uint64(column)
        s.step[j] = n_steps
        reached = s.reach[j]
        length = reached + s.price[j]
        if s.room[j] > 0:
            break
        s.closed[uint64(n_closed)], s.closed_at[uint64(n_closed)] = column, length
        n_closed += 1
        s.toll[j] = np.inf
        for word in range(words):
            new = s.senders[uint64(column * words + word)] & ~s.senders[uint64(searched + word)]
            s.senders[uint64(searched + word)] |= new
            while new:
                row = word * 64 + np.int64(_trailing_zeros(new))
                new &= new - uint64(1)
                spent = reached - s.cost[uint64(row * width + column)]
                k = uint64(n_steps)
                s.row[k], s.origin[k], s.spent[k] = row, column, spent
                n_steps += 1
                end = _relax(s.reach, s.toll, s.cost, row * width, spent, width)
        if end == column:
            end = _relax(s.reach, s.toll, s.cost, 0, np.inf, width)
    for i in range(n_closed):
        s.price[uint64(s.closed[i])] += length - s.closed_at[i]
    return end


@_part
def _send(s: _Scratch, end: int, mass: int, width: int, words: int) -> int:
    """Move as much of `mass` as fits along the chain that ends in column `end`."""
    amount, column = min(mass, s.room[uint64(end)]), end
    while True:
        # Finding the step again here is cheaper than recording it for every column in the search.
        least, step = np.inf, 0
        for i in range(s.step[uint64(column)]):
            reached = s.spent[i] + s.cost[uint64(s.row[i] * width + column)]
            step = i if reached < least else step
            least = reached if reached < least else least
        s.step[uint64(column)] = step
        if step == 0:
            break
        column = s.origin[uint64(step)]
        amount = min(amount, s.flow[uint64(s.row[uint64(step)] * width + column)])
    s.room[uint64(end)] -= amount
    column = end
    while True:
        k = uint64(s.step[uint64(column)])
        row = s.row[k]
        bit = uint64(1) << uint64(row & 63)
        s.flow[uint64(row * width + column)] += amount
        s.senders[uint64(column * words + (row >> 6))] |= bit
        if k == 0:
            return amount
        column = s.origin[k]
        left = s.flow[uint64(row * width + column)] - amount
        s.flow[uint64(row * width + column)] = left
        s.senders[uint64(column * words + (row >> 6))] ^= bit if left == 0 else uint64(0)


@_part
def _solve(s: _Scratch, n: int, m: int, width: int) -> float:
    divisor, words = math.gcd(n, m), (n + 63) >> 6
    for j in range(width):
        s.price[j], s.room[j] = (0.0 if j < m else np.inf), n // divisor
    for i in range(n):
        for j in range(width):
            s.price[j] -= s.cost[uint64(i * width + j)]
            s.flow[uint64(i * width + j)] = 0
    # Starting from the column means leaves shorter chains to find.
    for j in range(m):
        s.price[j] /= n
    for word in range(width * words):
        s.senders[word] = 0
    # What fits in each row's cheapest column needs no search.
    for i in range(n):
        for j in range(width):
            s.reach[j] = np.inf
        best = _relax(s.reach, s.price, s.cost, i * width, 0.0, width)
        amount = min(m // divisor, s.room[uint64(best)])
        s.flow[uint64(i * width + best)], s.mass[i] = amount, m // divisor - amount
        s.room[uint64(best)] -= amount
        s.senders[uint64(best * words + (i >> 6))] |= uint64(amount > 0) << uint64(i & 63)
    for i in range(n):
        while s.mass[i] > 0:
            s.mass[i] -= _send(s, _search(s, i, width, words), s.mass[i], width, words)
    total = 0.0
    for k in range(n * width):
        total += s.flow[k] * s.cost[k]
    return total / (n * m // divisor)


@_part
def _is_transposed(tile: Matrix, top: int, left: int, n: int, m: int) -> bool:
    """Choose the same orientation for a problem and its transpose, and so the same rounding."""
    if n == m:
        for i in range(n):
            for j in range(i):
                if tile[top + i, left + j] != tile[top + j, left + i]:
                    return tile[top + i, left + j] < tile[top + j, left + i]
    return n < m


@njit(cache=True, nogil=True, **_OPTIONS)
def _solve_blocks(
    tile: Matrix, rows: Matrix, columns: Matrix, wanted: Matrix, s: _Scratch, out: Matrix
) -> None:
    for a in range(len(rows) - 1):
        for b in range(len(columns) - 1):
            if not wanted[a, b]:
                continue
            top, left = rows[a], columns[b]
            n, m = rows[a + 1] - top, columns[b + 1] - left
            transposed = _is_transposed(tile, top, left, n, m)
            if transposed:
                n, m = m, n
            width = (m + _LANES - 1) // _LANES * _LANES
            largest = 0.0
            for i in range(n):
                for j in range(width):
                    p, q = (j, i) if transposed else (i, j)
                    cost = tile[uint64(top + p), uint64(left + q)] if j < m else 0.0
                    s.cost[uint64(i * width + j)] = cost
                    largest = max(largest, cost)
            while True:
                out[a, b] = value = _solve(s, n, m, width)
                # Costs that no optimal plan can afford would hide the small ones in rounding.
                cap = 2 * value * n * m
                if not 0 < cap < largest * 1e-2:
                    break
                largest = cap
                for k in range(n * width):
                    s.cost[k] = min(s.cost[k], cap)
