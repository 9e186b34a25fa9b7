"""MILES: multiple instance learning via embedded instance selection."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from bagspace.bags import Bags
from bagspace.bags.segments import TABLE_SIZE, bag_runs, shares, singletons
from bagspace.distances.source import DistanceSource
from bagspace.learners.base.classifier import BagClassifier
from bagspace.learners.base.heads import class_signs
from bagspace.learners.solvers.arrays import Codes, Floats, to_dense
from bagspace.learners.solvers.one_norm import fit_one_norm
from bagspace.utils.machine import require_memory
from bagspace.utils.validation import check_choice, check_positive


@dataclass(eq=False, repr=False)
class MILES(BagClassifier):
    """MILES: describe a bag by its similarity to every training instance, and keep the useful few.

    This is the method of Chen, Bi and Wang (2006). A bag's similarity to a training instance t is
    the largest value of exp(−‖x − t‖² / σ²) among its own instances x. An SVM with an L1 penalty is
    fitted to these similarities, and gives most of them a weight of zero. The instances that keep a
    weight are called the concepts. Fitting holds a table of 8 bytes for each pair of a training
    instance and a training bag.

    ``instance_scores`` credits each concept's part of the score to the bag's most similar instance.
    The scores of a bag's instances add up to its own.

    Parameters
    ----------
    kernel : {"rbf", "linear"}, default="rbf"
        "rbf" is the similarity above. "linear" takes the largest inner product instead.
    sigma : float or "auto", default=10.0
        The width σ. "auto" is the root mean square of the distances from each training instance to
        its nearest neighbour in each training bag.
    C : float, default=1.0
        The cost of errors. Smaller values keep fewer concepts.
    costs : {"balanced", "plain"}, default="balanced"
        With "balanced", as in the MATLAB MIL toolbox, an error costs `C` divided by the size of its
        class, and a weight costs 1 divided by twice the number of training instances. "plain"
        minimises ‖w‖₁ + C Σ errors. If a class is rare, that may keep no concept, and every bag
        then has the same score.
    {scale, pos_label_to_explain}
    class_weight : "balanced" or dict, optional
        A factor on the cost of each class's errors. "balanced" changes nothing if `costs` is
        already "balanced".
    {n_jobs, source, device, use_covariates}

    Attributes
    ----------
    concepts_ : ndarray or sparse matrix of shape (n_concepts, n_features)
        The instances that were kept, after scaling.
    concept_rows_ : ndarray of shape (n_concepts,)
        Their rows in the ``instances`` of the training bags.
    coef_ : ndarray of shape (n_concepts,)
        The weight of each concept. With more than two classes, it has a column for each class.
    intercept_ : float
        The bias. With more than two classes, it is an array with a value for each class.
    sigma_ : float
        The width that was used, if the kernel is "rbf".

    Examples
    --------
    >>> bags = [[[0, 0], [5, 5]], [[1, 0], [5, 6]], [[0, 1], [1, 1]], [[0, 0]]]
    >>> MILES(sigma=1).fit(bags, [1, 1, 0, 0]).predict([[[0, 1], [5, 5]], [[1, 0]]]).tolist()
    [1, 0]
    """

    needs_pos_label = False
    _is_multiclass = True
    _keeps_instances = True

    kernel: str = "rbf"
    _: KW_ONLY
    sigma: float | str = 10.0
    C: float = 1.0
    costs: str = "balanced"
    n_jobs: int | None = None
    source: Any = None
    device: str = "cpu"

    def _fit(self, bags: Bags, y: Codes, weights: Floats) -> None:
        check_choice("kernel", self.kernel, ("rbf", "linear"))
        check_choice("costs", self.costs, ("balanced", "plain"))
        check_positive("C", self.C)
        if self.sigma != "auto":
            check_positive('sigma, unless it is "auto",', self.sigma)
        way_out = "Use fewer instances, or MInD with fewer prototypes."
        require_memory(8.0 * bags.n_instances * len(bags), "MILES's embedding", way_out)
        table = self._training_similarities(bags)
        solutions = [
            fit_one_norm(table.T, signs, self._error_costs(signs, weights, bags.n_instances))
            for signs in class_signs(y)
        ]
        coef, intercept = map(np.array, zip(*solutions, strict=True))
        self.concept_rows_ = rows = np.flatnonzero(coef.any(axis=0))
        self.concepts_, self._usual = bags.instances[rows], table[rows].mean(axis=1)
        self.coef_ = coef[0, rows] if len(coef) == 1 else coef[:, rows].T
        self.intercept_ = float(intercept[0]) if len(coef) == 1 else intercept

    def _error_costs(self, signs: Floats, weights: Floats, n_instances: int) -> Floats:
        """What each bag's error costs, where a weight costs 1."""
        if self.costs == "plain":
            return self.C * weights
        own = self._sample_weights
        costs = 2 * n_instances * self.C * (own if self.class_weight == "balanced" else weights)
        return costs / np.where(signs > 0, own[signs > 0].sum(), own[signs < 0].sum())

    def _training_similarities(self, bags: Bags) -> Floats:
        if self.kernel == "linear":
            return _largest_products(bags.instances, bags)
        table = self._distance_source().nearest(bags, bags, n_jobs=self.n_jobs)
        self.sigma_ = float((np.sqrt(table.mean()) or 1) if self.sigma == "auto" else self.sigma)
        return self._gaussian(table)

    def _gaussian(self, squared: Floats) -> Floats:
        squared *= -1 / self.sigma_**2
        return np.exp(squared, out=squared)

    def _similarities(self, bags: Bags) -> Floats:
        """A row per concept and a column per bag."""
        if self.kernel == "linear" or not len(self.concept_rows_):
            return _largest_products(self.concepts_, bags)
        concepts = singletons(self.concepts_)
        return self._gaussian(DistanceSource().nearest(concepts, bags, n_jobs=self.n_jobs))

    def _score(self, bags: Bags) -> Floats:
        return self._similarities(bags).T @ self.coef_ + self.intercept_

    def _score_instances(self, bags: Bags) -> Floats:
        usual_score, scores = self._usual @ self.coef_ + self.intercept_, []
        for run in bag_runs(bags, TABLE_SIZE // max(len(self.coef_), 1)):
            table = self._similarities(singletons(run.instances)).T
            terms = (shares(table, run, "max") * (table - self._usual)) @ self.coef_
            scores.append(
                terms + np.multiply.outer(1 / run.sizes[run.bag_of_instance], usual_score)
            )
        return np.concatenate(scores)


def _largest_products(points: Any, bags: Bags) -> Floats:
    """For each point and bag, the largest inner product with one of the bag's instances."""
    table = np.empty((points.shape[0], len(bags)))
    step = max(TABLE_SIZE // bags.n_instances, 1)
    for start in range(0, len(table), step):
        products = to_dense(points[start : start + step] @ bags.instances.T)
        table[start : start + step] = np.maximum.reduceat(products, bags.offsets[:-1], axis=1)
    return table
