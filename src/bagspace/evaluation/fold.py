"""Fitting and scoring one fold. This runs in the supervised worker."""

import contextlib
import random
import time
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagspace.bags import Bags
from bagspace.distances.store import DistanceStore
from bagspace.evaluation.estimators import build, fit
from bagspace.evaluation.problem import Problem
from bagspace.evaluation.scaling import scaled_on
from bagspace.evaluation.scoring import bag_scores, class_codes, metrics
from bagspace.evaluation.splits import Indices, flip_labels
from bagspace.evaluation.tuning import choose_parameters

_WARM_UP_BAGS = 6  # per class


class FoldRunner:
    """Runs the folds of one job on one dataset.

    A task has the `cell` to fit, its `train` and `test` bags, and a `seed`. A cell has the
    `estimator` spec and, optionally, a `grid`, a `flipped_percent` and a `level` of scoring:
    `bags`, their `probabilities`, `instances`, or `fit` for the time alone.
    """

    def __init__(
        self,
        bags: str,
        store: str | None = None,
        scale_per_fold: bool = False,
        metric: str = "auc",
        instance_labels: str | None = None,
    ) -> None:
        self._instance_labels = instance_labels
        self._problem = Problem.load(bags)
        self._source = None if store is None else DistanceStore(store)
        self._scale_per_fold = scale_per_fold
        self._metric = metric
        self._y = self._problem.y
        self._classes = np.unique(self._y)

    def warm_up(self, task: Mapping[str, Any]) -> None:
        """Import the method and load its compiled code, so that no fold is charged for that."""
        model = build(task["cell"]["estimator"], source=self._source)
        if not task["cell"].get("warm_up"):
            return
        train = np.asarray(task["train"])
        bags = self._bags_for(train)
        by_size = np.argsort(bags.sizes[train], kind="stable")
        few = np.concatenate(
            [train[by_size][self._y[train][by_size] == c][:_WARM_UP_BAGS] for c in self._classes]
        )
        with contextlib.suppress(Exception):  # The fold itself reports whatever is wrong.
            model.fit(bags[few], self._y[few]).predict(bags[few[:2]])

    def run(self, task: Mapping[str, Any]) -> dict[str, Any]:
        """Return the fold's metrics and times, and the test bags' scores."""
        cell, seed = task["cell"], task["seed"]
        train, test = np.asarray(task["train"]), np.asarray(task["test"], dtype=np.int64)
        bags = self._bags_for(train)
        y = self._y[train]
        if cell.get("flipped_percent"):
            y = flip_labels(bags.ids[train], y, cell["flipped_percent"], (seed, "noise"))
        # A method that draws from the global generators must not depend on the fold before it.
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002

        training, start = bags[train], time.process_time()
        model, message = self._fit(cell, training, y, train, seed)
        result: dict[str, Any] = {"message": message, "fit_seconds": time.process_time() - start}
        if cell.get("level") == "fit" or not len(test):
            return result
        if cell.get("level") == "instances":
            return result | self._score_instances(model, bags[test], bags.rows_of(test))
        probabilities = cell.get("level") == "probabilities"
        return result | self._score_bags(model, bags[test], test, np.unique(y), probabilities)

    def _bags_for(self, train: Indices) -> Bags:
        bags = self._problem.bags
        return scaled_on(bags, train) if self._scale_per_fold else bags

    def _fit(
        self, cell: Mapping[str, Any], bags: Bags, y: NDArray[Any], train: Indices, seed: int
    ) -> tuple[Any, str]:
        model = build(cell["estimator"], source=self._source, seed=seed)
        groups = None if self._problem.groups is None else self._problem.groups[train]
        message = ""
        if cell.get("grid"):
            grid = build(cell["grid"], source=self._source, seed=seed)
            options = {"n_folds": cell["inner_folds"], "metric": self._metric, "seed": seed}
            chosen = choose_parameters(model, grid, bags, y, groups, **options)
            model.set_params(**chosen)
            shown = {name: getattr(value, "__name__", value) for name, value in chosen.items()}
            message = "chose " + ", ".join(f"{name}={value}" for name, value in shown.items())
        return fit(model, bags, y, groups), message

    def _score_bags(
        self, model: Any, bags: Bags, test: Indices, seen: NDArray[Any], probabilities: bool
    ) -> dict[str, Any]:
        start = time.process_time()
        scores = bag_scores(model, bags, self._classes, seen, probabilities=probabilities)
        seconds = time.process_time() - start
        predicted = class_codes(model.predict(bags), self._classes)
        truth = class_codes(self._y[test], self._classes)
        return {
            **metrics(truth, scores, predicted, has_positive=self._problem.positive is not None),
            "predict_seconds": seconds,
            "scores": scores.tolist(),
            "predicted": predicted.tolist(),
        }

    def _score_instances(self, model: Any, bags: Bags, rows: Indices) -> dict[str, Any]:
        assert self._instance_labels is not None
        start = time.process_time()
        scores = np.concatenate(model.instance_scores(bags))
        seconds = time.process_time() - start
        truth = np.load(self._instance_labels)[rows]
        labelled = truth >= 0
        return {**metrics(truth[labelled], scores[labelled], None), "predict_seconds": seconds}
