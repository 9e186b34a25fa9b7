"""MILD's two views together, which can also learn from unlabelled bags."""

import numpy as np

from bagspace.bags import Bags
from bagspace.learners.base.co_training import SemiSupervised, co_train, fit_views
from bagspace.learners.disambiguation import MILDClassifier
from bagspace.learners.mild_bag import two_views
from bagspace.learners.solvers.arrays import Codes, Floats


class MILDCoTraining(SemiSupervised, MILDClassifier):
    """The mean of :class:`MILDInstance` and :class:`MILDBag`, which can learn from unlabelled bags.

    If ``fit`` is given ``unlabelled`` bags, the two classifiers label them for each other, which is
    called co-training (Blum and Mitchell, 1998). In each round, each classifier labels the bags
    that it is surest of, up to a tenth of each class's present size, and both are then refitted.
    This ends after ten rounds, or once half of the unlabelled bags have a label.

    Wrong guesses can do harm, so compare the result with a fit to the labelled bags alone. This is
    our reading of the semi-supervised method of Li and Yeung (2010), and may differ from theirs.

    Parameters
    ----------
    C : float, default=10.0
        The cost of errors in both SVMs.
    gamma : float, optional
        The coefficient of both SVMs' kernels. The default is 1 divided by each one's number of
        columns.
    {criterion, scale, pos_label, class_weight, n_jobs, source, device, use_covariates}

    Attributes
    ----------
    views_ : list
        The fitted :class:`MILDInstance` and :class:`MILDBag`. They take bags that are already
        scaled.
    n_guessed_ : int
        The number of unlabelled bags that were given a label.
    {estimators_}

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
