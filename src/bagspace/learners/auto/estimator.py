"""AutoMIL: several views of the bags, weighted by how well they predict held-out bags."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from bagspace.bags import Bags
from bagspace.bags.segments import instances_alone
from bagspace.learners.auto.boosting_views import StumpViews
from bagspace.learners.auto.prototype_views import CentreScores, ClassPrototypeViews, PrototypeViews
from bagspace.learners.auto.similarity_views import EmbeddingViews, NearestViews
from bagspace.learners.auto.sketch_views import SketchViews
from bagspace.learners.auto.stack import Stack, ValueStack
from bagspace.learners.auto.statistic_views import (
    CovariateViews,
    MeanViews,
    ShapeViews,
    StatisticViews,
)
from bagspace.learners.auto.training_set import TrainingSet
from bagspace.learners.auto.tree_views import BagTreeViews, LeafViews
from bagspace.learners.base.objectives import LogOdds, Objective
from bagspace.learners.base.penalised import squeezed
from bagspace.learners.base.tasks import (
    BagRegressor,
    BagSurvival,
    LogOddsClassifier,
    Representation,
)
from bagspace.learners.solvers.arrays import Floats
from bagspace.tasks.catalog import METRICS
from bagspace.utils.validation import check_positive

_BAGS_AT_ONCE = 1024
# In stacking, the penalty of a family's `FAVOURED` views is divided by this.
_FAVOUR = 3.0
_SHARED = (NearestViews, EmbeddingViews, MeanViews, ShapeViews)


@dataclass(eq=False, repr=False, kw_only=True)
class _AutoMILBase(Representation):
    """Fits the views that the budget allows, and stacks their held-out scores, in any task.

    Arrays of the views' scores have three axes: the outputs, the bags and the views.
    """

    _scales_instances = False
    _takes_landmarks = True
    _keeps_instances = True

    budget: float = 500.0
    random_state: Any = 0
    source: Any = None
    landmarks: int | None = None
    device: str = "cpu"

    def _candidates(self, training: TrainingSet) -> list[Any]:
        """The families of views of the instances."""
        trees = BagTreeViews if BagTreeViews.cost(training) <= training.budget else StatisticViews
        if isinstance(training.objective, LogOdds):
            return [ClassPrototypeViews, *_SHARED, trees, StumpViews]
        return [PrototypeViews, *_SHARED, trees, LeafViews]

    def _combine(self, scores: Floats, training: TrainingSet) -> Floats:
        """Set `_stacks`, one for each output, and return what `_learn` does."""
        self._stacks: list[Any] = [ValueStack()]
        return self._stacks[0].fit(scores[0], training.targets[:, 0], training.objective)[:, None]

    def _combined(self, scores: Floats) -> Floats:
        return self._stacks[0].values(scores[0])

    def _learn(self, bags: Bags, objective: Objective) -> Floats:
        check_positive("budget", self.budget)
        training = TrainingSet(
            bags.with_covariates(None),
            objective,
            standardize=self.scale is not None,
            seed=int(check_random_state(self.random_state).randint(2**31)),
            source=self._distance_source(),
            budget=1e9 * self.budget,
        )
        is_approximate = hasattr(self, "landmarks_")
        candidates = [MeanViews, StatisticViews] if is_approximate else self._candidates(training)
        costs = {family: family.cost(training) / 1e9 for family in candidates}
        self._families: list[Any] = [
            family()
            for family, cost in costs.items()
            if cost <= max(family.SHARE * self.budget, min(costs.values()))
        ]
        has_prototypes = any(isinstance(kept, PrototypeViews) for kept in self._families)
        # Landmarks and covariates are what the user has asked for, and are never dropped.
        if is_approximate:
            self._families.insert(0, SketchViews(self.landmarks_))
        elif not has_prototypes and CentreScores.cost(training) <= training.budget:
            self._families.append(CentreScores())
        if (covariates := self._covariates(bags)) is not None and covariates.size:
            self._families.append(CovariateViews(self._encoder, covariates))
        costs |= {type(family): 0.0 for family in self._families if type(family) not in costs}
        named = [pair for family in self._families for pair in family.fit(training)]
        self._names = [name for name, _ in named]
        self._held_out = np.stack([scores.T for _, scores in named], axis=-1)
        held_out = self._combine(self._held_out, training)
        self.views_ = {
            name: {
                "description": description,
                "cost": cost,
                "limit": family.SHARE * self.budget,
                **self._weight_and_metric(name, objective),
            }
            for family, cost in costs.items()
            for name, description in family.VIEWS.items()
        }
        return held_out

    def _weight_and_metric(self, name: str, objective: Objective) -> dict[str, Any]:
        columns = [column for column, other in enumerate(self._names) if other == name]
        weight = np.mean([s.weights[columns].sum() / s.weights.sum() for s in self._stacks])
        value = None
        if columns and objective.folds:
            value = max(objective.metric_value(self._held_out[..., column].T) for column in columns)
        return {"fitted": bool(columns), "weight": float(weight), objective.metric.name: value}

    def _view_scores(self, bags: Bags) -> Floats:
        source = self._distance_source()
        named = [pair for family in self._families for pair in family.scores(bags, source)]
        return np.stack([scores.T for _, scores in named], axis=-1)

    def _score(self, bags: Bags) -> Floats:
        starts = range(0, len(bags), _BAGS_AT_ONCE)
        return self._combined(
            np.hstack([self._view_scores(bags[i : i + _BAGS_AT_ONCE]) for i in starts])
        )

    def _score_instances(self, bags: Bags) -> Floats:
        able = [family for family in self._families if hasattr(family, "instance_scores")]
        if not able:
            return self._score(instances_alone(bags))
        parts = [family.instance_scores(bags, self._distance_source()) for family in able]
        total = np.sum([trust * scores for scores, trust in parts], axis=0)
        return self._in_units(squeezed(total / sum(trust for _, trust in parts)))

    def _in_units(self, instance_scores: Floats) -> Floats:
        return instance_scores

    def _forget_training(self) -> None:
        super()._forget_training()
        self.__dict__.pop("_held_out", None)

    def summary(self) -> str:
        """Return a table of the views, heaviest first, that says what was used and why."""
        check_is_fitted(self)
        (metric,) = (METRICS[key] for key in next(iter(self.views_.values())) if key in METRICS)
        width = max(5, len(metric.title))
        lines = [f"{'View':<18} {'Weight':>6} {metric.title:>{width}}  What it sees"]
        for name, view in sorted(self.views_.items(), key=lambda item: -item[1]["weight"]):
            value = (
                "" if view[metric.name] is None else metric.shown(metric.scale * view[metric.name])
            )
            text = view["description"]
            if not view["fitted"]:
                limit = view.get("limit", self.budget)  # Earlier models have none.
                text = f"dropped: it costs {view['cost']:.3g} and may cost {limit:.3g}"
            lines.append(f"{name:<18} {view['weight']:>6.0%} {value:>{width}}  {text}")
        if all(view[metric.name] is None for view in self.views_.values()):
            lines.append("The weights are equal: there are too few bags or groups to hold out.")
        else:
            lines.append(
                f"{metric.title} is on held-out bags. A view gets weight for what the others miss."
            )
        return "\n".join(lines)


@dataclass(eq=False, repr=False, kw_only=True)
class AutoMIL(_AutoMILBase, LogOddsClassifier):
    """A classifier with nothing to tune, which combines many descriptions of the bags.

    A view is one way to scale and describe a bag, with a model that learns from that description.
    AutoMIL fits twelve views, and weights them by how well they predict training bags that they did
    not see. Pass it the features unscaled, because each view scales them in its own way.

    ``decision_function`` gives calibrated log-odds. The ``instance_scores`` rank a bag's instances,
    in about standard deviations of the training instances' scores, and do not add up to the bag's
    score.

    Parameters
    ----------
    budget : float, default=500.0
        The most that a view may cost, in billions of operations as estimated from the shape of the
        data. A core does about ten billion a second. More expensive views are left out, but the
        cheapest is always kept. The views "milboost" and "leaves" may cost only a fiftieth of the
        budget. There are as many prototypes, from 100 to 500, as a thirtieth of it pays for.
    scale : {"standard", None}, default="standard"
        Whether the views that compare a bag with sampled instances or landmarks z-score the
        features. It has no effect on the other views.
    {pos_label_to_explain}
    class_weight : "balanced" or dict, optional
        This shifts the probabilities, and so the predictions, towards the classes that weigh more.
    random_state : int, RandomState or None, default=0
        The seed with which the prototypes, the sampled instances, any landmarks and the trees are
        drawn.
    use_covariates : bool, default=True
        Whether the bags' ``covariates``, if they have any, give three more views.
    {source}
    landmarks : int, optional
        If given, the model is **approximate**, which is much faster on large bags. This many
        training instances, such as 1024, are chosen as landmarks. The views then use only those
        landmarks and the statistics of each feature, and ``instance_scores`` come from the view
        "mind".
    {device}

    Attributes
    ----------
    views_ : dict
        For each view's name, a dict with its "description", its "weight" (the weights sum to 1),
        its "auc" on held-out bags (None if there is none), its "cost" and "limit" in the units of
        `budget`, and whether it was "fitted". With several classes, the weight and the AUC are
        means over them. :meth:`summary` shows the same as a table.

    Examples
    --------
    >>> bags = [[[i / 9], [9 * (i % 2) - i / 7]] for i in range(12)]
    >>> model = AutoMIL().fit(bags, ["no", "yes"] * 6)
    >>> model.predict([[[0.5], [8.0]], [[0.5], [-1.0]]]).tolist()
    ['yes', 'no']
    >>> model.views_["meanmin"]["auc"]
    1.0
    """

    def _combine(self, scores: Floats, training: TrainingSet) -> Floats:
        objective = training.objective
        assert isinstance(objective, LogOdds)
        parts = zip(scores, objective.members.T > 0, objective.costs.T, strict=True)
        self._stacks = [
            Stack(*part, training.folds, training.sample_weights, self._favour) for part in parts
        ]
        return np.column_stack([self._combined(scores)])

    @property
    def _favour(self) -> Floats:
        favoured = [name for family in self._families for name in family.FAVOURED]
        return np.where(np.isin(self._names, favoured), _FAVOUR, 1.0)

    def _combined(self, scores: Floats) -> Floats:
        pairs = zip(self._stacks, scores, strict=True)
        return squeezed(np.column_stack([stack.log_odds(part) for stack, part in pairs]))


@dataclass(eq=False, repr=False, kw_only=True)
class AutoMILRegressor(_AutoMILBase, BagRegressor):
    """Predict a number by combining many descriptions of the bags, as :class:`AutoMIL` does.

    The views "mind" and "leaves" take the place of "milboost". The ``instance_scores`` are in the
    unit of the target.

    Parameters
    ----------
    budget, scale, random_state, use_covariates, source, landmarks, device
        As in :class:`AutoMIL`.

    Attributes
    ----------
    views_ : dict
        As in :class:`AutoMIL`, with "spearman" in place of "auc".

    Examples
    --------
    >>> bags = [[[i], [i + 1]] for i in range(20)]
    >>> low, high = AutoMILRegressor().fit(bags, range(20)).predict_interval([[[7.0], [8.0]]])[0]
    >>> bool(5 < low < 7 < high < 9)
    True
    """

    def _in_units(self, instance_scores: Floats) -> Floats:
        if hasattr(self, "landmarks_"):  # Its linear head predicts the target itself.
            return instance_scores
        return self.mean_target_ + self._target_spread * instance_scores


@dataclass(eq=False, repr=False, kw_only=True)
class AutoMILSurvival(_AutoMILBase, BagSurvival):
    """Predict survival by combining many descriptions of the bags, as :class:`AutoMIL` does.

    It has the views of :class:`AutoMILRegressor`. They learn each bag's martingale residual, as
    :class:`BagTreesSurvival` does, and a Cox model turns their weighted sum into a risk.

    Parameters
    ----------
    budget, scale, random_state, use_covariates, source, landmarks, device
        As in :class:`AutoMIL`.

    Attributes
    ----------
    views_ : dict
        As in :class:`AutoMIL`, with "c_index" in place of "auc".

    Examples
    --------
    >>> bags = [[[i], [i + 1]] for i in range(20)]
    >>> y = np.array([(i % 3 > 0, 20 - i) for i in range(20)], [("event", bool), ("time", float)])
    >>> AutoMILSurvival().fit(bags, y).score(bags, y) > 0.8
    True
    """
