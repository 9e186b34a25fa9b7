"""An SVM on the normalised set kernel."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from bagspace.bags import Bags
from bagspace.learners.base.classifier import BagClassifier
from bagspace.learners.base.heads import class_signs
from bagspace.learners.solvers.arrays import Codes, Floats
from bagspace.utils.validation import check_positive


@dataclass(eq=False, repr=False, kw_only=True)
class SetKernelSVM(BagClassifier):
    """An SVM on the set kernel, which sums an RBF kernel over all pairs of two bags' instances.

    This is the method of Gärtner, Flach, Kowalczyk and Smola (2002). The kernel is normalised, so
    that each bag has a similarity of 1 to itself.

    Parameters
    ----------
    {C_of_kernel, gamma, scale, ignored_pos_label, class_weight, n_jobs, source, use_covariates}

    Attributes
    ----------
    {support_bags_, dual_coef_, gamma_}

    Examples
    --------
    >>> bags = [[[0.0], [5.0]], [[5.1], [1.0]], [[0.0], [1.0]], [[0.5]]]
    >>> SetKernelSVM().fit(bags, [1, 1, 0, 0]).predict([[[0.3], [4.9]], [[0.3]]]).tolist()
    [1, 0]
    """

    needs_pos_label = False
    _is_multiclass = True
    _weighting: ClassVar[str] = "uniform"

    C: float = 10.0
    gamma: float | str | None = None
    n_jobs: int | None = None
    source: Any = None

    def _fit(self, bags: Bags, y: Codes, weights: Floats) -> None:
        check_positive("C", self.C)
        self.gamma_ = self._width(bags)
        kernel, problems = self._kernel(bags, bags), class_signs(y)
        coef, intercept = np.zeros((len(bags), len(problems))), np.zeros(len(problems))
        for k, signs in enumerate(problems):
            svm = SVC(C=self.C, kernel="precomputed").fit(kernel, signs, sample_weight=weights)
            coef[svm.support_, k], intercept[k] = svm.dual_coef_[0], svm.intercept_[0]
        support = np.flatnonzero(coef.any(axis=1))
        self.support_bags_ = bags[support]
        self.dual_coef_ = coef[support, 0] if len(problems) == 1 else coef[support]
        self.intercept_ = float(intercept[0]) if len(problems) == 1 else intercept

    def _width(self, bags: Bags) -> float:
        if self.gamma is None:
            return 1 / bags.n_features
        if self.gamma == "auto":
            total = StandardScaler(with_mean=False).fit(bags.instances).var_.sum()
            return float(2.0 ** -np.rint(np.log2(total or 1)))
        check_positive('gamma, unless it is "auto",', self.gamma)
        return float(self.gamma)

    def _score(self, bags: Bags) -> Floats:
        return self._kernel(bags, self.support_bags_) @ self.dual_coef_ + self.intercept_

    def _kernel(self, bags: Bags, others: Bags) -> Floats:
        return self._distance_source().kernel(
            bags, others, gamma=self.gamma_, weighting=self._weighting, n_jobs=self.n_jobs
        )
