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
    """A transformer that z-scores each feature over all the instances of the training bags.

    It is the ``StandardScaler`` of bags. Sparse bags are not centred, so that they stay sparse. A
    constant feature is not divided, and bags in float32 stay in float32. The learners already scale
    their bags in this way, unless you give them ``scale=None``.

    Attributes
    ----------
    mean_ : ndarray of shape (n_features,), or None
        What is subtracted from each feature. It is None if the training bags were sparse.
    scale_ : ndarray of shape (n_features,)
        What each feature is divided by.

    Examples
    --------
    >>> scaled = BagScaler().fit_transform([[[0, 7]], [[4, 7]]])
    >>> scaled.instances.tolist()
    [[-1.0, 0.0], [1.0, 0.0]]
    """

    def fit(self, bags: Any, y: Any = None) -> Self:
        """Learn each feature's mean and standard deviation.

        Parameters
        ----------
        bags : Bags, or list of 2-D arrays or sparse matrices
            The training bags.
        y : None
            This is ignored, and is accepted because a pipeline passes it.
        """
        bags = record_features(self, as_bags(bags))
        self.mean_, self.scale_ = learn_scaling(bags)
        return self

    def transform(self, bags: Any) -> Bags:
        """Return the bags with scaled features. Their ids, groups and covariates stay the same.

        Parameters
        ----------
        bags : Bags, or list of 2-D arrays or sparse matrices
            Bags with the features of the training bags.
        """
        check_is_fitted(self)
        bags = align_features(self, as_bags(bags))
        if self.mean_ is not None:
            bags = match_storage(bags, sparse=False)
        return apply_scaling(bags, self.mean_, self.scale_)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Do nothing, since bags are not a table and always stay :class:`~bagspace.Bags`.

        Parameters
        ----------
        transform : str, optional
            This is ignored, and is accepted because a pipeline passes it to all its steps.
        """
        return self

    def __sklearn_tags__(self) -> Any:
        return with_bags_as_input(super().__sklearn_tags__())
