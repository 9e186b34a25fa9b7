"""MInD: multiple instance learning with bag dissimilarities."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from sklearn.utils.metaestimators import available_if

from bagspace.bags import Bags
from bagspace.bags.segments import TABLE_SIZE, bag_runs
from bagspace.distances.catalog import CATALOG
from bagspace.learners._attribution import Attribution
from bagspace.learners._base import Codes, Floats, SymmetricClassifier
from bagspace.learners._head import Head, is_linear, make_classifier
from bagspace.learners._prototypes import DissimilaritySpace

_REFERENCE_BAGS = (10, 200)
_REFERENCE_INSTANCES = 20_000
_INSTANCES_AT_ONCE = 2048


@dataclass(eq=False, repr=False)
class MInD(SymmetricClassifier, DissimilaritySpace):
    """Classify bags by their standardised dissimilarities to prototype bags.

    The method of Cheplygina, Tax and Loog (2015). A linear model explains its scores with
    `prototype_scores` and, under minmin, meanmin, maxmin and meanmean, with `instance_scores`,
    which then add up to the bag's score for the positive class.

    Parameters
    ----------
    measure : str, function or PrecomputedMeasure
        The dissimilarity from one bag to another; see `bag_distances`.
    classifier : {"svm", "logistic", "sparse"} or a scikit-learn classifier
        A linear SVM, logistic regression, a 1-norm SVM, or your own. None means "svm".
    C : float
        The cost of errors in the three named classifiers, and under `prototypes="sparse"`.
    direction, prototypes, metric, measure_params, scale, dtype, n_jobs, random_state, source
        As for `BagDissimilarity`.
    pos_label : optional
        The class that explanations speak for, if not the usual one or else `classes_[1]`.
    {class_weight}

    Attributes
    ----------
    prototypes_, prototype_indices_
        As for `BagDissimilarity`.
    classifier_ : estimator
        Fitted on the standardised columns, with 1 for the positive class.
    intercept_ : float, or ndarray of shape (n_classes,)
        A linear model's score for the positive class, less the sum of `prototype_scores`.

    Examples
    --------
    >>> bags = [[[0, 0], [5, 5]], [[1, 0], [5, 6]], [[0, 1], [1, 1]], [[0, 0]]]
    >>> model = MInD().fit(bags, ["yes", "yes", "no", "no"])
    >>> model.predict([[[0, 1], [6, 5]]]).tolist()
    ['yes']
    >>> int(model.instance_scores([[[0, 1], [6, 5]]])[0].argmax())
    1
    """

    classifier: Any = "svm"
    _: KW_ONLY
    C: float = 1.0

    def _fit(self, bags: Bags, y: Codes, weights: Floats) -> None:
        classifier = make_classifier(self.classifier, self.C)
        self._choose_prototypes(bags)
        vectors = self._vectors(bags, self.prototypes_)
        if self._selects_by_svm:
            vectors = self._keep_selected(vectors, y, weights, self.C)
        self._head = Head(classifier, vectors, y, weights, self._groups)
        self.classifier_ = classifier
        if is_linear(classifier):
            self.intercept_ = self._head.slopes()[1]

    def _vectors(self, bags: Bags, prototypes: Bags) -> Floats:
        return np.asarray(self._dissimilarities(bags, prototypes), dtype=np.float64)

    def _score(self, bags: Bags) -> Floats:
        return self._head.scores(self._vectors(bags, self.prototypes_))

    def _held_out_margins(self, folds: list[tuple[Codes, Codes]]) -> list[Floats]:
        """One matrix serves every fold, less the columns of the bags that are held out."""
        candidates, indices = self.prototypes_, self.prototype_indices_
        if self._selects_by_svm:
            candidates, indices = self._bags, np.arange(len(self._bags))
        matrix, margins = self._vectors(self._bags, candidates), []
        for train, test in folds:
            y, weights, groups = self._targets(train)
            vectors = matrix
            if indices is not None and (usable := np.isin(indices, train)).any():
                vectors = self._columns(vectors, usable)
            if self._selects_by_svm:
                vectors = self._columns(vectors, self._selected(vectors[train], y, weights, self.C))
            classifier = make_classifier(self.classifier, self.C)
            head = Head(classifier, vectors[train], y, weights, groups)
            margins.append(head.scores(vectors[test]))
        return margins

    def _can_score_instances(self) -> bool:
        entry = CATALOG.get(self.measure) if isinstance(self.measure, str) else None
        return is_linear(self.classifier) and entry is not None and entry.divisible

    def _score_instances(self, bags: Bags) -> Floats:
        attribution = Attribution(
            self.prototypes_,
            self._reference_bags(),
            self.measure,
            self._distance_source(),
            {"metric": self.metric, "n_jobs": self.n_jobs, "dtype": self.dtype},
        )
        slopes, bias = self._head.slopes()
        scores = []
        for run in bag_runs(bags, min(_INSTANCES_AT_ONCE, TABLE_SIZE // len(slopes))):
            share = 1 / run.sizes[run.bag_of_instance]
            parts = attribution.parts(run, self.direction) - np.outer(share, self._head.mean)
            scores.append(parts @ slopes + np.multiply.outer(share, bias))
        return np.concatenate(scores)

    def _reference_bags(self) -> Bags:
        """A stratified sample of the training bags, enough to tell which distances are usual."""
        count = np.clip(_REFERENCE_INSTANCES / self._bags.sizes.mean(), *_REFERENCE_BAGS)
        return self._bags[np.argsort(self._y, kind="stable")[:: int(np.ceil(len(self._y) / count))]]

    @available_if(lambda self: is_linear(self.classifier))
    def prototype_scores(self, bags: Any, *, label: Any = None) -> Floats:
        """Return what each of `prototypes_` (columns) adds to the score of each bag (rows).

        An entry is the prototype's weight times how much the dissimilarity departs from the
        training bags' mean. It speaks for `label`, as in `instance_scores`.
        """
        bags = self._checked(bags)
        centred = self._vectors(bags, self.prototypes_) - self._head.mean
        terms = np.einsum("ij,j...->ij...", centred, self._head.slopes()[0])
        by_direction = terms.reshape(len(bags), -1, len(self.prototypes_), *terms.shape[2:])
        return self._towards(label, by_direction.sum(axis=1), bags, 1)
