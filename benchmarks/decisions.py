"""Whether the thresholds and intervals that a model fixes in training hold for new bags.

    python benchmarks/decisions.py thresholds [--methods mind,auto] [--cases few,groups]
    python benchmarks/decisions.py survival [--methods mind,auto]
    python benchmarks/decisions.py hazards --methods linear

Each of `--cohorts` simulated cohorts trains a model, which then scores a new test set. A bag has 6
instances of 10 features and an offset of its own. Two of its instances carry the signal, in three
features. In a grouped cohort, a patient's three bags share their offset and their target.
"""

import argparse
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold

from bagspace import Bags
from bagspace.evaluation.bag_map import BagMap
from bagspace.evaluation.hazards import NoEstimateError, hazard_ratio
from bagspace.evaluation.inference import TestedFold
from bagspace.evaluation.specs import import_object
from bagspace.io import Dataset
from bagspace.learners.base.objectives import PartialLikelihood
from bagspace.learners.catalog import builtin_methods
from bagspace.models import fit_model
from bagspace.reporting.context import Context
from bagspace.reporting.one_dataset.evidence import Evidence, MethodFolds
from bagspace.reporting.one_dataset.subject import Subject
from bagspace.reporting.one_dataset.survival import Risks
from bagspace.tasks.survival import outcomes
from bagspace.tasks.target import Predictions

LEVEL = 0.9
# The rate that is fixed, the numbers of positive and negative patients, and each one's bags.
CASES = {
    "few": ("sensitivity", 12, 36, 1),
    "more": ("sensitivity", 40, 40, 1),
    "groups": ("sensitivity", 12, 24, 3),
    "specificity": ("specificity", 40, 40, 1),
}
TRAINING_BAGS, TEST_BAGS, TIMES = 150, 200, np.array([6, 12, 24])


class Forest:
    """A user's class that overfits, and whose risks are no logarithms of hazards."""

    def fit(self, bags: Bags, y: Any) -> "Forest":
        forest = RandomForestRegressor(10, random_state=0)
        self.forest_ = forest.fit(_means(bags), y["time"], sample_weight=0.2 + y["event"])
        return self

    def predict(self, bags: Bags) -> Any:
        return -self.forest_.predict(_means(bags))


class Linear:
    """A quick stand-in for a Cox model: least squares on the means and the covariates."""

    def fit(self, bags: Bags, y: Any) -> "Linear":
        self.model_ = LinearRegression().fit(
            self._columns(bags), PartialLikelihood(y, None).residuals
        )
        return self

    def predict(self, bags: Bags) -> Any:
        return self.model_.predict(self._columns(bags)).ravel()

    def _columns(self, bags: Bags) -> Any:
        return np.c_[_means(bags), bags.covariates]


def _means(bags: Bags) -> Any:
    return bags.instances.reshape(len(bags), 6, -1).mean(axis=1)


def unfitted(name: str, task: str) -> Any:
    if name in (own := {"forest": Forest, "linear": Linear}):
        return own[name]()
    return import_object(builtin_methods()[name].for_task(task).estimator)()


def draw_bags(rng: Any, signal: Any, each: int = 1) -> Bags:
    patients = np.repeat(np.arange(len(signal)), each)
    values = rng.normal(size=(len(patients), 6, 10))
    values += rng.normal(scale=0.5, size=(len(signal), 1, 10))[patients]
    values[:, :2, :3] += signal[patients, None, None]
    offsets, groups = 6 * np.arange(len(patients) + 1), patients if each > 1 else None
    return Bags.from_offsets(values.reshape(-1, 10), offsets, groups=groups)


def thresholds(method: str, options: argparse.Namespace) -> None:
    """The rate on the test bags, in percent: its mean, standard error and standard deviation."""
    for case in options.cases.split(","):
        goal, positive, negative, each = CASES[case]
        y, wanted, rates = np.repeat([1, 0], [positive, negative]), int(goal == "sensitivity"), []
        for rng in map(np.random.default_rng, range(options.cohorts)):
            train = draw_bags(rng, 1.5 * y, each), y.repeat(each)
            model = fit_model(unfitted(method, "classification"), *train, **{goal: LEVEL})
            test = draw_bags(rng, np.full(TEST_BAGS, 1.5 * wanted))
            rates.append(100 * np.mean(model.predict(test) == wanted))
        mean, error, spread = pd.Series(rates).agg(["mean", "sem", "std"])
        print(f"{method}, {case}: {mean:.1f} ± {error:.1f} (sd {spread:.1f})", flush=True)


