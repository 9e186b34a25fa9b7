"""AutoMIL and its parts: the views of the bags, their classifiers, and the stacking."""

from bagspace.learners.auto import retired  # noqa: F401  (so that saved models find their views)
from bagspace.learners.auto.estimator import AutoMIL, AutoMILRegressor, AutoMILSurvival

__all__ = ["AutoMIL", "AutoMILRegressor", "AutoMILSurvival"]
