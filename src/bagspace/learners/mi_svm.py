"""mi-SVM (Andrews, Tsochantaridis and Hofmann, 2003)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from bagspace.bags import Bags
from bagspace.bags.order import bag_order, in_order, row_order
from bagspace.bags.segments import bag_argmax
from bagspace.learners.base.classifier import InstanceLearner
from bagspace.learners.base.validation import check_count, check_positive
from bagspace.learners.solvers.arrays import Codes, Floats, as_rows
from bagspace.learners.solvers.dual_svm import solve_dual
from bagspace.utils.machine import require_memory


@dataclass(eq=False, repr=False, kw_only=True)
class MiSVM(InstanceLearner):
    """A linear SVM on instances whose labels it revises itself.

    Instances start with their bag's label. Each round fits the SVM and relabels the instances
    of positive bags by it, keeping each bag's top instance positive, until no label changes.
    A bag scores as its top instance.

    Parameters
    ----------
    C : float
        The cost of an instance's hinge loss.
    max_rounds : int
        The most rounds of fitting and relabelling.
    tol, max_iter : float, int
        The SVM solver's tolerance, and its most passes in a round. Reaching them is normal:
        the next round goes on from there.
    {scale, pos_label}
    class_weight : "balanced" or dict, optional
        Multiplies C for the instances that have that class's label at the time.
    random_state : int, RandomState or None
        Orders the solver's passes.
    {use_covariates}

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
    intercept_ : float
        An instance x, in the units in which it was given, scores `x @ coef_ + intercept_`.
    instance_labels_ : ndarray of bool of shape (n_instances,)
        Which training instances were positive in the end.
    n_rounds_ : int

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
            require_memory(8 * size, "The instances in float64", "Use fewer instances.")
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
