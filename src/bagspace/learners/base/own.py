"""Learners that hold a user's own estimator, and give it bags and targets as a study does.

They add what any model of ours knows: its features, its scaling, how its data was read, and which
bags it was trained on.
"""

import inspect
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils.metaestimators import available_if

from bagspace.bags import Bags, as_bags
from bagspace.learners.base.classifier import AS_THEY_ARE, BagClassifier
from bagspace.learners.base.estimator import BagEstimator
from bagspace.learners.base.held_out import held_out_scores
from bagspace.learners.base.objectives import Objective, PartialLikelihood
from bagspace.learners.base.parts import part
from bagspace.learners.base.tasks import BagRegressor, BagSurvival, Representation
from bagspace.learners.solvers.arrays import Codes, Floats
from bagspace.tasks.catalog import REGRESSION, SURVIVAL
from bagspace.tasks.classification import Classes
from bagspace.tasks.labels import as_text, encode_labels, infer_pos_label
from bagspace.tasks.multilabel import LabelSets, encode_label_matrix, has_several_labels
from bagspace.tasks.target import Target, finite_scores


def fit(model: Any, bags: Any, y: Any) -> Any:
    """Fit, passing the bags' groups to a method that has inner splits to govern."""
    if bags.groups is not None and "groups" in inspect.signature(model.fit).parameters:
        model.fit(bags, y, groups=bags.groups.astype(str))
    else:
        model.fit(bags, y)
    return model


@dataclass(eq=False, repr=False)
class OwnLearner(BagEstimator):
    """Fits a copy of `estimator`, which is then `estimator_`."""

    _keeps_instances = True  # Nothing tells what it keeps.

    estimator: Any = None

    def _fitted_copy(self, bags: Bags, y: Any, rows: Codes | None = None) -> Any:
        """A fit to all the training bags, or to some `rows`. Their groups are given as numbers."""
        bags = bags.replace(groups=self._groups)
        if rows is not None:
            bags, y = bags[rows], y[rows]
        return fit(clone(self.estimator, safe=False), bags, y)

    def _checked(self, bags: Any) -> Bags:
        """New bags keep only the covariates of training: the estimator may use all it gets."""
        bags = super()._checked(bags)
        if self._covariates(bags) is None:
            return bags.with_covariates(None)
        table: Any = bags.covariates
        return bags.with_covariates(table[self._encoder.names])

    def _can_score_instances(self) -> bool:
        return hasattr(self.estimator, "instance_scores")

    def _score_instances(self, bags: Bags) -> Floats:
        scores = np.concatenate(self.estimator_.instance_scores(bags))
        return finite_scores(scores, (bags.n_instances,))


