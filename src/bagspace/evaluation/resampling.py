"""Bags of another size, or with another share of informative instances.

No instance is repeated or leaves its bag, so none comes to be on both sides of a split.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.bags import Bags
from bagspace.bags.order import row_order
from bagspace.bags.rows import take_rows
from bagspace.datasets.artificial import draw_instances
from bagspace.evaluation.records import Diluted, Redrawn, Resampling, Sampled
from bagspace.utils.hashing import seed_from

_Mask = NDArray[np.bool_]


def resample(
    bags: Bags,
    y: NDArray[Any],
    resampling: Resampling,
    seed: int,
    instance_labels: NDArray[Any] | None = None,
) -> Bags:
    """Draw each bag anew. Under one seed, a larger size of real bags includes the smaller ones.

    Covariates are dropped, so that only the instances can tell the classes apart.
    """
    rng = np.random.default_rng(seed_from(seed, "resampling"))
    match resampling:
        case Redrawn(problem, size, share):
            return Bags(draw_instances(problem, y, size, share, rng), bags.ids)
        case Sampled(size):
            every = np.ones(bags.n_instances, dtype=bool)
            return _keep(bags, _some(bags, every, size, rng))
        case Diluted(size):
            assert instance_labels is not None
            is_informative, is_positive = instance_labels == 1, (y == 1)[bags.bag_of_instance]
            kept = _some(bags, is_informative & is_positive, 1, rng)
            kept |= _some(bags, ~is_informative, size - is_positive, rng)
            # A bag that cannot be diluted is in no fold, but must not be left empty.
            is_usable = usable_bags(bags, y, resampling, instance_labels)
            return _keep(bags, kept | ~is_usable[bags.bag_of_instance])


def usable_bags(
    bags: Bags, y: NDArray[Any], resampling: Resampling, instance_labels: NDArray[Any] | None
) -> _Mask:
    """Mark the bags that have enough instances for this resampling.

    Diluted bags must all reach the same size, or their size would give the class away.
    """
    if not isinstance(resampling, Diluted):
        return np.ones(len(bags), dtype=bool)
    assert instance_labels is not None
    informative = np.bincount(bags.bag_of_instance[instance_labels == 1], minlength=len(bags))
    wanted = (y == 1).astype(np.int64)
    has_background = bags.sizes - informative >= resampling.size - wanted
    return np.asarray((informative >= wanted) & has_background)


def _some(bags: Bags, eligible: _Mask, most: Any, rng: np.random.Generator) -> _Mask:
    """Mark up to `most` of each bag's eligible instances, chosen at random."""
    owner, lots = bags.bag_of_instance, np.empty(bags.n_instances)
    lots[row_order(bags)] = rng.random(bags.n_instances)
    places = np.empty(bags.n_instances, dtype=np.int64)
    places[np.lexsort((lots, ~eligible, owner))] = np.arange(len(owner)) - bags.offsets[owner]
    return np.asarray(eligible & (places < most))


def _keep(bags: Bags, kept: _Mask) -> Bags:
    rows = np.flatnonzero(kept)
    offsets = np.searchsorted(rows, bags.offsets)
    return Bags.from_offsets(take_rows(bags.matrix, rows), offsets, bags.ids, copy=False)
