"""AutoMIL and its parts: the views of the bags, their classifiers, and the stacking."""

from bagspace.learners.auto.estimator import AutoMIL

__all__ = ["AutoMIL"]
