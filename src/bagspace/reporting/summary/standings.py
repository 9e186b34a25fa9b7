"""Each method's place under one metric, against chance and against the others."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np

from bagspace.evaluation import inference
from bagspace.evaluation.inference import Interval
from bagspace.reporting.summary.evidence import Evidence, Run
from bagspace.tasks.catalog import Metric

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
    if not (names := [method for method in methods if method in evidence.permuted]):
        return {}
    firsts = [evidence.runs[method].first_repeat for method in names]
    observed = [inference.repeat_score(evidence.target, own)[metric.name] for own in firsts]
    permuted = [_scores(evidence, evidence.permuted[m], metric, len(firsts[0])) for m in names]
    p_values = inference.permutation_p_values(
        metric.sign * np.array(observed), metric.sign * np.array(permuted).T
    )
    return {name: (p, q, len(permuted[0])) for name, p, q in zip(names, *p_values, strict=True)}


def _scores(evidence: Evidence, run: Run, metric: Metric, n_folds: int) -> list[float]:
    scores = [math.nan] * (run.planned // n_folds)
    for number, folds in inference.by_repeat(run.folds).items():
        if len(folds) == n_folds:
            scores[number] = inference.repeat_score(evidence.target, folds).get(
                metric.name, math.nan
            )
    return scores
