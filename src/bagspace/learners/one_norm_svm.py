"""The 1-norm SVM, which gives most columns a weight of zero."""

from bagspace.learners.base.heads import LinearClassifier
from bagspace.learners.solvers.one_norm import fit_one_norm


class OneNormSVM(LinearClassifier):
    """A linear SVM with an L1 penalty, which gives most columns a weight of zero.

    It classifies ordinary vectors, and not bags. :class:`MILES` uses the same solver. It minimises
    ‖w‖₁ + C Σ max(0, 1 − y (w·x + b)) exactly, as a linear programme. Columns enter that programme
    only when they could improve it, so tens of thousands of them cost little. If hundreds are kept,
    an interior-point method takes over, and equal columns may then share their weight.

    Parameters
    ----------
    C : float, default=1.0
        The cost of errors. Smaller values keep fewer columns.

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features), or (n_classes, n_features)
        The weight of each column. With more than two classes, each is fitted against the rest.
    intercept_ : ndarray of shape (1,), or (n_classes,)
        The bias.

    Examples
    --------
    >>> X = [[-2, 0.3], [-1, -0.2], [1, 0.1], [2, -0.4]]
    >>> OneNormSVM(C=10).fit(X, [0, 0, 1, 1]).coef_.round(6).tolist()
    [[1.0, 0.0]]
    """

    _solve = staticmethod(fit_one_norm)
