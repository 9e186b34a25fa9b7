"""Fitting the model that is to be kept, and fixing the threshold by which it decides."""

import math
from numbers import Real
from typing import Any

import numpy as np
from sklearn.base import clone, is_regressor

from bagspace.bags import Bags, as_bags
from bagspace.bags.order import bag_order
from bagspace.io.errors import counted
from bagspace.learners.bag_scaler import BagScaler
from bagspace.learners.base.classifier import BagClassifier
from bagspace.learners.base.estimator import BagEstimator
from bagspace.learners.base.held_out import held_out_scores
from bagspace.learners.base.inner_folds import Folds, inner_groups
from bagspace.learners.base.objectives import LogOdds
from bagspace.learners.base.own import as_learner
from bagspace.learners.base.parts import objects_in
from bagspace.learners.solvers.arrays import Floats
from bagspace.models.predict import class_scores
from bagspace.tasks.catalog import CLASSIFICATION, REGRESSION, SURVIVAL
from bagspace.tasks.labels import class_index, encode_labels, infer_pos_label
from bagspace.tasks.multilabel import has_several_labels
from bagspace.tasks.survival import are_outcomes
from bagspace.utils.messages import option

SENSITIVITY, SPECIFICITY = "sensitivity", "specificity"
# The name of the rate that a threshold is to reach, and its level.
Goal = tuple[str, float]


def fit_model(
    model: Any,
    bags: Any,
    y: Any,
    *,
    positive: Any = None,
    sensitivity: float | None = None,
    specificity: float | None = None,
    task: str | None = None,
    scale: str | None = "standard",
) -> Any:
    """Return a fitted copy of a model, as `bagspace fit` makes it.

    Unlike the model's own `fit`, this can fix the threshold between two classes, and it makes an
    estimator of your own ready for `save_model`.

    Parameters
    ----------
    model : estimator
        One of our learners, or any estimator that takes bags. Such an estimator is wrapped in a
        learner of ours, as its `estimator_`, which adds what `predict` and `evaluate` need.
    bags : Bags or list of 2-D arrays
        The training bags.
    y : array or data frame
        Their labels, as the model's `fit` takes them.
    positive : class, optional
        The class to detect, such as "tumour". Not needed if it is called 1, yes, true or positive.
    sensitivity, specificity : float, optional
        For two classes, one of these sets the threshold so that new bags like the training bags
        have that rate on average, such as 0.9. The threshold is chosen on held-out training bags,
        which takes five more fits.
    task : str, optional
        Give "regression" if your own estimator predicts numbers and is not a scikit-learn
        regressor. Other tasks follow from `y`.
    scale : {"standard", None}, default="standard"
        Whether your own estimator is given z-scored bags. This does not apply to a pipeline or
        search of our estimators, which scale for themselves.

    Returns
    -------
    estimator
        The fitted copy. With a sensitivity or specificity, it predicts the positive class where
        the score for that class is above `decision_threshold_`. The scores themselves are the same
        as without. Its `operating_point_` is a dict of the `goal`, its `level`, and the
        `sensitivity` and `specificity` of the held-out training bags at the threshold.

    Examples
    --------
    >>> from bagspace import MInD
    >>> bags, y = [[[i + 8 * (i % 2)]] for i in range(40)], [0, 1] * 20
    >>> model = fit_model(MInD(), bags, y, sensitivity=0.9)
    >>> model.operating_point_["sensitivity"], model.decision_threshold_ < 0
    (0.9, True)
    """
    goal, bags = goal_of(sensitivity, specificity), as_bags(bags, objects=True)
    if isinstance(model, type):
        raise ValueError(f"Give an estimator such as {model.__name__}(), and not its class")
    scales_itself = any(isinstance(part, BagEstimator | BagScaler) for part in objects_in(model))
    model = clone(as_learner(model, task or _task(model, y), None if scales_itself else scale))
    if positive is not None:
        if not isinstance(model, BagClassifier):
            raise ValueError(option("positive") + " names a class, and this model has none")
        model.set_params(pos_label=positive)
    if goal is None:
        return model.fit(bags, y)

    is_positive = _positives(model, bags, y, goal[0])
    folds, labels = _folds(bags, is_positive, goal), np.asarray(y).ravel()
    model.fit(bags, y)
    scores = held_out_scores(
        model, bags, folds, lambda train: clone(model).fit(bags[train], labels[train]), class_scores
    )
    model.decision_threshold_ = threshold = choose_threshold(scores, is_positive, goal)
    model.operating_point_ = {
        "goal": goal[0],
        "level": goal[1],
        SENSITIVITY: float((scores[is_positive] > threshold).mean()),
        SPECIFICITY: float((scores[~is_positive] <= threshold).mean()),
    }
    return model


