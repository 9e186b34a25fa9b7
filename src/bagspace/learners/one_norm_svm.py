"""The 1-norm SVM, which gives most columns a weight of zero."""

from bagspace.learners.base.heads import LinearClassifier
from bagspace.learners.solvers.one_norm import fit_one_norm


class OneNormSVM(LinearClassifier):
    """A linear SVM with an L1 penalty. It classifies vectors, not bags.

    It minimises ‖w‖₁ + C Σ max(0, 1 − y (w·x + b)) exactly, as a linear programme. The dual has
    a variable per sample and a constraint per column, and only violated constraints are ever
    given to the solver, so tens of thousands of columns cost little. Where hundreds of them are
    kept, an interior-point method takes over, and equal columns may then share their weight.

    Parameters
    ----------
    C : float
        The cost of errors. Smaller values keep fewer columns.

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features), or (n_classes, n_features) against the rest
    intercept_ : ndarray of shape (1,) or (n_classes,)

    Examples
    --------
    >>> X = [[-2, 0.3], [-1, -0.2], [1, 0.1], [2, -0.4]]
    >>> OneNormSVM(C=10).fit(X, [0, 0, 1, 1]).coef_.round(6).tolist()
    [[1.0, 0.0]]
    """

    _solve = staticmethod(fit_one_norm)
