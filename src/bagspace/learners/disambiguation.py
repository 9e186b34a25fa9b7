"""MILD's disambiguation, and the base of the two classifiers that build on it."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from bagspace.bags import Bags
from bagspace.bags.segments import TABLE_SIZE, bag_max, bag_runs, singletons, tie_width
from bagspace.distances.source import DistanceSource
from bagspace.learners.base.classifier import BagClassifier
from bagspace.learners.base.estimator import BagEstimator
from bagspace.learners.solvers.arrays import Codes, Floats, to_dense
from bagspace.tasks.labels import bag_weights, encode_labels, positive_index
from bagspace.utils.validation import check_choice, check_positive


@dataclass(eq=False, repr=False)
class MILDDisambiguation(TransformerMixin, BagEstimator):
    """A transformer that chooses the instance of each positive bag that best explains its label.

    This is the first step of MILD (Li and Yeung, 2010). Each instance of a positive bag suggests a
    rule: a bag is positive if it comes within some distance of this instance. The best training
    accuracy of that rule is the instance's precision, which the paper calls P*. Each positive bag
    keeps its instance with the highest precision. Ties go to the larger gap between the classes'
    mean distances, and then by the instances' values, so the order of the rows does not matter.

    Parameters
    ----------
    {criterion, scale, pos_label, n_jobs, source, device}

    Attributes
    ----------
    concepts_ : Bags
        The chosen instances after scaling. Each is a bag of one, with the id of the bag it came
        from.
    concept_rows_ : ndarray of shape (n_positive_bags,)
        Their rows in the ``instances`` of the training bags. A saved model lacks this.
    precision_ : ndarray of shape (n_positive_bags,)
        The precision of each chosen instance.

    Examples
    --------
    >>> bags = [[[0.0], [5.0]], [[5.1], [1.0]], [[0.0], [1.0]], [[0.5]]]
    >>> found = MILDDisambiguation(scale=None).fit(bags, [1, 1, 0, 0])
    >>> found.concepts_.instances.tolist(), found.precision_.tolist()
    ([[5.0], [5.1]], [1.0, 1.0])
    """

    needs_pos_label = True

    criterion: str = "accuracy"
    _: KW_ONLY
    pos_label: Any = None
    n_jobs: int | None = None
    source: Any = None
    device: str = "cpu"

    def fit(self, bags: Any, y: Any) -> Self:
        """Choose an instance from each positive bag.

        Parameters
        ----------
        bags : Bags, or list of 2-D arrays or sparse matrices
            The training bags.
        y : array-like of shape (n_bags,)
            Their labels, which must be of two classes.
        """
        self.fit_transform(bags, y)
        return self

    def fit_transform(self, bags: Any, y: Any = None) -> Floats:
        """Fit, and return the training bags' distances, which fitting has already computed.

        Parameters
        ----------
        bags : Bags, or list of 2-D arrays or sparse matrices
            The training bags.
        y : array-like of shape (n_bags,)
            Their labels, which must be of two classes.
        """
        check_choice("criterion", self.criterion, ("accuracy", "balanced_accuracy"))
        bags = self._learn_input(bags)
        classes, codes = encode_labels(y, bags.ids)
        if len(classes) > 2:
            raise ValueError(f"MILDDisambiguation takes two classes, not {len(classes)}")
        is_positive = codes == positive_index(self, classes)
        weights = bag_weights(None if self.criterion == "accuracy" else "balanced", classes, codes)
        positives, source = bags[is_positive], self._distance_source()
        kept, precisions, distances, first = [], [], [], 0
        for run in bag_runs(positives, TABLE_SIZE // len(bags)):
            table = np.sqrt(source.nearest(run, bags, n_jobs=self.n_jobs))
            precision = _best_accuracy(table, is_positive, weights)
            gap = table[:, ~is_positive].mean(axis=1) - table[:, is_positive].mean(axis=1)
            rows = _best_rows(run, precision, gap)
            kept.append(first + rows)
            precisions.append(precision[rows])
            distances.append(table[rows])
            first += run.n_instances
        self.concept_rows_ = bags.rows_of(np.flatnonzero(is_positive))[np.concatenate(kept)]
        self.precision_ = np.concatenate(precisions)
        self.concepts_ = singletons(bags.instances[self.concept_rows_], positives.ids)
        return np.vstack(distances).T

    def _forget_training(self) -> None:
        self.__dict__.pop("concept_rows_", None)  # They tell which bags are positive.

    def transform(self, bags: Any) -> Floats:
        """Return the Euclidean distance from each chosen instance to its nearest one in each bag.

        Parameters
        ----------
        bags : Bags, or list of 2-D arrays or sparse matrices
            Bags with the features of the training bags.

        Returns
        -------
        ndarray of shape (n_bags, n_positive_bags)
            A row for each bag, and a column for each of ``concepts_``.
        """
        check_is_fitted(self, "concepts_")
        squared = DistanceSource().nearest(self.concepts_, self._prepare(bags), n_jobs=self.n_jobs)
        return np.sqrt(squared.T)


def _best_accuracy(table: Floats, is_positive: Any, weights: Floats) -> Floats:
    """For each row of distances to the bags, the best accuracy that a threshold on it reaches."""
    order = np.argsort(table, axis=1)
    ranked = np.take_along_axis(table, order, axis=1)
    gains = np.cumsum(np.where(is_positive, weights, -weights)[order], axis=1)
    # No threshold parts bags that are equally far.
    gains[:, :-1][np.diff(ranked, axis=1) <= tie_width(ranked[:, 1:])] = -np.inf
    return (gains.max(axis=1) + weights[~is_positive].sum()) / weights.sum()


def _best_rows(bags: Bags, *merits: Floats) -> Codes:
    """Each bag's row with the highest first merit, then the second, then the lowest values."""
    is_best = np.ones(bags.n_instances, dtype=bool)
    for merit in merits:
        merit = np.where(is_best, merit, -np.inf)
        top = bag_max(merit, bags.offsets)[bags.bag_of_instance]
        is_best = merit >= top - tie_width(top)
    best = []
    for start, flags in zip(bags.offsets, bags.split(is_best), strict=False):
        rows = start + np.flatnonzero(flags)
        if len(rows) > 1:
            rows = rows[np.lexsort(to_dense(bags.instances[rows]).T)]
        best.append(rows[0])
    return np.array(best)


@dataclass(eq=False, repr=False, kw_only=True)
class MILDClassifier(BagClassifier):
    """The base of MILD's classifiers, which fit an RBF SVM after the disambiguation."""

    C: float = 10.0
    gamma: float | None = None
    criterion: str = "accuracy"
    n_jobs: int | None = None
    source: Any = None
    device: str = "cpu"

    def _start(self) -> MILDDisambiguation:
        """Check the SVM's parameters, and return the disambiguation that is to be fitted."""
        check_positive("C", self.C)
        if self.gamma is not None:
            check_positive("gamma", self.gamma)
        self.disambiguation_ = MILDDisambiguation(
            self.criterion, scale=None, n_jobs=self.n_jobs, source=self.source, device=self.device
        )
        return self.disambiguation_
