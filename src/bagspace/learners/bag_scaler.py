"""Z-scoring the features of bags."""

from typing import Any, Self

from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from bagspace.bags import Bags, as_bags
from bagspace.bags.scaling import apply_scaling, learn_scaling
from bagspace.learners.base.validation import (
    align_features,
    match_storage,
    record_features,
    with_bags_as_input,
)


class BagScaler(OneToOneFeatureMixin, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Give each feature mean 0 and variance 1 over all instances.

    Sparse bags are not centred, so that they stay sparse. A constant feature is not divided.
    float32 stays float32.

    Attributes
    ----------
    mean_ : ndarray of shape (n_features,) or None
        What is subtracted; None after fitting on sparse bags.
    scale_ : ndarray of shape (n_features,)
        What each feature is divided by.

    Examples
    --------
    >>> scaled = BagScaler().fit_transform([[[0, 7]], [[4, 7]]])
    >>> scaled.instances.tolist()
    [[-1.0, 0.0], [1.0, 0.0]]
    """

    def fit(self, bags: Any, y: Any = None) -> Self:
        """Learn each feature's mean and standard deviation."""
        bags = record_features(self, as_bags(bags))
        self.mean_, self.scale_ = learn_scaling(bags)
        return self

    def transform(self, bags: Any) -> Bags:
        """Return scaled bags with the same ids."""
        check_is_fitted(self)
        bags = align_features(self, as_bags(bags))
        if self.mean_ is not None:
            bags = match_storage(bags, sparse=False)
        return apply_scaling(bags, self.mean_, self.scale_)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Accept what a pipeline passes to all its steps. Bags are no table, and stay `Bags`."""
        return self

    def __sklearn_tags__(self) -> Any:
        return with_bags_as_input(super().__sklearn_tags__())
