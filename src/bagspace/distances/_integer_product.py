"""PyTorch's product of int8 matrices on any device, and the rule for when to screen with it.

`torch._int_mm` is not public, so it is tried before it is trusted. Where it is missing, wrong or
slow, BLAS screens in float32 instead. No distance depends on which of them did.
"""

import sys
from collections.abc import Callable
from functools import cache, partial
from timeit import timeit
from typing import Any

import numpy as np

from bagspace.distances._work import Matrix, one_blas_thread
from bagspace.distances.kernels.bounds import MULTIPLE, WIDEST, IntegerProduct
from bagspace.utils.messages import option
from bagspace.utils.validation import import_extra

# In seconds: what importing PyTorch takes, and a gain that is too small to count towards that.
_IMPORT, _NEGLIGIBLE = 1.5, 0.02
# The seconds that int8 would have saved this process so far.
_forgone = 0.0


def integer_product(device: str, n_pairs: float, width: int, share: float) -> IntegerProduct | None:
    """The product with which to screen so many pairs of instances, or None if float32 is better.

    `share` is the share of the pairs that are nearest neighbours, and so are recomputed anyway.
    On the processor, PyTorch is imported only once this process has work that repays the import.
    """
    global _forgone
    gain = seconds_saved(n_pairs, width, share)
    if gain <= 0 or width > WIDEST:
        return None
    if device != "cpu":
        return _on_gpu(device)
    if gain < _NEGLIGIBLE or not _has_integer_instructions():
        return None
    _forgone += gain
    return _on_processor() if _forgone >= _IMPORT or sys.modules.get("torch") else None


def seconds_saved(n_pairs: float, width: int, share: float) -> float:
    """The time that int8 saves on the product, less what its looser bounds cost in recomputing."""
    # Nanoseconds, as measured on an EPYC with AVX-512.
    return 1e-9 * n_pairs * (0.006 * width - 0.2 - share * (20 + 0.08 * width))


@cache
def _has_integer_instructions() -> bool:
    """Without AVX-512 VNNI, PyTorch multiplies in a plain loop, since oneDNN would saturate."""
    from llvmlite.binding import get_host_cpu_features

    return bool(get_host_cpu_features().get("avx512vnni"))


@cache
def _on_processor() -> IntegerProduct | None:
    product = partial(_multiplier, "cpu")
    try:
        return product if _is_exact(product) and _is_fast(product) else None
    # No result needs PyTorch here, so the work goes on if it is missing or broken.
    except (ImportError, OSError, AttributeError, RuntimeError):
        return None


@cache
def _on_gpu(device: str) -> IntegerProduct:
    product, cause = partial(_multiplier, device), "its results are wrong"
    try:
        if _is_exact(product):
            return product
    except (AttributeError, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
    raise ValueError(
        f"PyTorch's int8 product does not work on {device} ({cause}). To compute the same "
        "distances on the processor, give " + option("device", "cpu")
    )


def _multiplier(device: str, y: Matrix, height: int) -> Callable[[Matrix], Matrix]:
    """An `IntegerProduct`, once it has its device.

    CUDA wants over 16 rows, the other sides in multiples of 8 and a contiguous result. Some
    versions of cuBLAS also want the left side stored by rows and the right side by columns.
    """
    torch = import_extra("torch", "deep", "Searching for nearest instances in int8")
    right = torch.from_numpy(y).to(device).T
    # A GPU writes fastest to pinned memory. The spare row is the memory that follows the result.
    shape, is_gpu = (height + 1, len(y)), device != "cpu"
    host = torch.empty(shape, dtype=torch.int32, device="cpu", pin_memory=is_gpu)
    result = torch.empty(shape, dtype=torch.int32, device=device) if is_gpu else host

    def multiply(x: Matrix) -> Matrix:
        # A thread's first call sets its number of threads, so it must come before the limit.
        torch.get_num_threads()
        with _openmp().limit(limits=1):
            torch._int_mm(torch.from_numpy(x).to(device), right, out=result[: len(x)])
        return host[: len(x)].copy_(result[: len(x)]).numpy()

    return multiply


@cache
def _openmp() -> Any:
    """PyTorch's threads. Unlike its own setting, a limit on these holds for the caller alone.

    With one thread, `n_jobs` counts all threads, and OpenMP starts none that a fork would miss.
    """
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="openmp")


def _is_exact(product: IntegerProduct) -> bool:
    """Whether it is right even for extreme values, whose partial sums would overflow 16 bits."""
    x = np.random.default_rng(0).integers(-127, 128, (2 * MULTIPLE, 8 * MULTIPLE), np.int8)
    x[0], x[1], x[2:MULTIPLE] = 127, -127, 127 * np.sign(x[2:MULTIPLE])
    return np.array_equal(product(x, len(x))(x), x.astype(np.int32) @ x.astype(np.int32).T)


def _is_fast(product: IntegerProduct) -> bool:
    """Whether it beats BLAS. With VNNI it takes a quarter of the time, and without it far more."""
    codes, (x, y) = np.ones((512, 512), np.int8), np.ones((2, 512, 512), np.float32)
    sides = partial(product(codes, len(codes)), codes), partial(np.matmul, x, y.T)
    with one_blas_thread():
        # In turns, so that a busy moment cannot hit all the trials of one side.
        trials = [[timeit(side, number=1) for side in sides] for _ in range(5)]
    integers, floats = np.min(trials, axis=0)
    return bool(integers < floats)
