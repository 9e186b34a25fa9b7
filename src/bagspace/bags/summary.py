"""All that the checks and the simple learners need of a large bag, from one reading of it."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from bagspace.bags.rows import frozen, row_blocks, widened

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

# So many of the first features decide the order of instances and of bags.
LEADING = 4
# Each thread holds a bag, and more than these would only wait for the disk.
_MOST_THREADS = 4
_BLOCK = 2**16


@dataclass(frozen=True, eq=False)
class Summary:
    """One bag's statistics, which depend on no other bag.

    Attributes
    ----------
    low, high, mean, variance : ndarray of shape (n_features,)
        All are NaN for a feature that holds one.
    order : ndarray of shape (n_instances,)
        Its rows in the order of `bagspace.bags.order`.
    digest : uint64
        As from `bag_digests`.
    checksum : str
        Unlike the digest, it also changes with the order of the rows and with any last digit.
    """

    low: NDArray[Any]
    high: NDArray[Any]
    mean: NDArray[np.float64]
    variance: NDArray[np.float64]
    order: NDArray[Any]
    digest: np.uint64
    checksum: str

    @classmethod
    def of(cls, values: NDArray[Any]) -> Self:
        """Summarise the rows of a float16, float32 or float64 array."""
        from bagspace.bags._kernels import accumulate

        first, factors = widened(values[:1])[0], column_factors(values.shape[1])
        extremes, sums = np.array([first, first]), np.zeros((2, len(first)))
        origin, digests = first.astype(np.float64), np.empty(len(values), np.uint64)
        for rows in row_blocks(values, _BLOCK):
            block = frozen(widened(values[rows]), first.dtype)
            accumulate(block, factors, origin, extremes, sums, digests[rows])
        with np.errstate(over="ignore", invalid="ignore"):
            shift, squares = sums / len(values)
            mean, variance = origin + shift, np.maximum(squares - shift**2, 0)
        extremes[:, np.isnan(shift)] = np.nan
        order = np.lexsort((digests, *widened(values[:, :LEADING]).T))
        # A row's digest holds every digit of float32, and hashing the values takes far longer.
        exact = np.ascontiguousarray(values) if values.dtype == np.float64 else digests
        checksum = hashlib.sha256(exact.data)
        checksum.update(mean.data)
        return cls(
            *(extremes[0], extremes[1], mean, variance),
            order.astype(np.min_scalar_type(len(order))),
            mixed(digests).sum(),
            checksum.hexdigest(),
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The summary of a bag that is merged from several, whose rows stay together in `order`."""
        if len(parts) == 1:
            return parts[0]
        starts = np.cumsum([0, *(len(part.order) for part in parts)])
        digests, high = (np.array([getattr(p, name) for p in parts]) for name in ("digest", "high"))
        turns = np.lexsort((digests, *high[:, :LEADING].T))
        order = np.concatenate([starts[index] + parts[index].order for index in turns])
        return cls(
            np.min([part.low for part in parts], axis=0),
            high.max(axis=0),
            *pooled_moments([parts[index] for index in turns]),
            order.astype(np.min_scalar_type(len(order))),
            digests.sum(),
            hashlib.sha256("".join(part.checksum for part in parts).encode()).hexdigest(),
        )


def pooled_moments(parts: Sequence[Summary]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each feature's mean and variance over the instances of several bags."""
    shares = np.array([len(part.order) for part in parts], dtype=np.float64)[:, None]
    shares /= shares.sum()
    with np.errstate(over="ignore", invalid="ignore"):
        # Taken about the first bag's mean, they are exact for a constant feature.
        means = np.array([part.mean for part in parts]) - parts[0].mean
        shift = (shares * means).sum(axis=0)
        spreads = np.array([part.variance for part in parts]) + (means - shift) ** 2
        return parts[0].mean + shift, (shares * spreads).sum(axis=0)


def to_arrays(summaries: Sequence[Summary]) -> dict[str, NDArray[Any]]:
    """An array for each field, to be stored."""
    fields = {name: [getattr(one, name) for one in summaries] for name in vars(summaries[0])}
    orders = fields.pop("order")
    arrays = {name: np.array(values) for name, values in fields.items()}
    return arrays | {"order": np.concatenate(orders), "size": np.array([*map(len, orders)])}


def from_arrays(arrays: dict[str, NDArray[Any]]) -> list[Summary]:
    """Undo `to_arrays`."""
    fields: dict[str, Any] = dict(arrays, checksum=arrays["checksum"].tolist())
    fields["order"] = np.split(fields["order"], np.cumsum(fields.pop("size"))[:-1])
    rows = zip(*fields.values(), strict=True)
    return [Summary(**dict(zip(fields, row, strict=True))) for row in rows]


def in_threads(function: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
    """Apply a function to each item, on a few of the cores that this process may use."""
    from joblib import cpu_count

    with ThreadPoolExecutor(min(cpu_count(), _MOST_THREADS)) as pool:
        return list(pool.map(function, items))


def column_factors(count: int) -> NDArray[np.uint64]:
    """The odd number by which a digest multiplies the bits of each column."""
    return mixed(np.arange(count, dtype=np.uint64)) | np.uint64(1)


def mixed(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """A step of SplitMix64. Without it, two instances could swap a feature's values unnoticed."""
    values = values + 0x9E3779B97F4A7C15
    values = (values ^ (values >> 30)) * 0xBF58476D1CE4E5B9
    values = (values ^ (values >> 27)) * 0x94D049BB133111EB
    values ^= values >> 31
    return values
