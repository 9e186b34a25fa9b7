"""Each task's loss and inner folds. A model that can minimise an `Objective` serves every task."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import expit, logit

from bagspace.learners.base.inner_folds import Folds, inner_folds, spread_folds
from bagspace.learners.solvers.arrays import Codes, Floats
from bagspace.tasks.catalog import METRICS, Metric
from bagspace.tasks.class_metrics import auc
from bagspace.tasks.regression import quantiles, spearman
from bagspace.tasks.survival import Survival, concordance

# The most that the logarithm of the hazard may rise with one standard deviation of a risk.
_STEEPEST = 10.0


@dataclass(frozen=True)
class Objective(ABC):
    """The training bags' targets and groups. Scores have a row per bag and a column per output."""

    metric: ClassVar[Metric]
    # A smaller fall in the loss is no improvement. On separable classes it never stops falling.
    negligible: ClassVar[float] = 0.0
    y: Any
    groups: Codes | None
    # The bags' `bag_order`, in which they are assigned to folds.
    order: Codes | None = field(default=None, kw_only=True)

    @abstractmethod
    def loss(self, scores: Floats) -> tuple[Floats, Floats]:
        """Each column's negative log-likelihood, and its gradient by the scores."""

    @abstractmethod
    def metric_value(self, scores: Floats) -> float:
        """How well scores rank the bags, by the `metric`."""

    @property
    @abstractmethod
    def usual(self) -> Floats:
        """The best score for a bag of which nothing is known."""

    @property
    @abstractmethod
    def unit(self) -> Floats:
        """The change of score that gives a bag's loss a curvature of about 1."""

    @abstractmethod
    def _make_folds(self) -> Folds:
        """Split the bags into folds, taking them in their present order."""

    @cached_property
    def folds(self) -> Folds:
        """Inner folds that keep groups whole; none where the bags are too few."""
        order = np.arange(len(self.y)) if self.order is None else self.order
        return [(order[train], order[test]) for train, test in self.take(order)._make_folds()]

    @property
    def residuals(self) -> Floats:
        """How each bag's score should depart from the `usual`, with a variance of about 1."""
        return -self.loss(np.tile(self.usual, (len(self.y), 1)))[1] * self.unit

    def take(self, rows: Codes) -> Self:
        """The same objective for some of the bags."""
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, y=self.y[rows], groups=groups, order=None)


@dataclass(frozen=True)
class LogOdds(Objective):
    """Logistic loss. `y` has classes in 0..k-1, each against the rest, or a column per label."""

    metric = METRICS["auc"]
    negligible = 0.25
    weights: Floats
    n_classes: int

    @cached_property
    def members(self) -> Floats:
        """A 0/1 column per label or class; with two classes, only the second has one."""
        if self.y.ndim == 2:
            return self.y
        return np.eye(self.n_classes)[self.y, int(self.n_classes == 2) :]

    @cached_property
    def costs(self) -> Floats:
        """The weights in the shape of `members`."""
        return np.broadcast_to(self.weights.reshape(len(self.y), -1), self.members.shape)

    def loss(self, scores: Floats) -> tuple[Floats, Floats]:
        each = np.logaddexp(0, scores) - self.members * scores
        return (self.costs * each).sum(axis=0), self.costs * (expit(scores) - self.members)

    def metric_value(self, scores: Floats) -> float:
        return float(np.mean([*map(auc, self.members.T, scores.reshape(self.members.shape).T)]))

    @cached_property
    def usual(self) -> Floats:
        return logit(np.average(self.members, axis=0, weights=self.costs))

    @cached_property
    def unit(self) -> Floats:
        return 1 / np.sqrt(expit(self.usual) * expit(-self.usual) * self.costs.mean(axis=0))

    def _make_folds(self) -> Folds:
        return inner_folds(self.y, self.groups)

    def take(self, rows: Codes) -> Self:
        return replace(super().take(rows), weights=self.weights[rows])


@dataclass(frozen=True)
class Squares(Objective):
    """Squared error, in units of the targets' standard deviation, `spread`."""

    metric = METRICS["spearman"]
    spread: float

    def loss(self, scores: Floats) -> tuple[Floats, Floats]:
        errors = (scores - self.y[:, None]) / self.spread
        return (errors**2).sum(axis=0) / 2, errors / self.spread

    def metric_value(self, scores: Floats) -> float:
        return spearman(self.y, scores[:, 0])

    @property
    def usual(self) -> Floats:
        return np.array([self.y.mean()])

    @property
    def unit(self) -> Floats:
        return np.array([self.spread])

    def _make_folds(self) -> Folds:
        return spread_folds(quantiles(self.y), self.groups)


@dataclass(frozen=True)
class PartialLikelihood(Objective):
    """Cox's partial likelihood of log hazard ratios, with Efron's rule for tied times.

    Of d events at one time, the l-th has the denominator Σ exp(s) over all bags still followed,
    less l / d of that sum over the d.
    """

    metric = METRICS["c_index"]

    @cached_property
    def _ties(self) -> tuple[Codes, Codes, Floats]:
        """Each bag's rank among the distinct times; and each event's, with its l / d."""
        moment = np.unique(self.y["time"], return_inverse=True)[1]
        at = np.sort(moment[self.y["event"]])
        return moment, at, (np.arange(len(at)) - at.searchsorted(at)) / np.bincount(at)[at]

    def denominators(self, hazard: Floats) -> Floats:
        """That of each event, in the order of their times, given each bag's exp(s)."""
        moment, at, gone = self._ties
        followed = np.bincount(moment, hazard)[::-1].cumsum()[::-1]
        return followed[at] - gone * np.bincount(moment, hazard * self.y["event"])[at]

    def loss(self, scores: Floats) -> tuple[Floats, Floats]:
        (moment, at, gone), event = self._ties, self.y["event"]
        # The shift prevents an overflow, and the floor a denominator of zero.
        shifted = np.maximum(scores[:, 0] - scores.max(), -600)
        hazard, count = np.exp(shifted), moment.max() + 1
        totals = self.denominators(hazard)
        exposure = np.bincount(at, 1 / totals, count).cumsum()[moment]
        spared = np.bincount(at, gone / totals, count)[moment] * event
        value = np.log(totals).sum() - shifted[event].sum()
        return np.array([value]), (hazard * (exposure - spared) - event)[:, None]

    def best_slope(self, risks: Floats) -> float:
        """The coefficient of a Cox model of these risks, kept from 0 up."""
        from scipy.optimize import minimize_scalar

        if not np.ptp(risks):
            return 0.0
        scores = (risks / risks.std())[:, None]
        best = minimize_scalar(lambda b: self.loss(b * scores)[0][0], bounds=(0, _STEEPEST))
        return float(best.x / risks.std())

    def metric_value(self, scores: Floats) -> float:
        return concordance(Survival().truth(self.y), scores[:, 0])

    @property
    def usual(self) -> Floats:
        return np.zeros(1)

    @property
    def unit(self) -> Floats:
        return np.array([1 / np.sqrt(self.y["event"].mean())])

    def _make_folds(self) -> Folds:
        event = self.y["event"]
        folds = spread_folds(event, self.groups)
        return folds if event.sum() >= 3 and all(event[train].any() for train, _ in folds) else []
