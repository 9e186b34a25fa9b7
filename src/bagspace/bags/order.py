"""An order of bags and instances that rests on their values, and not on how they were listed.

Whatever is drawn at random is drawn in it. It goes by the first few features, which keep their
order in any unit, and breaks ties by digests.
"""

from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from bagspace.bags import Bags
from bagspace.bags.container import some_rows
from bagspace.bags.digests import bag_digests, row_keys
from bagspace.bags.summary import LEADING
from bagspace.bags.survey import summaries

Order = NDArray[np.int64]

_WITHIN_BAGS: WeakKeyDictionary[Bags, Order] = WeakKeyDictionary()


def bag_order(bags: Bags) -> Order:
    """The bags' indices. Bags of objects, and equal bags, stay as they were listed."""
    if not bags.is_vector:
        return np.arange(len(bags))
    if (known := summaries(bags)) is not None:
        largest = np.array([summary.high[:LEADING] for summary in known])
    else:
        leading, whole = row_keys(bags.whole)[1], bags.whole
        largest = np.maximum.reduceat(leading, whole.offsets[:-1])[bags.positions]
    return np.lexsort((bag_digests(bags), *largest.T))


def rows_by_value(bags: Bags) -> Order:
    """The rows of `instances`, with each bag in its place and its own rows ordered by value."""
    if (known := summaries(bags)) is not None:
        starts = zip(bags.offsets[:-1], known, strict=True)
        return np.concatenate([start + summary.order for start, summary in starts])
    if (whole := bags.whole) not in _WITHIN_BAGS:
        digests, leading = row_keys(whole)
        _WITHIN_BAGS[whole] = np.lexsort((digests, *leading.T, whole.bag_of_instance))
    rows = whole.rows_of(bags.positions)
    return np.arange(bags.n_instances) + (_WITHIN_BAGS[whole][rows] - rows)


def row_order(bags: Bags) -> Order:
    """The rows of `instances`, bag after bag in `bag_order`."""
    return rows_by_value(bags)[bags.rows_of(bag_order(bags))]


def in_order(bags: Bags) -> Bags:
    """The instances alone, in `row_order`, for a solver whose path depends on their order."""
    offsets = np.r_[0, np.cumsum(bags.sizes[bag_order(bags)])]
    instances = some_rows(bags.matrix, row_order(bags), is_run=False)
    return Bags.from_offsets(instances, offsets, feature_names=bags.feature_names, copy=False)