@part("own classifier")
@dataclass(eq=False, repr=False)
class OwnClassifier(BagClassifier, OwnLearner):
    """The scores, the probabilities and the decisions are those of the estimator.

    Without a `decision_function`, the score is the probability's excess over that of the other
    class.
    """

    needs_pos_label = False
    _is_multiclass = True
    _is_multilabel = True
    _takes_covariates = True

    def fit(self, bags: Any, y: Any, groups: Any = None) -> Self:  # type: ignore[override]
        """Learn from bags and their labels."""
        bags = as_bags(bags)
        classes = (encode_label_matrix if has_several_labels(y) else encode_labels)(y, bags.ids)[0]
        has_positive = self.pos_label is not None or infer_pos_label(classes) is not None
        self._is_binary = len(classes) == 2 and has_positive and not has_several_labels(y)
        # What the estimator calls each class or label. It knows them in the order of these names.
        self._names = np.array([0, 1]) if self._is_binary else as_text(classes)
        return super().fit(bags, y, groups)

    def _fit(self, bags: Bags, y: Codes, weights: Floats) -> None:
        given = y[:, np.argsort(self._names)] if self.multilabel_ else self._names[y]
        self.estimator_ = self._fitted_copy(bags, given)
        del self._bags  # They are kept for a calibration, and this class makes none.

    @property
    def _target(self) -> Target:
        names = sorted(as_text(self._names).tolist())
        return LabelSets(names) if self.multilabel_ else Classes(names, self._is_binary)

    @property
    def _places(self) -> Codes:
        """Where each of our classes or labels stands among the estimator's."""
        return np.argsort(np.argsort(self._names))

    def _outputs(self, bags: Bags, *, probabilities: bool) -> Floats:
        """The estimator's scores or probabilities: of our class 1, or a column for each class."""
        found = self._target.scores(self.estimator_, bags, self._names, probabilities=probabilities)
        if found.ndim == 2:
            return found[:, self._places]
        if self._places[1]:
            return found
        return 1 - found if probabilities else -found

    def _score(self, bags: Bags) -> Floats:
        if hasattr(self.estimator_, "decision_function"):
            return self._outputs(bags, probabilities=False)
        chances = self._outputs(bags, probabilities=True)
        return 2 * chances - 1 if chances.ndim == 1 or self.multilabel_ else chances

    def _can_score_instances(self) -> bool:
        has_one_score = len(getattr(self, "_names", ())) == 2 and not self.multilabel_
        return has_one_score and super()._can_score_instances()

    def _calibrate(self) -> Floats:
        return AS_THEY_ARE

    def predict(self, bags: Any) -> NDArray[Any]:
        """Return the estimator's decisions, unless a threshold was chosen."""
        if self.decision_threshold_ is not None:
            return super().predict(bags)
        found = self._target.truth(self.estimator_.predict(self._checked(bags)))
        if self.multilabel_:
            return found[:, self._places]
        codes = np.argsort(self._names)[found]
        return self.classes_[1 - codes if self._positive_is_first else codes]

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, bags: Any) -> Floats:
        """Return the estimator's probability of each of `classes_`."""
        chances = self._outputs(self._checked(bags), probabilities=True)
        if chances.ndim == 2:
            return chances
        return np.column_stack([1 - chances, chances])[:, :: -1 if self._positive_is_first else 1]


@dataclass(eq=False, repr=False)
class _OwnNumbers(Representation, OwnLearner):
    """The estimator's `predict` gives a number or a risk."""

    def _learn(self, bags: Bags, objective: Objective) -> Floats:
        self.estimator_ = self._fitted_copy(bags, objective.y)
        return np.full((len(bags), 1), np.nan)

    def _score(self, bags: Bags) -> Floats:
        return _numbers(self.estimator_, bags)


def _numbers(estimator: Any, bags: Bags) -> Floats:
    return finite_scores(estimator.predict(bags), (len(bags),))


@part("own regressor")
class OwnRegressor(_OwnNumbers, BagRegressor):
    """Adds intervals to the estimator's predictions."""


@part("own survival")
class OwnSurvival(_OwnNumbers, BagSurvival):
    """Adds probabilities of survival to the estimator's risks, which may have any scale."""

    def _learn(self, bags: Bags, objective: Objective) -> Floats:
        unknown = super()._learn(bags, objective)
        if not objective.folds:
            return unknown

        def refit(train: Codes) -> Any:
            return self._fitted_copy(bags, objective.y, train)

        return held_out_scores(self.estimator_, bags, objective.folds, refit, _numbers)[:, None]

    def _hazard_slope(self, risks: Floats, objective: PartialLikelihood) -> float:
        """The coefficient of a Cox model of the held-out risks, kept from 0 up."""
        return objective.best_slope(risks)


def as_learner(estimator: Any, task: str, scale: str | None = "standard") -> Any:
    """The estimator itself if it is one of ours or a subclass, and else a learner that holds it."""
    if isinstance(estimator, BagEstimator):
        return estimator
    kind = {REGRESSION.name: OwnRegressor, SURVIVAL.name: OwnSurvival}.get(task, OwnClassifier)
    needs: list[tuple[str, ...]] = [("fit",), ("predict",)]
    needs += [("decision_function", "predict_proba")] if kind is OwnClassifier else []
    for names in needs:
        if not any(hasattr(estimator, name) for name in names):
            raise ValueError(
                f"{type(estimator).__name__} has no {' or '.join(names)}, which {task} needs"
            )
    return kind(estimator, scale=scale)
