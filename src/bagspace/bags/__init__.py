"""Bags of instances: the container, its scaling, and arithmetic over each bag's rows."""

from bagspace.bags.container import Bags, as_bags

__all__ = ["Bags", "as_bags"]
