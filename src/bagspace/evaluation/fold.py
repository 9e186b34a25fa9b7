"""Fitting, tuning, timing and scoring one fold. This runs in the supervised worker."""

import contextlib
import random
import sys
import time
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from bagspace.bags import Bags
from bagspace.bags.gaps import filled_from
from bagspace.bags.rows import is_large
from bagspace.distances import DistanceSource, summarize_bags
from bagspace.evaluation.fold_landmarks import FoldStore
from bagspace.evaluation.records import Fold, Level, Outcome
from bagspace.evaluation.resampling import resample
from bagspace.evaluation.score_format import join_notes
from bagspace.evaluation.specs import build, is_built_in
from bagspace.evaluation.splits import Indices, assign_folds, flip_labels, fold_indices
from bagspace.io.dataset import Dataset
from bagspace.learners.base.own import fit
from bagspace.learners.base.parts import approximation_of
from bagspace.tasks.catalog import METRICS, TASKS
from bagspace.tasks.classification import Classes
from bagspace.tasks.target import Predictions, Target
from bagspace.utils.devices import use_device

_WARM_UP_BAGS = 6  # per stratum
_WARM_UP_INSTANCES = 20
_INSTANCE_TARGET = Classes(["negative", "positive"], has_positive=True)


class FoldRunner:
    """Fits and scores folds of the dataset in the file `bags`. Grids are tuned by `metric`."""

    def __init__(
        self, bags: str, store: str, metric: str | None, instance_labels: str | None
    ) -> None:
        self._dataset = Dataset.load(bags)
        self._store = store
        self._timed = TimedSource()
        self._metric = metric
        self._instance_labels = instance_labels

    def warm_up(self, fold: Fold) -> Outcome:
        """Import the method and load its compiled code, so that no fold is charged for that."""
        model = self._model(replace(fold, seed=0))
        # A trial fit of a user's code could hang or crash before any limit for folds applies.
        if is_built_in([fold.cell.estimator, fold.cell.grid]):
            train, strata = np.asarray(fold.train), self._dataset.strata
            bags = self._bags_for(fold)
            by_size = train[np.argsort(bags.sizes[train], kind="stable")]
            each = [by_size[strata[by_size] == s][:_WARM_UP_BAGS] for s in np.unique(strata)]
            few = np.concatenate(each)
            trial = bags[few]
            # A trial on large bags would take long, and the store would sketch them all for it.
            if fold.cell.is_approximate or is_large(bags.matrix.shape):
                model = self._model(
                    replace(fold, cell=replace(fold.cell, uses_store=False), seed=0)
                )
                trial = summarize_bags(trial, _WARM_UP_INSTANCES)
            with contextlib.suppress(Exception):  # The fold itself reports whatever is wrong.
                model.fit(trial, self._dataset.study_y[few]).predict(trial[:2])
        return Outcome()

    def run(self, fold: Fold) -> Outcome:
        """Return the fold's metrics and times, and the test bags' scores."""
        cell, train, test = fold.cell, np.asarray(fold.train), np.asarray(fold.test, np.int64)
        every_y = (
            self._dataset.study_y if fold.donors is None else self._dataset.study_y[fold.donors]
        )
        bags, y = self._bags_for(fold), every_y[train]
        if cell.flipped_percent:
            y = flip_labels(bags.ids[train], y, cell.flipped_percent, (fold.seed, "noise"))
        # A method that draws from the global generators must not depend on the fold before it.
        random.seed(fold.seed)
        np.random.seed(fold.seed)  # noqa: NPY002

        clock = self._timed.clock if cell.times_measure else time.process_time
        training, start = bags[train], clock()
        if fold.unlabelled:
            model, message = self._model(fold), f"{len(fold.unlabelled)} unlabelled bags"
            model.fit(training, y, unlabelled=bags[fold.unlabelled])
        else:
            model, message = self._fit(fold, training, y)
        seconds, approximation = clock() - start, approximation_of(model)
        message = join_notes(message, f"approximate: {approximation}" if approximation else "")
        fitted = Outcome(message=message, approximation=approximation, fit_seconds=seconds)
        if cell.level == Level.FIT or not len(test):
            return fitted
        if cell.level == Level.INSTANCES:
            return self._score_instances(fitted, model, bags[test], bags.rows_of(test))
        if cell.level == Level.EXAMINED:
            return self._examine(fitted, model, bags[test], y)

        target, testing, start = self._dataset.target, bags[test], clock()
        scores = target.scores(model, testing, y, probabilities=cell.level == Level.PROBABILITIES)
        seconds = clock() - start
        truth, predicted = target.truth(every_y[test]), target.predicted(model, testing, scores)
        groups = self._dataset.groups
        return replace(
            fitted,
            metrics=target.metrics(Predictions(truth, scores, predicted)),
            predict_seconds=seconds,
            scores=scores.tolist(),
            predicted=None if predicted is None else predicted.tolist(),
            test_groups=[] if groups is None else sorted(set(map(str, groups[test]))),
        )

    def _bags_for(self, fold: Fold) -> Bags:
        dataset, cell = self._dataset, fold.cell
        if cell.resampling:
            if not fold.train:
                size = cell.resampling.size
                raise ValueError(f"No training bag can be made that has {size} instances")
            labels = np.load(self._instance_labels) if self._instance_labels else None
            drawn = resample(dataset.bags, dataset.study_y, cell.resampling, fold.seed, labels)
            dataset = dataset.with_bags(drawn)
        train = np.asarray(fold.train)
        return (
            dataset.scaled_on(train) if cell.scale == "fold" else filled_from(dataset.bags, train)
        )

    def _model(self, fold: Fold) -> Any:
        model = self._build(fold.cell.estimator, fold)
        if fold.device != "cpu" and hasattr(model, "get_params"):
            use_device(model, fold.device)
        return model

    def _build(self, spec: Any, fold: Fold) -> Any:
        stored = FoldStore(self._store, fold) if fold.cell.uses_store else None
        return build(
            spec,
            source=self._timed if fold.cell.times_measure else stored,
            seed=fold.seed,
            task=self._dataset.task,
        )

    def _fit(self, fold: Fold, bags: Bags, y: NDArray[Any]) -> tuple[Any, str]:
        cell, dataset = fold.cell, self._dataset
        model = self._model(fold)
        if not cell.grid:
            return fit(model, bags, y), ""
        assert self._metric is not None
        chosen = choose_parameters(
            model,
            self._build(cell.grid, fold),
            bags,
            y,
            target=dataset.target,
            n_folds=cell.inner_folds,
            metric=TASKS[dataset.task].metric(self._metric).name,
            seed=fold.seed,
        )
        model.set_params(**chosen)
        shown = (f"{name}={getattr(value, '__name__', value)}" for name, value in chosen.items())
        return fit(model, bags, y), f"chose {', '.join(shown)}"

    def _score_instances(self, fitted: Outcome, model: Any, bags: Bags, rows: Indices) -> Outcome:
        assert self._instance_labels is not None
        start = time.process_time()
        scores = np.concatenate(model.instance_scores(bags))
        seconds = time.process_time() - start
        truth = np.load(self._instance_labels)[rows]
        labelled = Predictions(truth[truth >= 0], scores[truth >= 0], None)
        return replace(fitted, metrics=_INSTANCE_TARGET.metrics(labelled), predict_seconds=seconds)

    def _examine(self, fitted: Outcome, model: Any, bags: Bags, y: NDArray[Any]) -> Outcome:
        from bagspace.evaluation.drivers import find_drivers

        target, outcome = self._dataset.target, replace(fitted, message="")
        if hasattr(model, "predict_proba"):
            chances = target.scores(model, bags, y, probabilities=True)
            outcome = replace(outcome, scores=chances.tolist())
        scores = target.scores(model, bags, y, probabilities=False)
        try:
            return replace(outcome, drivers=find_drivers(model, bags, scores, target.outputs))
        except Exception as error:  # A user's class need not be able to score single instances.
            return replace(outcome, message=f"{type(error).__name__}: {error}")