def goal_of(sensitivity: float | None, specificity: float | None) -> Goal | None:
    """Check the two options, and return the one that was given, if any."""
    if sensitivity is not None and specificity is not None:
        both = option(SENSITIVITY) + " or " + option(SPECIFICITY)
        raise ValueError("One threshold can fix only one rate. Give either " + both)
    name, level = (SPECIFICITY, specificity) if sensitivity is None else (SENSITIVITY, sensitivity)
    if level is None:
        return None
    if not (isinstance(level, Real) and 0 < level < 1):
        raise ValueError(option(name) + f" must lie between 0 and 1, such as 0.9. It is {level!r}")
    return name, float(level)


def choose_threshold(scores: Floats, is_positive: Any, goal: Goal) -> float:
    """Return the t for which "positive if score > t" has the goal's rate on new bags, on average.

    A new bag falls below the k-th lowest of n similar bags with probability k / (n + 1). So the
    quantile p is taken at the place p · (n + 1). NumPy's usual place, 1 + p · (n − 1), would give
    84 % for 90 % with twelve bags. Bags that tie with the threshold count for the goal.
    """
    name, level = goal
    if name == SPECIFICITY:
        return float(np.quantile(scores[~is_positive], level, method="weibull"))
    least = np.quantile(scores[is_positive], 1 - level, method="weibull")
    return float(np.nextafter(least, -np.inf))


def _task(model: Any, y: Any) -> str:
    if are_outcomes(y):
        return SURVIVAL.name
    is_for_numbers = hasattr(model, "__sklearn_tags__") and is_regressor(model)
    return REGRESSION.name if is_for_numbers else CLASSIFICATION.name


def _positives(model: Any, bags: Bags, y: Any, name: str) -> Any:
    """Whether each bag is of the class to detect. Without such a class there is no threshold."""
    if not isinstance(model, BagClassifier) or has_several_labels(y):
        raise ValueError(option(name) + " is for two classes, and this model has another task")
    classes, codes = encode_labels(y, bags.ids)
    if len(classes) > 2:
        raise ValueError(
            option(name) + f" is for two classes, and there are {len(classes)}. Set one of them "
            "against the rest"
        )
    label = infer_pos_label(classes) if model.pos_label is None else model.pos_label
    if label is None:
        first, second = (option("positive", each) for each in classes.tolist())
        raise ValueError(f"A {name} needs the class to detect: give " + first + " or " + second)
    return codes == class_index(classes, label, "The positive class")


def _folds(bags: Bags, is_positive: Any, goal: Goal) -> Folds:
    """Return inner folds that keep groups whole, or refuse too few bags or groups for the goal."""
    (name, level), order = goal, bag_order(bags)
    groups = inner_groups(bags, None, order)
    units, unit = (np.arange(len(bags)), "bag") if groups is None else (groups, "group")
    side, kind = (is_positive, "positive") if name == SENSITIVITY else (~is_positive, "negative")
    # With fewer, the place of the quantile would lie beyond the lowest or the highest score.
    needed = math.ceil(round(1 / min(level, 1 - level), 9)) - 1
    if (count := len(np.unique(units[side]))) < needed:
        raise ValueError(
            f"A {name} of {100 * level:g} % can only be fixed with at least "
            f"{counted(needed, f'{kind} {unit}')}, and the training data has {count}"
        )
    codes = is_positive.astype(np.int64)
    if not (folds := LogOdds(codes, groups, np.ones(len(bags)), 2, order=order).folds):
        raise ValueError(f"To hold {unit}s out for a {name}, each class needs at least 3 of them")
    return folds
