"""mi-SVM (Andrews, Tsochantaridis and Hofmann, 2003)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from bagspace.bags import Bags
from bagspace.bags.order import bag_order, in_order, row_order
from bagspace.bags.segments import bag_argmax
from bagspace.learners.base.classifier import InstanceLearner
from bagspace.learners.solvers.arrays import FEWER_INSTANCES, Codes, Floats, as_rows
from bagspace.learners.solvers.dual_svm import solve_dual
from bagspace.utils.machine import require_memory
from bagspace.utils.validation import check_count, check_positive


@dataclass(eq=False, repr=False, kw_only=True)
class MiSVM(InstanceLearner):
    """mi-SVM: a linear SVM on instances, which guesses the instances' labels as it goes.

    This is the method of Andrews, Tsochantaridis and Hofmann (2003). At first every instance has
    the label of its bag. Each round fits the SVM, and relabels the instances of the positive bags
    by its predictions. The highest-scoring instance of a positive bag always stays positive. The
    rounds end when no label changes. A bag gets the score of its highest-scoring instance.

    If positive instances are rare and no plane separates them, the best SVM has zero weights and
    calls everything negative. Its ranking of the bags then means little, so use
    ``class_weight="balanced"`` on such data.

    Parameters
    ----------
    C : float, default=1.0
        The cost of an instance's hinge loss. The bias is penalised like a weight, so sparse bags,
        which are not centred, give a slightly different plane from a dense copy of them.
    max_rounds : int, default=50
        The largest number of rounds of fitting and relabelling.
    tol : float, default=0.1
        The tolerance at which the SVM's solver stops.
    max_iter : int, default=1000
        The largest number of the solver's passes in one round. It is normal to reach this, and the
        next round continues from there.
    {scale, pos_label}
    class_weight : "balanced" or dict, optional
        A factor on `C` for the instances that have that class's label in the present round.
    random_state : int, RandomState or None, default=0
        The seed of the order in which the solver visits the instances.
    {use_covariates}

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
        The weight of each feature, in the units of the features as you gave them.
    intercept_ : float
        The bias. An instance x has the score ``x @ coef_ + intercept_``.
    instance_labels_ : ndarray of bool of shape (n_instances,)
        Whether each training instance was labelled positive in the end. A saved model lacks this.
    n_rounds_ : int
        The number of rounds that were run.
    {estimators_}

    Examples
    --------
    >>> model = MiSVM(C=10).fit([[[0], [9]], [[8], [1]], [[0], [1]], [[2], [1]]], [1, 1, 0, 0])
    >>> model.instance_labels_.astype(int).tolist()
    [0, 1, 1, 0, 0, 0, 0, 0]
    """

    C: float = 1.0
    max_rounds: int = 50
    tol: float = 0.1
    max_iter: int = 1000
    random_state: Any = 0

    def _fit(self, bags: Bags, y: Codes, weights: Floats) -> None:
        check_positive("C", self.C)
        check_positive("tol", self.tol)
        check_count("max_rounds", self.max_rounds)
        check_count("max_iter", self.max_iter)
        order, rows, size = bag_order(bags), row_order(bags), bags.matrix.size
        bags, y, weights = in_order(bags), y[order], weights[order]
        if not bags.is_sparse and bags.n_features > 2 * bags.n_instances:
            # The solution lies in the instances' span, where their inner products are the same.
            require_memory(32 * size, "A basis for the instances", "Use fewer features.")
            basis, spanned = np.linalg.qr(bags.instances.T.astype(np.float64))
            plane, labels = self._alternate(np.ascontiguousarray(spanned.T), bags, y, weights)
            self._normal = basis @ plane[:-1]
        else:
            require_memory(8 * size, "A float64 copy of the instances", FEWER_INSTANCES)
            plane, labels = self._alternate(
                bags.instances.astype(np.float64, copy=False), bags, y, weights
            )
            self._normal = plane[:-1]
        self._bias = float(plane[-1])
        self.instance_labels_ = labels[np.argsort(rows)]
        origin, unit = self._units()
        self.coef_ = self._normal / unit
        self.intercept_ = self._bias - float(origin @ self.coef_)

    def _forget_training(self) -> None:
        super()._forget_training()
        self.__dict__.pop("instance_labels_", None)

    def _alternate(
        self, instances: Any, bags: Bags, y: Codes, weights: Floats
    ) -> tuple[Floats, Any]:
        """Fit and relabel in turn; returns the last SVM's weights and bias, and the labels."""
        rows, norms = as_rows(instances), _squared_norms(instances) + 1
        in_positive_bag = np.repeat(y == 1, bags.sizes)
        positive_costs = self.C * np.repeat(weights, bags.sizes)
        negative_costs = np.where(in_positive_bag, self.C * weights[y == 0].mean(), positive_costs)
        labels = in_positive_bag
        alphas, plane = np.zeros(bags.n_instances), np.zeros(instances.shape[1] + 1)
        seeds = check_random_state(self.random_state)
        for done in range(self.max_rounds):
            self.n_rounds_ = done + 1
            signs, costs = 2.0 * labels - 1, np.where(labels, positive_costs, negative_costs)
            plane[:-1], plane[-1] = (alphas * signs) @ instances, alphas @ signs
            limits = float(self.tol), int(self.max_iter), int(seeds.randint(2**31 - 1))
            solve_dual(rows, norms, signs, costs, alphas, plane, *limits)
            scores = instances @ plane[:-1] + plane[-1]
            revised = in_positive_bag & (scores > 0)
            revised[bag_argmax(scores, bags.offsets)[y == 1]] = True
            flipped, labels = revised != labels, revised
            if not flipped.any():
                break
            alphas[flipped] = 0
        return plane, labels

    def _score_instances(self, bags: Bags) -> Floats:
        return bags.instances @ self._normal + self._bias


def _squared_norms(instances: Any) -> Floats:
    if isinstance(instances, np.ndarray):
        return np.einsum("ij,ij->i", instances, instances)
    return (instances * instances).sum(axis=1)
