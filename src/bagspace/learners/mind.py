"""MInD: multiple instance learning with bag dissimilarities."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from sklearn.utils.metaestimators import available_if

from bagspace.bags import Bags
from bagspace.distances.catalog import CATALOG
from bagspace.learners.bag_dissimilarity import DissimilaritySpace
from bagspace.learners.base.attribution import Attribution, ExactAttribution, LandmarkAttribution
from bagspace.learners.base.classifier import BagClassifier
from bagspace.learners.base.estimator import spread_over_instances
from bagspace.learners.base.heads import fit_head, is_linear, make_classifier
from bagspace.learners.base.inner_folds import Folds
from bagspace.learners.base.objectives import Objective
from bagspace.learners.base.penalised import squeezed
from bagspace.learners.base.tasks import BagRegressor, BagSurvival, VectorRepresentation
from bagspace.learners.solvers.arrays import Codes, Floats

# The sample that tells the usual distances has about this many instances, in 10 to 200 bags.
_REFERENCE_BAGS = (10, 200)
_REFERENCE_INSTANCES = 20_000


class _MInDBase(DissimilaritySpace):
    """Divides a linear model's score among instances and prototypes, in every task.

    A subclass keeps the training `_bags`, their `_y`, and the `_head` that scores the vectors.
    """

    _bags: Bags
    _y: Any
    _head: Any

    @property
    def _is_linear(self) -> bool:
        return True

    def _slopes(self) -> tuple[Floats, Any]:
        """The v and b of the scores `(vectors - _head.mean) @ v + b`, covariates aside."""
        slopes: tuple[Floats, Any] = self._head.slopes()
        return slopes

    def _vectors(self, bags: Bags, prototypes: Bags | None = None) -> Floats:
        others = self.prototypes_ if prototypes is None else prototypes
        return np.asarray(self._dissimilarities(bags, others), dtype=np.float64)

    def _can_score_instances(self) -> bool:
        entry = CATALOG.get(self.measure) if isinstance(self.measure, str) else None
        return self._is_linear and entry is not None and entry.divisible

    def _score_instances(self, bags: Bags) -> Floats:
        scores = self._attribution().scores(bags, self.direction, self._head.mean, *self._slopes())
        if (covariates := self._covariates(bags)) is None:
            return scores
        rest = covariates @ self._covariate_head.covariate_weights
        return scores + squeezed(spread_over_instances(rest, bags))

    def _attribution(self) -> Attribution:
        has_landmarks = hasattr(self, "landmarks_")
        if (reference := getattr(self, "_usual_distances", None)) is None:
            reference = self._bags if has_landmarks else self._reference_bags()
        if has_landmarks:
            rest = self.landmarks_, self.metric, self._distance_source()
            return LandmarkAttribution(self.prototypes_, reference, self.measure, *rest)
        options = {"metric": self.metric, "n_jobs": self.n_jobs, "dtype": self.dtype}
        return ExactAttribution(
            self.prototypes_, reference, self.measure, self._distance_source(), options
        )

    def _precompute(self) -> None:
        super()._precompute()
        if self._can_score_instances():
            self._usual_distances = self._attribution().usual_distances()

    def _reference_bags(self) -> Bags:
        """A stratified sample of the training bags, enough to tell which distances are usual."""
        count = np.clip(_REFERENCE_INSTANCES / self._bags.sizes.mean(), *_REFERENCE_BAGS)
        order = np.lexsort(self._y.T) if self._y.ndim == 2 else np.argsort(self._y, kind="stable")
        return self._bags[order[:: int(np.ceil(len(order) / count))]]

    @available_if(lambda self: self._is_linear)
    def prototype_scores(self, bags: Any, *, label: Any = None) -> Floats:
        """Return what each prototype adds to the score of each bag.

        An entry is the prototype's weight, times how far the bag's dissimilarity to it departs from
        the mean over the training bags. A row, with ``intercept_`` and any ``covariate_scores``,
        adds up to the bag's score.

        Parameters
        ----------
        bags : Bags, or list of 2-D arrays or sparse matrices
            The bags to explain.
        label : label, optional
            In a classifier, the class that higher values speak for. By default it is the positive
            class or, among several classes or labels, the likeliest one for each bag.

        Returns
        -------
        ndarray of shape (n_bags, n_prototypes)
            The columns are in the order of ``prototypes_``.
        """
        bags = self._checked(bags)
        terms = np.einsum(
            "ij,j...->ij...", self._vectors(bags) - self._head.mean, self._slopes()[0]
        )
        by_direction = terms.reshape(len(bags), -1, len(self.prototypes_), *terms.shape[2:])
        return self._for_label(label, by_direction.sum(axis=1), bags, 1)


@dataclass(eq=False, repr=False)
class MInD(BagClassifier, _MInDBase):
    """MInD: classify bags by their dissimilarities to prototype bags.

    This is the method of Cheplygina, Tax and Loog (2015). The prototypes are a fixed set of bags,
    by default all the training bags. Each bag becomes the vector of its dissimilarities to them.
    Every column is standardised, and an ordinary classifier is fitted to the vectors.

    With a linear classifier, :meth:`prototype_scores` divides a bag's score among the prototypes.
    Under the measures "minmin", "meanmin", "maxmin" and "meanmean", ``instance_scores`` divides it
    among the bag's instances. Those scores add up to the bag's score for the positive class, so
    they are smaller in larger bags, and should be compared only within a bag.

    Parameters
    ----------
    {measure, classifier}
    C : float, default=1.0
        The cost of errors in the three named classifiers, and in the SVM that chooses the
        prototypes under ``prototypes="sparse"``.
    {direction, prototypes, metric, measure_params, scale, dtype, n_jobs}
    random_state : int, RandomState or None, default=0
        The seed with which random prototypes and landmarks are drawn.
    {source, pos_label_to_explain}
    class_weight : "balanced" or dict, optional
        The weight of each class's errors. Use "balanced" if a class is rare. The SVM may otherwise
        rank the bags well, and still predict that every one is negative.
    {use_covariates, landmarks, device}

    Attributes
    ----------
    {prototypes_, prototype_indices_, approximation_}
    classifier_ : estimator
        The classifier, fitted to the standardised columns with 1 for the positive class. For
        several labels it is a list, with a classifier for each.
    intercept_ : float, or ndarray of shape (n_classes,)
        What a linear model adds to the sum of :meth:`prototype_scores`, and of any
        ``covariate_scores``, to give the score for the positive class.

    Examples
    --------
    >>> bags = [[[0, 0], [5, 5]], [[1, 0], [5, 6]], [[0, 1], [1, 1]], [[0, 0]]]
    >>> model = MInD().fit(bags, ["yes", "yes", "no", "no"])
    >>> model.predict([[[0, 1], [6, 5]]]).tolist()
    ['yes']
    >>> int(model.instance_scores([[[0, 1], [6, 5]]])[0].argmax())
    1
    """

    needs_pos_label = False
    _is_multiclass = True
    _is_multilabel = True

    classifier: Any = "svm"
    _: KW_ONLY
    C: float = 1.0

    def _fit(self, bags: Bags, y: Codes, weights: Floats) -> None:
        classifier = make_classifier(self.classifier, self.C)
        self._bags = bags = self._choose_prototypes(bags)
        vectors = self._vectors(bags)
        if self._selects_by_svm:
            vectors = self._keep_selected(vectors, y, weights, self.C)
        self._head = fit_head(classifier, vectors, y, weights, self._groups)
        self.classifier_ = self._head.classifier
        if self._is_linear:
            self.intercept_ = self._slopes()[1]

    def _add_covariates(self, covariates: Floats) -> None:
        super()._add_covariates(covariates)
        if self._is_linear:
            self.intercept_ = self._slopes()[1]

    def _score(self, bags: Bags) -> Floats:
        return self._head.scores(self._vectors(bags))

    def _scores_by_fold(self, folds: Folds) -> list[Floats]:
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
            head = fit_head(
                make_classifier(self.classifier, self.C), vectors[train], y, weights, groups
            )
            margins.append(head.scores(vectors[test]))
        return margins

    @property
    def _is_linear(self) -> bool:
        return is_linear(self.classifier)

    def _slopes(self) -> tuple[Floats, Any]:
        """The model that adds the covariates is linear in the classifier's scores."""
        slopes, bias = self._head.slopes()
        if (outer := self._covariate_head) is None:
            return slopes, bias
        biases = (bias - outer.mean) @ outer.weights + outer.bias
        return squeezed(slopes.reshape(len(slopes), -1) @ outer.weights), squeezed(biases)[()]


