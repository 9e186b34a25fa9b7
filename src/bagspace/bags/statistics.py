"""Describing each bag by a row of numbers: eight statistics of each feature, and the bag's size."""

from collections.abc import Iterator
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from bagspace.bags import Bags
from bagspace.bags.order import rows_by_value
from bagspace.bags.rows import bag_blocks, densified, row_blocks
from bagspace.bags.segments import TABLE_SIZE
from bagspace.bags.survey import summaries

Floats = NDArray[np.float64]

QUANTILES = (0.0, 0.1, 0.5, 0.9, 1.0)
STATISTICS = (
    *("minimum", "10 % quantile", "median", "90 % quantile", "maximum"),
    *("mean", "standard deviation", "sum"),
)
MINIMUM, MAXIMUM, MEAN, DEVIATION, SUM = 0, 4, 5, 6, 7

# So many values fit in a processor's cache, where they are transposed and sorted fastest.
_BLOCK = 2**17
# For large bags: by the size of the sample and a bag's position, its statistics. All folds of a
# study then share one reading.
_KNOWN: WeakKeyDictionary[Bags, dict[tuple[int | None, int], Floats]] = WeakKeyDictionary()


def describe_bags(bags: Bags, sample: int | None = None) -> Any:
    """Return a row for each bag with the `STATISTICS` of its features, and last its size.

    Of d features, statistic s of feature j is in column s · d + j. Quantiles are interpolated, and
    the standard deviation divides by the bag's size, as NumPy does both by default. The table is a
    CSR array if the bags are sparse. Nothing in it depends on the order of a bag's instances.

    With `sample`, the three inner quantiles of a larger dense bag are **approximate**: they are
    those of so many of its instances. Bags that stay in their files then are not read whole.

    Examples
    --------
    >>> describe_bags(Bags([[[0], [10]]])).tolist()
    [[0.0, 1.0, 5.0, 9.0, 10.0, 5.0, 5.0, 10.0, 2.0]]
    """
    if bags.is_sparse:
        return _sparse_table(bags)
    table = np.empty((len(bags), len(STATISTICS) * bags.n_features + 1))
    table[:, -1] = bags.sizes
    if summaries(bags) is not None:
        for index in range(len(bags)):
            table[index, :-1] = _of_large_bag(bags, index, sample).ravel()
        return table
    for chosen in _of_equal_size(bags):
        values = bags.matrix[bags.rows_of(chosen)].reshape(len(chosen), -1, bags.n_features)
        found = _of_stack(values)
        if sample is not None and values.shape[1] > sample:
            rows = bags.matrix[_sampled_rows(bags[chosen], sample, bags.offsets[chosen])]
            inner = _of_stack(rows.reshape(len(chosen), sample, -1))
            found[:, MINIMUM + 1 : MAXIMUM] = inner[:, MINIMUM + 1 : MAXIMUM]
        table[chosen, :-1] = found.reshape(len(chosen), -1)
    return table


def _of_equal_size(bags: Bags) -> Iterator[NDArray[np.intp]]:
    """Yield the indices of a few bags at a time, which all have the same number of instances."""
    by_size, width = np.argsort(bags.sizes), 1 if bags.is_sparse else bags.n_features
    sizes, starts = np.unique(bags.sizes[by_size], return_index=True)
    for size, same in zip(sizes, np.split(by_size, starts[1:]), strict=True):
        for block in bag_blocks(size * np.arange(len(same) + 1), TABLE_SIZE // width):
            yield same[block]


def _of_stack(values: NDArray[Any]) -> Floats:
    """From an array of bags × instances × features, one of bags × statistics × features."""
    count, size, width = values.shape
    found, step = np.empty((count, len(STATISTICS), width)), max(_BLOCK // (count * size), 16)
    for start in range(0, width, step):
        block = values[..., start : start + step].mT.copy()
        found[..., start : start + step] = _of_last_axis(block).swapaxes(0, 1)
    return found


def _of_last_axis(values: NDArray[Any]) -> Floats:
    """The statistics, along a new first axis. This sorts `values` in place."""
    values.sort()
    size = values.shape[-1]
    places = np.array(QUANTILES) * (size - 1)
    below, above = (values[..., f(places).astype(int)].astype(float) for f in (np.floor, np.ceil))
    quantiles = np.moveaxis(below + (above - below) * (places % 1), -1, 0)
    # Measured from one of the values, a constant feature has exactly its mean, and no deviation.
    departures = values - below[..., [2]]
    shift = departures.mean(axis=-1)
    variance = np.einsum("...i,...i->...", departures, departures) / size - shift**2
    mean = below[..., 2] + shift
    return np.array([*quantiles, mean, np.sqrt(np.maximum(variance, 0)), mean * size])


def _sampled_rows(bags: Bags, sample: int, starts: Any) -> NDArray[np.int64]:
    """Rows at even steps through each bag's order by value. The bags begin at the rows `starts`."""
    steps = ((np.arange(sample) + 0.5) / sample * bags.sizes[:, None]).astype(np.int64)
    own = rows_by_value(bags)[bags.offsets[:-1, None] + steps]
    return np.asarray(own + (starts - bags.offsets[:-1])[:, None]).ravel()


def _of_large_bag(bags: Bags, index: int, sample: int | None) -> Floats:
    """A bag's statistics × features. Beside a sample, its summary has all but the quantiles."""
    known, key = _KNOWN.setdefault(bags.whole, {}), (sample, int(bags.positions[index]))
    if key in known:
        return known[key]
    if sample is None or bags.sizes[index] <= sample:
        found = _of_stack(bags[index][None])[0]
    else:
        bag = bags[[index]]
        (summary,) = summaries(bag) or []
        found = _of_stack(bags.matrix[_sampled_rows(bag, sample, bags.offsets[index])][None])[0]
        found[MINIMUM], found[MAXIMUM], found[MEAN] = summary.low, summary.high, summary.mean
        found[DEVIATION], found[SUM] = np.sqrt(summary.variance), summary.mean * bag.n_instances
    known[key] = found
    return found


def _sparse_table(bags: Bags) -> csr_array:
    """Only a feature that is not zero throughout a bag needs its statistics computed."""
    width, last = bags.n_features, len(STATISTICS) * bags.n_features
    entries = [(bags.sizes.astype(float), np.arange(len(bags)), np.full(len(bags), last))]
    for chosen in _of_equal_size(bags):
        size, cells = bags.sizes[chosen[0]], bags.matrix[bags.rows_of(chosen)].tocoo()
        bag, instance = np.divmod(cells.row.astype(np.int64), size)
        # `lines` has a row for each pair of a bag and a feature, with its values in that bag.
        pairs, pair = np.unique(bag * width + cells.col, return_inverse=True)
        lines = csr_array((cells.data, (pair, instance)), shape=(len(pairs), size))
        for rows in row_blocks(lines):
            found = _of_last_axis(densified(lines[rows]))
            statistic, line = np.nonzero(found)
            owner, feature = np.divmod(pairs[rows][line], width)
            entries.append((found[statistic, line], chosen[owner], statistic * width + feature))
    values, *places = map(np.concatenate, zip(*entries, strict=True))
    return csr_array((values, places), shape=(len(bags), last + 1))
