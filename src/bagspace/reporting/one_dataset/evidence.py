"""The predictions behind the report of one dataset, and each method's standing by them."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from bagspace.evaluation import inference
from bagspace.evaluation.bag_map import BagMap
from bagspace.evaluation.inference import (
    Estimate,
    Interval,
    TestedFold,
    bootstrapped,
    cross_validated,
)
from bagspace.evaluation.records import Drivers
from bagspace.io.dataset import RELATED, Dataset
from bagspace.learners.base.baseline_hazard import BaselineHazard
from bagspace.learners.base.training_set import Extent, Far
from bagspace.tasks.catalog import RATES, TASKS, Metric, Task
from bagspace.tasks.target import Target, Values

NO_VALUE = "(missing)"


@dataclass(frozen=True)
class MethodFolds:
    """One method's finished folds, in the order of their repeats.

    `planned` counts the failed folds too. `n_train` is the mean number of training bags.
    """

    folds: list[TestedFold]
    planned: int
    n_train: float

    @property
    def is_complete(self) -> bool:
        return len(self.folds) == self.planned

    @property
    def first_repeat(self) -> list[TestedFold]:
        return [fold for fold in self.folds if fold.repeat == 0]

    @property
    def overlaps(self) -> bool:
        """Whether one repeat tests some bag twice, as given splits may."""
        tested = [bag for fold in self.first_repeat for bag in fold.bags.tolist()]
        return len(set(tested)) < len(tested)


@dataclass(frozen=True)
class Examined:
    """The best method's second fit, for its probabilities and what drove its scores.

    `drivers` has a list for each fold. `fault` is the error, if the method could not explain
    itself.
    """

    method: str
    probabilities: MethodFolds
    drivers: list[list[Drivers]]
    fault: str


@dataclass(frozen=True)
class Evidence:
    """A dataset, and the folds of every method on it.

    `runs` and `permuted` are by method. The latter has a repeat for each permutation of the
    targets.

    The last three are for models that were fitted beforehand. `known_target` has their classes, of
    which the test bags may lack some. `baseline_hazards` has what each survival model fixed in
    training. `known_far` says which bags lie far from each one's training bags.
    """

    dataset: Dataset
    runs: Mapping[str, MethodFolds]
    permuted: Mapping[str, MethodFolds]
    examined: Examined | None
    bag_map: BagMap
    known_target: Target | None = None
    baseline_hazards: Mapping[str, BaselineHazard] = field(default_factory=dict)
    known_far: Mapping[str, Far] | None = None

    @property
    def task(self) -> Task:
        return TASKS[self.dataset.task]

    @property
    def target(self) -> Target:
        return self.known_target or self.dataset.target

    @cached_property
    def y(self) -> Values:
        return self.target.y(self.dataset.labels)

    @property
    def ids(self) -> Values:
        return self.dataset.bags.ids

    @property
    def groups(self) -> Values | None:
        """The groups of related bags, or None if only copies of a bag were grouped."""
        return self.dataset.groups if RELATED in self.dataset.grouped_as else None

    @cached_property
    def units(self) -> NDArray[np.intp]:
        """A number for each bag, shared by the bags that are not independent of each other."""
        names = self.ids if self.dataset.groups is None else self.dataset.groups
        return np.unique(names, return_inverse=True)[1]

    @cached_property
    def complete(self) -> dict[str, MethodFolds]:
        return {method: run for method, run in self.runs.items() if run.is_complete}

    @property
    def is_fixed(self) -> bool:
        """Whether there is one test set, in place of folds."""
        return len(self.dataset.splits or ()) == 1

    @cached_property
    def estimates(self) -> dict[str, dict[str, Estimate]]:
        """The estimates of the methods whose folds all finished, by method and then by metric."""
        return {method: self._estimated(run, run.folds) for method, run in self.complete.items()}

    @cached_property
    def group_numbers(self) -> NDArray[np.intp] | None:
        """A number for each bag's group, or None if no group has several bags."""
        has_several = self.groups is not None and self.units.max() + 1 < len(self.units)
        return self.units if has_several else None

    @cached_property
    def estimates_by_group(self) -> dict[str, dict[str, Estimate]]:
        """As `estimates`, from each group's mean score. Empty if a group has several targets."""
        groups = self.group_numbers
        if (
            groups is None
            or len(set(zip(groups, self.dataset.labels, strict=True))) > groups.max() + 1
        ):
            return {}
        return {
            method: self._estimated(run, [self._by_group(fold, groups) for fold in run.folds])
            for method, run in self.complete.items()
        }

    @cached_property
    def subgroups(self) -> dict[str, NDArray[np.intp]]:
        """The tested bags that have each value of the column which divides the report."""
        if (cells := self.dataset.subgroups) is None or not self.complete:
            return {}
        folds = next(iter(self.complete.values())).folds
        tested = np.unique(np.concatenate([fold.bags for fold in folds]))
        names = np.array([NO_VALUE if cell is None else cell for cell in cells[tested]], object)
        return {name: tested[names == name] for name in sorted(set(names))}

    @cached_property
    def subgroup_estimates(self) -> dict[str, dict[str, dict[str, Estimate]]]:
        """As `estimates`, for each subgroup."""
        return {
            name: {
                method: inference.of_some_bags(self.target, run.folds, bags, self.units)
                for method, run in self.complete.items()
            }
            for name, bags in self.subgroups.items()
        }

    def metrics_of(self, *estimates: Mapping[str, Mapping[str, Estimate]]) -> list[Metric]:
        """The task's metrics, and those of the `RATES` that any of these estimates have."""
        found = {name for each in estimates for own in each.values() for name in own}
        return [*self.task.metrics, *(rate for rate in RATES if rate.name in found)]

    @cached_property
    def far(self) -> Mapping[str, Far]:
        """Which bags of a fixed test set lie far from the training bags, for each fitted model."""
        if self.known_far is not None or not self.is_fixed:
            return self.known_far or {}
        train, test = (self.dataset.bags[side] for side in (self.dataset.splits or ())[0])
        return {"": extent.far(test)} if (extent := Extent.of(train)) else {}

    def _estimated(self, run: MethodFolds, folds: Sequence[TestedFold]) -> dict[str, Estimate]:
        units = self.units[np.concatenate([fold.bags for fold in folds])]
        if self.is_fixed:
            return bootstrapped(self.target, folds[0].predictions, units)
        ratio = np.mean([len(fold.bags) for fold in run.folds]) / run.n_train
        return cross_validated(self.target, folds, float(ratio), len(np.unique(units)))

    def _by_group(self, fold: TestedFold, groups: NDArray[np.intp]) -> TestedFold:
        _, first, owners = np.unique(groups[fold.bags], return_index=True, return_inverse=True)
        merged = fold.predictions.take(first)
        sums = np.zeros(merged.scores.shape)
        np.add.at(sums, owners, fold.predictions.scores)
        merged = merged._replace(scores=(sums.T / np.bincount(owners)).T, predicted=None)
        return TestedFold(fold.repeat, fold.bags[first], merged, self.target.metrics(merged))