def survival(method: str, options: argparse.Namespace) -> None:
    """Predicted less true survival in points, by the fifth of the predicted risk and by time."""
    errors, high = [], []
    for rng in map(np.random.default_rng, range(options.cohorts)):
        risk, new_risk = rng.normal(size=TRAINING_BAGS), rng.normal(size=TEST_BAGS)
        y = _followed(rng, risk)
        model = fit_model(unfitted(method, "survival"), draw_bags(rng, 1.5 * risk), y)
        predicted = model.predict(test := draw_bags(rng, 1.5 * new_risk))
        truth = np.exp(-np.outer(np.exp(new_risk), (TIMES / 20) ** 1.5))
        error = (model.predict_survival(test, TIMES) - truth)[np.argsort(predicted)]
        errors.append(100 * error.reshape(5, -1, len(TIMES)).mean(axis=1))
        high.append(100 * np.mean(predicted > model.risk_cutoff_))
    bias, typical = np.mean(errors, axis=0), np.abs(errors).mean()
    print(f"{method}: {np.mean(high):.1f} % high; largest bias {np.abs(bias).max():.1f}", end="; ")
    print(f"error in one cohort {typical:.1f}")
    print(pd.DataFrame(bias.T, TIMES, range(1, 6)).round(1).to_string(), flush=True)


def hazards(method: str, options: argparse.Namespace) -> None:
    """How often the report's 95 % intervals hold the true hazard ratio, in percent.

    On a test set of 100 patients, the risk is the true one. In five folds, the method learns from
    instances that are noise and from a covariate that is not, so its adjusted ratios are truly 1.
    Its other ratios are 1 where the covariate is noise too.
    """
    held = []
    for rng in map(np.random.default_rng, range(options.cohorts)):
        risk, found = rng.normal(size=100), {}
        y, unrelated = _followed(rng, risk), _followed(rng, 0 * risk)
        for each in (1, 3):
            units = np.arange(100).repeat(each)
            ratio = hazard_ratio(y[units], risk[units], units, 0.05)
            found[f"test set, {each} per patient"] = ratio.low < np.e < ratio.high
        bags = draw_bags(rng, 0 * risk).with_covariates({"age": risk})
        for adjusted, outcome in ((False, unrelated), (True, y)):
            risks = _cross_validated(unfitted(method, "survival"), bags, outcome)
            for contrast in ("high_vs_low", "per_sd"):
                with suppress(NoEstimateError):
                    ratio = risks.ratio(contrast, adjusted=adjusted)
                    found[f"folds, {contrast}, {adjusted=}"] = ratio.low < 1 < ratio.high
        held.append(found)
    table = 100 * pd.DataFrame(held).astype(float)
    print(table.agg(["mean", "sem", "count"]).T.round(1).to_string())


def _followed(rng: Any, risk: Any) -> Any:
    """The cumulative hazard at t is (t / 20) ** 1.5 * exp(risk). A third are censored."""
    event = 20 * (rng.exponential(size=len(risk)) * np.exp(-risk)) ** (1 / 1.5)
    end = rng.uniform(0, 60, len(risk))
    return outcomes(event < end, np.minimum(event, end))


def _cross_validated(model: Any, bags: Bags, y: Any) -> Risks:
    dataset, folds = Dataset(bags, y, task="survival"), []
    for train, test in KFold(5).split(y):
        scores = model.fit(bags[train], y[train]).predict(bags[test])
        predictions = Predictions(dataset.target.truth(y[test]), scores, None)
        folds.append(TestedFold(0, test, predictions, {}))
    no_map = BagMap(bags=[], points=[], nearest=[], explained=(0, 0))
    evidence = Evidence(dataset, {"": MethodFolds(folds, 5, 0.8 * len(y))}, {}, None, no_map)
    return Risks(Subject(evidence, Context()), "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    runs = {run.__name__: run for run in (thresholds, survival, hazards)}
    parser.add_argument("run", choices=runs)
    parser.add_argument("--methods", default="mind,mean_pool,auto")
    parser.add_argument("--cases", default=",".join(CASES))
    parser.add_argument("--cohorts", type=int, default=200)
    options = parser.parse_args()
    for method in options.methods.split(","):
        runs[options.run](method, options)


if __name__ == "__main__":
    main()
