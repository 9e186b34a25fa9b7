"""MILD at the level of instances."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import SVC

from bagspace.bags import Bags
from bagspace.bags.scaling import learn_scaling
from bagspace.bags.segments import TABLE_SIZE, bag_max, bag_runs
from bagspace.learners.base.classifier import InstanceLearner
from bagspace.learners.disambiguation import MILDClassifier
from bagspace.learners.solvers.arrays import Codes, Floats
from bagspace.utils.machine import require_memory

_FIRST_NEGATIVES = 300
# LibSVM's own tolerance on a margin.
_TOLERANCE = 1e-3
_WAY_OUT = "Use fewer instances, or MILDBag."


class MILDInstance(MILDClassifier, InstanceLearner):
    """MILD for instances: classify each instance, and give a bag the score of its best one.

    An instance is described by its distance to each training bag. :class:`MILDDisambiguation`
    chooses one instance of each positive bag, as Li and Yeung (2010) describe. An RBF SVM then
    separates those from all the instances of the negative bags, with equal weight on the two sides.
    This classifier is our reading of that paper, and may differ from the authors'.

    Parameters
    ----------
    C : float, default=10.0
        The SVM's cost of errors.
    gamma : float, optional
        The coefficient of the SVM's kernel. The default is 1 divided by the number of training
        bags.
    class_weight : "balanced" or dict, optional
        The weight of each class's errors in the choice of ``threshold_``.
    {criterion, scale, pos_label, n_jobs, source, device, use_covariates}

    Attributes
    ----------
    disambiguation_ : MILDDisambiguation
        The fitted first step, which holds the chosen instances. A saved model lacks this.
    support_vectors_, dual_coef_, intercept_ : ndarray, ndarray and float
        The fitted SVM, which works on standardised distances.
    threshold_ : float
        The value that is subtracted from the SVM's scores. It is the most accurate one on the
        training bags.
    {estimators_}

    Examples
    --------
    >>> bags = [[[0.0], [5.0]], [[5.1], [1.0]], [[0.0], [1.0]], [[0.5]]]
    >>> model = MILDInstance().fit(bags, [1, 1, 0, 0])
    >>> (model.instance_scores([[[0.3], [4.9]]])[0] > 0).tolist()
    [False, True]
    """

    _has_natural_zero = False
    _predicts_from = ("_bags",)

    def _fit(self, bags: Bags, y: Codes, weights: Floats) -> None:
        positives = self._start().fit(bags, y).concept_rows_
        negatives = bags.rows_of(np.flatnonzero(y == 0))
        require_memory(12.0 * bags.n_instances * len(bags), "MILD's table of distances", _WAY_OUT)
        table = self._distances(bags)
        self._mean, spread = learn_scaling(table)
        # With gamma folded into the scale, the kernel is exp(−‖u − v‖²).
        self._scale = spread / np.sqrt(self.gamma or 1 / len(bags))
        vectors = self._standard(table)
        del table
        support, self.dual_coef_, self.intercept_, scores = _fit_svm(
            vectors, positives, negatives, self.C
        )
        self.support_vectors_ = vectors[support]
        self._fitted_scores = bag_max(scores, bags.offsets)

    def _forget_training(self) -> None:
        super()._forget_training()
        for name in ("disambiguation_", "_fitted_scores"):  # They tell which bags are positive.
            self.__dict__.pop(name, None)

    def _distances(self, bags: Bags) -> Floats:
        table = self._distance_source().nearest(bags, self._bags, n_jobs=self.n_jobs)
        return np.sqrt(table, out=table)

    def _standard(self, table: Floats) -> NDArray[np.float32]:
        # LibSVM holds its kernel in float32 anyway.
        table -= self._mean
        table /= self._scale
        return table.astype(np.float32)

    def _training_scores(self, bags: Bags) -> Floats:
        return self._fitted_scores

    def _score_instances(self, bags: Bags) -> Floats:
        support, scores = self.support_vectors_.astype(np.float64), []
        for run in bag_runs(bags, TABLE_SIZE // max(support.shape)):
            vectors = self._standard(self._distances(run)).astype(np.float64)
            scores.append(_gaussian(vectors, support) @ self.dual_coef_)
        return np.concatenate(scores) + self.intercept_


def _gaussian(left: NDArray[Any], right: NDArray[Any]) -> NDArray[Any]:
    exponents = (2 * left) @ right.T
    exponents -= np.einsum("ij,ij->i", left, left)[:, None]
    exponents -= np.einsum("ij,ij->i", right, right)
    return np.exp(exponents, out=exponents)


def _fit_svm(
    vectors: NDArray[np.float32], positives: Codes, negatives: Codes, C: float
) -> tuple[Codes, Floats, float, Floats]:
    """Return the balanced SVM's support rows, their coefficients, its bias and all rows' scores.

    Most negatives are no support vectors. Only those that violate the margin join the working
    set, which gives the same SVM without the kernel among all instances.
    """
    total = len(positives) + len(negatives)
    balance = {1: total / (2 * len(positives)), 0: total / (2 * len(negatives))}
    svm = SVC(C=C, kernel="precomputed", class_weight=balance, tol=_TOLERANCE)
    new = np.concatenate([positives, negatives[:: -(-len(negatives) // _FIRST_NEGATIVES)]])
    active, kernel = new[:0], np.empty((0, len(vectors)), dtype=np.float32)
    while len(new):
        active = np.concatenate([active, new])
        require_memory(8.0 * len(active) * (len(vectors) + len(active)), "MILD's kernel", _WAY_OUT)
        kernel = np.vstack([kernel, _gaussian(vectors[new], vectors)])
        svm.fit(kernel.take(active, axis=1), np.arange(len(active)) < len(positives))
        coefficients = np.zeros(len(active))
        coefficients[svm.support_] = svm.dual_coef_[0]
        scores = np.einsum("i,ij->j", coefficients, kernel) + svm.intercept_[0]
        rest = np.setdiff1d(negatives, active)
        wrong = rest[scores[rest] > _TOLERANCE - 1]
        new = wrong[np.argsort(-scores[wrong], kind="stable")[: len(active) // 2]]
    return active[svm.support_], svm.dual_coef_[0], float(svm.intercept_[0]), scores
