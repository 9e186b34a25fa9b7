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
        """Return what each of `prototypes_` (columns) adds to the score of each bag (rows).

        An entry is the prototype's weight times how much the dissimilarity departs from the
        training bags' mean. It speaks for `label`, as in `instance_scores`.
        """
        bags = self._checked(bags)
        terms = np.einsum(
            "ij,j...->ij...", self._vectors(bags) - self._head.mean, self._slopes()[0]
        )
        by_direction = terms.reshape(len(bags), -1, len(self.prototypes_), *terms.shape[2:])
        return self._for_label(label, by_direction.sum(axis=1), bags, 1)


@dataclass(eq=False, repr=False)
class MInD(BagClassifier, _MInDBase):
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
    {pos_label_to_explain}
    {class_weight, use_covariates, landmarks, device}

    Attributes
    ----------
    prototypes_, prototype_indices_, approximation_
        As for `BagDissimilarity`.
    classifier_ : estimator
        Fitted on standardised columns, with 1 for the positive class; a list for several labels.
    intercept_ : float, or ndarray of shape (n_classes,)
        A linear model's score for the positive class, less the sum of `prototype_scores` and
        of any `covariate_scores`.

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
            raise ValueError('prototypes="sparse" chooses by classes. Give a number of prototypes')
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
    """Ridge regression on a bag's standardised dissimilarities to prototype bags.

    The penalty is chosen by leaving out one bag at a time or, with groups, one fold. As for `MInD`,
    `instance_scores` add up to the prediction.

    Parameters
    ----------
    measure, direction, prototypes, measure_params, scale, dtype, n_jobs, random_state
        As for `BagDissimilarity`, except that `prototypes="sparse"` needs classes.
    metric : str or function
        The distance between two instances: by default Euclidean, and not its square.
    {use_covariates, source, landmarks, device}

    Attributes
    ----------
    prototypes_, prototype_indices_, approximation_
        As for `BagDissimilarity`.
    intercept_ : float
        The prediction, less the sum of `prototype_scores` and of any `covariate_scores`.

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
    """A ridge-penalised Cox model of a bag's standardised dissimilarities to prototype bags.

    The penalty is chosen by cross-validation within the training bags. As for `MInD`,
    `instance_scores` add up to the risk.

    Parameters
    ----------
    measure, direction, prototypes, measure_params, scale, dtype, n_jobs, random_state
        As for `BagDissimilarity`, except that `prototypes="sparse"` needs classes.
    metric : str or function
        The distance between two instances: by default Euclidean, and not its square.
    {use_covariates, source, landmarks, device}

    Attributes
    ----------
    prototypes_, prototype_indices_, approximation_
        As for `BagDissimilarity`.
    intercept_ : float
        The risk, less the sum of `prototype_scores` and of any `covariate_scores`.

    Examples
    --------
    >>> bags = [[[i], [i + 1]] for i in range(20)]
    >>> y = np.array([(i % 3 > 0, 20 - i) for i in range(20)], [("event", bool), ("time", float)])
    >>> MInDSurvival().fit(bags, y).score(bags, y)
    1.0
    """
