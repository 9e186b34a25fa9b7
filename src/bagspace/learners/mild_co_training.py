"""MILD's two views together, which can also learn from unlabelled bags."""

import numpy as np

from bagspace.bags import Bags
from bagspace.learners.base.co_training import SemiSupervised, co_train, fit_views
from bagspace.learners.disambiguation import MILDClassifier
from bagspace.learners.mild_bag import two_views
from bagspace.learners.solvers.arrays import Codes, Floats


class MILDCoTraining(SemiSupervised, MILDClassifier):
    """Score a bag by the mean of `MILDInstance` and `MILDBag`, which label bags for each other.

    If `fit` gets `unlabelled` bags, the two are co-trained (Blum and Mitchell, 1998). In each
    round, each labels the bags that it is surest of, up to a tenth of each class's present size,
    and both are refitted. This ends after ten rounds, or once half of the unlabelled bags have a
    label. It is our reading of the semi-supervised method of Li and Yeung (2010), and may differ
    from theirs.

    Parameters
    ----------
    C, gamma : float
        The cost of errors and the kernel width of both SVMs.
    class_weight : None, "balanced" or dict
        The weight of each class's errors.
    criterion, scale, pos_label, n_jobs, source, device
        As for `MILDDisambiguation`.
    {use_covariates}

    Attributes
    ----------
    views_ : list
        The fitted `MILDInstance` and `MILDBag`. They take scaled bags.
    n_guessed_ : int
        The number of unlabelled bags that were given a label.

    Examples
    --------
    >>> bags = [[[0.0], [5.0]], [[5.1], [1.0]], [[0.0], [1.0]], [[0.5]]]
    >>> model = MILDCoTraining().fit(bags, [1, 1, 0, 0], unlabelled=[[[4.8]], [[0.2]]])
    >>> model.predict([[[0.3], [4.9]], [[0.3]]]).tolist(), model.n_guessed_
    ([1, 0], 2)
    """

    def _fit(self, bags: Bags, y: Codes, weights: Floats, unlabelled: Bags | None = None) -> None:
        views, training = two_views(self), (bags, y, weights)
        if unlabelled is not None:
            training = co_train(views, *training, unlabelled)
        self.views_, self.n_guessed_ = fit_views(views, *training), len(training[0]) - len(bags)

    def _score(self, bags: Bags) -> Floats:
        return np.mean([view.decision_function(bags) for view in self.views_], axis=0)
