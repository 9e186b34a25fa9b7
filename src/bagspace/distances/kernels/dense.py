"""Squared Euclidean distances between dense rows, from direct differences.

A matrix product would lose the digits of near-duplicates, and its rounding varies with the
tiling. Here each value is the sum of its pair's squared differences in the order of the
features, whatever else is computed with it. Keeping a block of sums in vector registers, as BLAS
does, makes that about as fast as the product.
"""

from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

from bagspace.distances._work import Matrix

# Five rows of 64 bytes leave just enough of AVX2's 16 registers for the operands.
_ROWS = 5
_BYTES = 64


def squared_distances(x: Matrix, y: Matrix, dtype: str) -> Matrix:
    """The distance from each row of `x` to each row of `y`; half the work if `x is y`."""
    lanes = _BYTES // np.dtype(dtype).itemsize
    result = np.empty((len(x), len(y)), dtype=dtype)
    panel = np.empty((x.shape[1], lanes), dtype=dtype)
    _sweep(_readonly(x, dtype), _readonly(y, dtype), panel, result, x is y)
    return result


def _readonly(rows: Matrix, dtype: str) -> Matrix:
    view = np.ascontiguousarray(rows, dtype=dtype).view()
    view.flags.writeable = False
    return view


@cast(Any, intrinsic)
def _block(_context: Any, x: Any, first: Any, panel: Any, out: Any, column: Any, count: Any) -> Any:
    """Fill `count` columns of `_ROWS` rows of `out`. Rows past the end repeat the last one.

    Numba's loop vectoriser does not keep such a block in registers, hence LLVM's own terms.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        rows, columns, result = (
            context.make_array(signature.args[i])(context, builder, args[i]) for i in (0, 2, 3)
        )
        lanes, size = 8 * _BYTES // x.dtype.bitwidth, x.dtype.bitwidth // 8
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

        def call(name: str, returns: Any, *values: Any) -> Any:
            kind = ir.FunctionType(returns, [value.type for value in values])
            return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)

        suffix = f"v{lanes}f{x.dtype.bitwidth}"
        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in indices]
        with cgutils.for_range(builder, n_features) as loop:
            start = address(columns, loop.index, integer(lanes), integer(0))
            ys = builder.load(builder.bitcast(start, vector.as_pointer()), align=size)
            for row, total in zip(indices, sums, strict=True):
                xs = spread(builder.load(address(rows, row, n_features, loop.index)))
                gap = builder.fsub(xs, ys)
                added = call(f"llvm.fmuladd.{suffix}", vector, gap, gap, builder.load(total))
                builder.store(added, total)
            body = builder.block
        _forbid_unrolling(builder.module, body.terminator)
        targets = [address(result, row, width, args[4]) for row in indices]
        values = [builder.load(total) for total in sums]
        with builder.if_else(builder.icmp_signed("==", args[5], integer(lanes))) as (full, partial):
            with full:
                for value, target in zip(values, targets, strict=True):
                    builder.store(value, builder.bitcast(target, vector.as_pointer()), align=size)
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


@njit(cache=True, nogil=True)
def _sweep(x: Matrix, y: Matrix, panel: Matrix, out: Matrix, half: bool) -> None:
    n_features, lanes = panel.shape
    for column in range(0, len(y), lanes):
        count = min(lanes, len(y) - column)
        for lane in range(lanes):
            row = column + min(lane, count - 1)
            for k in range(n_features):
                panel[k, lane] = y[row, k]
        for first in range(0, column + count if half else len(x), _ROWS):
            _block(x, first, panel, out, column, count)
        for row in range(column if half else 0):
            for lane in range(count):
                out[column + lane, row] = out[row, column + lane]
