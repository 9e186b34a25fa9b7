"""Scaling per fold."""

from bagspace.bags import Bags
from bagspace.bags.scaling import apply_scaling, learn_scaling
from bagspace.evaluation.splits import Indices


def scaled_on(bags: Bags, train: Indices) -> Bags:
    """Z-score all the bags by the training bags alone, so that the fold has one stored matrix."""
    return apply_scaling(bags, *learn_scaling(bags[train].instances))