def choose_parameters(
    model: Any,
    grid: dict[str, list[Any]],
    bags: Bags,
    y: NDArray[Any],
    *,
    target: Target,
    n_folds: int,
    metric: str,
    seed: int,
) -> dict[str, Any]:
    """Return the grid's best point by cross-validation within the training bags.

    Of equal points, the first is chosen. `GridSearchCV` cannot score a grouped fold that holds only
    one class, so such folds are pooled here, as the outer ones are.
    """
    truth, groups = target.truth(y), bags.groups
    units = len(y) if groups is None else len(np.unique(groups))
    folds = assign_folds(bags.ids, target.balanced(y), groups, min(n_folds, units), (seed, "inner"))
    splits = [fold_indices(folds, fold) for fold in np.unique(folds)]
    splits = [(train, test) for train, test in splits if target.suffices(truth[train])]
    if not splits:
        raise ValueError("There are too few bags of some class to tune a grid")

    def quality(point: dict[str, Any]) -> float:
        parts = []
        for train, test in splits:
            candidate = clone(model).set_params(**clone(point, safe=False))
            fit(candidate, bags[train], y[train])
            scores = target.scores(candidate, bags[test], y[train], probabilities=False)
            predicted = target.predicted(candidate, bags[test], scores)
            parts.append(Predictions(truth[test], scores, predicted))
        if METRICS[metric].pooled or not all(target.suffices(part.truth) for part in parts):
            parts = [Predictions.pooled(parts)]
        values = [target.metrics(part).get(metric) for part in parts]
        if None in values:
            raise ValueError(f"The inner folds hold too few classes to compute {metric}")
        # Equal scores can differ in their last digits, and must still tie.
        return METRICS[metric].sign * round(float(np.mean(np.array(values, dtype=float))), 10)

    return dict(max(ParameterGrid(grid), key=quality))


class TimedSource(DistanceSource):
    """A source of distances whose `clock` counts only the time that it spends computing them.

    A fold asks for its test bags' matrix twice, to score and to predict. It is computed once.
    """

    def __init__(self) -> None:
        self._seconds = 0.0
        self._asked: tuple[Any, Any, dict[str, Any]] = None, None, {}
        self._answer: NDArray[Any] = np.empty(0)

    def clock(self) -> float:
        return self._seconds

    def distances(self, bags: Any, others: Any, **options: Any) -> NDArray[Any]:
        last_bags, last_others, last_options = self._asked
        if not (bags is last_bags and others is last_others and options == last_options):
            self._answer = self._timed(bags, others, **options)
            self._asked = bags, others, options
        return self._answer.copy()

    def _timed(self, bags: Any, others: Any, **options: Any) -> NDArray[Any]:
        from numba.core.event import install_recorder

        # The bags decide which kernels and solvers are loaded, so no trial fit can load them all.
        modules, start = len(sys.modules), time.process_time()
        with install_recorder("numba:compiler_lock") as compilations:
            values = super().distances(bags, others, **options)
        if compilations.buffer or len(sys.modules) > modules:
            start = time.process_time()
            values = super().distances(bags, others, **options)
        self._seconds += time.process_time() - start
        return values
