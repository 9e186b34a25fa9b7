"""AutoMIL: several views of the bags, weighted by how well they predict held-out bags."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from bagspace.bags import Bags
from bagspace.bags.segments import singletons
from bagspace.learners._base import Codes, Floats, SymmetricClassifier
from bagspace.learners._calibration import inner_folds
from bagspace.learners._checks import check_positive
from bagspace.learners.auto import bag_views, instance_views
from bagspace.learners.auto.stack import Stack
from bagspace.learners.auto.training import Training

_FAMILIES: tuple[Any, ...] = (*bag_views.FAMILIES, *instance_views.FAMILIES)
_BAGS_AT_ONCE = 1024


@dataclass(eq=False, repr=False, kw_only=True)
class AutoMIL(SymmetricClassifier):
    """Combine point-set, distribution, bag-statistic and instance views, with nothing to tune.

    Each view is a scaling, a description of a bag and a classifier. Its weight comes from its
    scores on training bags whose labels, and whose groups' labels, it did not see. The result is
    calibrated: `decision_function` gives log-odds. An instance scores as a bag of its own would.

    Parameters
    ----------
    budget : float
        The most that a view may cost, in billions of operations as estimated from the shape of
        the data; a core does about ten a second. Dearer views are dropped, save the cheapest.
    scale : "standard" or None
        Whether the views that use landmarks z-score the features. Others take them as given or
        rank them, so pass the bags unscaled.
    pos_label : optional
        The class that explanations speak for, if not the usual one or else `classes_[1]`.
    class_weight : None, "balanced" or dict
        Shifts the probabilities, and so the predictions, towards the classes that weigh more.
    random_state : int, RandomState or None
        Draws the prototypes, the landmarks and the trees.
    source : DistanceSource, optional
        Where distances between the unscaled bags come from.

    Attributes
    ----------
    views_ : dict
        For each view's name: its `description`, its `weight` (they sum to 1), its held-out `auc`
        (None without one), its `cost` in the units of `budget`, and whether it was `fitted`.
        With several classes, weight and AUC are means over the classes. See also `summary`.

    Examples
    --------
    >>> bags = [[[i / 9], [9 * (i % 2) - i / 7]] for i in range(12)]
    >>> model = AutoMIL().fit(bags, ["no", "yes"] * 6)
    >>> model.predict([[[0.5], [8.0]], [[0.5], [-1.0]]]).tolist()
    ['yes', 'no']
    >>> model.views_["meanmin"]["auc"]
    1.0
    """

    budget: float = 500.0
    random_state: Any = 0
    source: Any = None

    def _prepare(self, bags: Any) -> Bags:
        # Each view scales for itself.
        self.scaler_ = None
        return super()._prepare(bags)

    def _fit(self, bags: Bags, y: Codes, weights: Floats) -> None:
        check_positive("budget", self.budget)
        training = Training(
            bags,
            y,
            folds=inner_folds(y, self._groups),
            has_groups=self._groups is not None,
            standardize=self.scale is not None,
            seed=int(check_random_state(self.random_state).randint(2**31)),
            source=self._distance_source(),
        )
        costs = {family: family.cost(training) / 1e9 for family in _FAMILIES}
        limit = max(self.budget, min(costs.values()))
        self._families = [family() for family, cost in costs.items() if cost <= limit]
        named = [pair for family in self._families for pair in family.fit(training)]
        self._names = [name for name, _ in named]
        # Its axes are the classes (of two, only the second), the bags and the views.
        self._held_out = np.stack([scores.T for _, scores in named], axis=-1)
        self._stacks = [
            Stack(scores, target > 0, weights, training.folds)
            for scores, target in zip(self._held_out, training.targets.T, strict=True)
        ]
        self.views_ = {
            name: {"description": description, "cost": cost, **self._merits(name, training)}
            for family, cost in costs.items()
            for name, description in family.VIEWS.items()
        }

    def _merits(self, name: str, training: Training) -> dict[str, Any]:
        columns = [column for column, other in enumerate(self._names) if other == name]
        weight = np.mean([s.weights[columns].sum() / s.weights.sum() for s in self._stacks])
        auc = None
        if columns and training.folds:
            is_member = training.targets.squeeze() > 0
            readings = (self._held_out[..., column].T.squeeze() for column in columns)
            auc = max(float(roc_auc_score(is_member, scores)) for scores in readings)
        return {"fitted": bool(columns), "weight": float(weight), "auc": auc}

    def _view_scores(self, bags: Bags) -> Floats:
        """Scores with the axes of `_held_out`."""
        source = self._distance_source()
        named = [pair for family in self._families for pair in family.scores(bags, source)]
        return np.stack([scores.T for _, scores in named], axis=-1)

    def _score(self, bags: Bags) -> Floats:
        starts = range(0, len(bags), _BAGS_AT_ONCE)
        scores = np.hstack([self._view_scores(bags[i : i + _BAGS_AT_ONCE]) for i in starts])
        columns = [stack.log_odds(part) for stack, part in zip(self._stacks, scores, strict=True)]
        return columns[0] if len(columns) == 1 else np.column_stack(columns)

    def _score_instances(self, bags: Bags) -> Floats:
        return self._score(singletons(bags.instances))

    def _calibrate(self) -> Floats:
        """The scores are calibrated already."""
        return np.array([[1.0, 0.0]])

    def summary(self) -> str:
        """Return a table of the views, heaviest first, that says what was used and why."""
        check_is_fitted(self)
        lines = [f"{'View':<18} {'Weight':>6} {'AUC':>5}  What it sees"]
        for name, view in sorted(self.views_.items(), key=lambda item: -item[1]["weight"]):
            auc = "" if view["auc"] is None else f"{100 * view['auc']:.1f}"
            text = view["description"]
            if not view["fitted"]:
                text = f"dropped: it costs {view['cost']:.3g} and the budget is {self.budget:.3g}"
            lines.append(f"{name:<18} {view['weight']:>6.0%} {auc:>5}  {text}")
        if all(view["auc"] is None for view in self.views_.values()):
            lines.append("The weights are equal: a class has too few bags or groups to hold out.")
        else:
            lines.append("AUC is on held-out bags. A view gets weight for what the others miss.")
        return "\n".join(lines)