BEST = "best"


@dataclass(frozen=True)
class Standing:
    """A method's score and its tests.

    `score` has the p-value against chance, and `p_adjusted` corrects it for the number of methods.
    `against` has the differences from the `BEST` and from each baseline, unless the method is that
    one itself.
    """

    method: str
    score: Interval
    p_adjusted: float
    permutations: int = 0
    against: dict[str, Interval] = field(default_factory=dict)


def ranked(evidence: Evidence, metric: Metric) -> list[str]:
    """The methods with a score, best first."""
    found = evidence.estimates.items()
    values = {method: own[metric.name].value for method, own in found if metric.name in own}
    return sorted(values, key=lambda method: -metric.sign * round(values[method], 10))


def standings(
    evidence: Evidence, metric: Metric, alpha: float, baselines: Collection[str] = ()
) -> list[Standing]:
    """Return the standing of each method that has a score, best first."""
    own = {method: evidence.estimates[method][metric.name] for method in ranked(evidence, metric)}
    by_permutation = _by_permutation(evidence, metric, own)
    rivals = {BEST: next(iter(own), "")} | {name: name for name in baselines if name in own}
    found = []
    for method, estimate in own.items():
        score = inference.interval(estimate, metric, alpha)
        against = {
            role: inference.difference(estimate, own[rival], metric, alpha, len(own))
            for role, rival in rivals.items()
            if rival != method
        }
        standing = Standing(method, score, np.minimum(1, score.p_value * len(own)), 0, against)
        if method in by_permutation:
            p_value, adjusted, count = by_permutation[method]
            score = score._replace(p_value=p_value)
            standing = replace(standing, score=score, p_adjusted=adjusted, permutations=count)
        found.append(standing)
    return found


def _by_permutation(
    evidence: Evidence, metric: Metric, methods: Collection[str]
) -> dict[str, tuple[float, float, int]]:
    """Test the first repeat's score against the scores with permuted targets on the same folds.

    Each method gets its p-value, its adjusted p-value and the number of permutations.
    """
    names = [method for method in methods if method in evidence.permuted]
    if not names or metric in RATES:
        return {}
    firsts = [evidence.runs[method].first_repeat for method in names]
    observed = [inference.repeat_score(evidence.target, own)[metric.name] for own in firsts]
    permuted = [_scores(evidence, evidence.permuted[m], metric, len(firsts[0])) for m in names]
    p_values = inference.permutation_p_values(
        metric.sign * np.array(observed), metric.sign * np.array(permuted).T
    )
    return {name: (p, q, len(permuted[0])) for name, p, q in zip(names, *p_values, strict=True)}


def _scores(evidence: Evidence, run: MethodFolds, metric: Metric, n_folds: int) -> list[float]:
    scores = [math.nan] * (run.planned // n_folds)
    for number, folds in inference.by_repeat(run.folds).items():
        if len(folds) == n_folds:
            scores[number] = inference.repeat_score(evidence.target, folds).get(
                metric.name, math.nan
            )
    return scores