@dataclass(eq=False, repr=False, kw_only=True)
class _MInDRepresentation(_MInDBase, VectorRepresentation):
    """MInD for the tasks without classes."""

    # Squared distances would make the prediction for an outlying bag grow with the square.
    metric: Any = "euclidean"

    def _learn_vectors(self, bags: Bags) -> Floats:
        if self._selects_by_svm:
            raise ValueError(
                'prototypes="sparse" needs classes to choose by, and this task has none. Give a '
                "number of prototypes instead"
            )
        self._bags = self._choose_prototypes(bags.with_covariates(None))
        return self._vectors(self._bags)

    def _vectors_from(self, train: Codes, vectors: Any) -> Any:
        """Drop the held-out prototypes. Each is at distance 0 from itself, unlike any new bag."""
        indices = self.prototype_indices_
        if indices is None or not (usable := np.isin(indices, train)).any():
            return vectors
        return self._columns(vectors, usable)

    def _learn(self, bags: Bags, objective: Objective) -> Floats:
        held_out = super()._learn(bags, objective)
        self.intercept_ = self._slopes()[1]
        return held_out


@dataclass(eq=False, repr=False)
class MInDRegressor(_MInDRepresentation, BagRegressor):
    """Predict a number from a bag's dissimilarities to prototype bags, by ridge regression.

    It is the regressor that corresponds to :class:`MInD`. The penalty is chosen by leaving out one
    training bag at a time or, if the bags have groups, one fold. Under the measures "minmin",
    "meanmin", "maxmin" and "meanmean", the ``instance_scores`` of a bag add up to its prediction.

    Parameters
    ----------
    {measure, direction, prototypes, euclidean_metric, measure_params, scale, dtype, n_jobs}
    random_state : int, RandomState or None, default=0
        The seed with which random prototypes and landmarks are drawn.
    {use_covariates, source, landmarks, device}

    Attributes
    ----------
    {prototypes_, prototype_indices_, approximation_}
    intercept_ : float
        What is added to the sum of :meth:`prototype_scores`, and of any ``covariate_scores``, to
        give the prediction.

    Examples
    --------
    >>> bags = [[[i], [i + 1]] for i in range(20)]
    >>> model = MInDRegressor().fit(bags, range(20))
    >>> model.predict([[[7.0], [8.0]]]).round().tolist()
    [7.0]
    >>> model.is_far([[[7.0], [8.0]], [[70.0], [80.0]]]).tolist()
    [False, True]
    """


@dataclass(eq=False, repr=False)
class MInDSurvival(_MInDRepresentation, BagSurvival):
    """Predict survival from a bag's dissimilarities to prototype bags, by a Cox model.

    It is the survival model that corresponds to :class:`MInD`. Its ridge penalty is chosen by
    cross-validation within the training bags. Under the measures "minmin", "meanmin", "maxmin" and
    "meanmean", the ``instance_scores`` of a bag add up to its risk.

    Parameters
    ----------
    {measure, direction, prototypes, euclidean_metric, measure_params, scale, dtype, n_jobs}
    random_state : int, RandomState or None, default=0
        The seed with which random prototypes and landmarks are drawn.
    {use_covariates, source, landmarks, device}

    Attributes
    ----------
    {prototypes_, prototype_indices_, approximation_}
    intercept_ : float
        What is added to the sum of :meth:`prototype_scores`, and of any ``covariate_scores``, to
        give the risk.

    Examples
    --------
    >>> bags = [[[i], [i + 1]] for i in range(20)]
    >>> y = np.array([(i % 3 > 0, 20 - i) for i in range(20)], [("event", bool), ("time", float)])
    >>> MInDSurvival().fit(bags, y).score(bags, y)
    1.0
    """
