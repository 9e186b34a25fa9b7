"""Where estimators get their distances: from the name of a measure to its values."""

from collections.abc import Collection, Mapping
from copy import copy
from importlib import import_module
from itertools import product
from typing import Any, Self

import numpy as np

from bagspace.bags import Bags, as_bags
from bagspace.distances._work import BagSpan, Matrix, Metric, Progress, Work, combine
from bagspace.distances.catalog import CATALOG, MEASURES
from bagspace.distances.landmarks import Landmarks, Located, Sketches
from bagspace.distances.precomputed import PrecomputedMeasure
from bagspace.utils.devices import check_device


class BoundMeasure:
    """A built-in measure, a user's function or a precomputed matrix, with its parameters."""

    def __init__(
        self, definition: Any, params: Any = None, *, known: Collection[str] = CATALOG
    ) -> None:
        self.definition, self.params = definition, dict(params or {})
        self.module: Any = None
        self.symmetric, self.statistic = False, None
        if isinstance(definition, str):
            if definition not in known:
                raise ValueError(f"Unknown measure {definition!r}; choose from {', '.join(known)}")
            entry = CATALOG[definition]
            self.module = import_module(entry.module)
            self.symmetric, self.statistic = entry.symmetric, entry.statistic
            self._complete(self.module.compute.__kwdefaults__ or {})
        elif isinstance(definition, PrecomputedMeasure):
            self._complete({})
        elif not callable(definition):
            raise ValueError(
                f"measure must be a name, a function or a PrecomputedMeasure, not {definition!r}"
            )

    def _complete(self, defaults: Mapping[str, Any]) -> None:
        if unknown := [name for name in self.params if name not in defaults]:
            raise ValueError(
                f"{self.definition} has no parameter {unknown[0]!r}; "
                f"it takes {', '.join(defaults) or 'none'}"
            )
        self.params = {**defaults, **self.params}

    def is_symmetric(self, work: Work) -> bool:
        return self.symmetric and isinstance(work.metric, str)

    def values(self, work: Work, symmetrize: str | None) -> Matrix:
        """The values between `work.bags` and `work.others`, with the directions combined."""
        if symmetrize is None or self.is_symmetric(work):
            return self.directed(work)
        if self.statistic is not None and isinstance(work.metric, str):
            return self.module.compute(work, self.statistic, symmetrize)
        forward = self.directed(work)
        backward = forward if work.is_square else self.directed(work.swapped())
        return combine(forward, backward.T, symmetrize)

    def directed(self, work: Work) -> Matrix:
        """The values from `work.bags` to `work.others`."""
        if self.statistic is not None:
            return self.module.compute(work, self.statistic, None)
        if self.module is not None:
            return self.module.compute(work, **self.params)
        if isinstance(self.definition, PrecomputedMeasure):
            return self.definition.lookup(work.bags, work.others).astype(work.dtype, copy=False)
        return work.fill(lambda a, b: self._call(work, a, b), size=128, half=False)

    def _call(self, work: Work, a: BagSpan, b: BagSpan) -> Matrix:
        rows, columns = work.bags[a.bags], work.others[b.bags]
        values = np.empty((len(rows), len(columns)))
        for (i, x), (j, y) in product(enumerate(rows), enumerate(columns)):
            value = self.definition(x, y, **self.params)
            try:
                values[i, j] = value
            except (TypeError, ValueError):
                values[i, j] = np.nan
            if not np.isfinite(values[i, j]):
                raise ValueError(
                    f"The measure gave {value!r}, not a finite number, from bag "
                    f"{rows.ids[i]!r} to bag {columns.ids[j]!r}"
                )
        return values


class DistanceSource:
    """Computes the distances that an estimator asks for.

    Every result is a fresh array with `bags` along its rows and `others` along its columns.
    Passing one object as both halves the work. `DistanceStore` keeps results on disk.

    Examples
    --------
    >>> bags = [[[0.0], [1.0]], [[3.0]]]
    >>> DistanceSource().distances(bags, bags, measure="minmin", symmetrize=None).tolist()
    [[0.0, 4.0], [4.0, 0.0]]
    """

    device = "cpu"

    def on(self, device: Any) -> Self:
        """This source, searching for nearest instances on a device such as "cuda".

        No value depends on the device, so a store serves the same matrices to all.
        """
        if (name := check_device(device)) == self.device:
            return self
        moved = copy(self)
        moved.device = name
        return moved

    def distances(
        self,
        bags: Any,
        others: Any,
        *,
        measure: Any,
        symmetrize: str | None,
        metric: Metric = "sqeuclidean",
        params: Mapping[str, Any] | None = None,
        n_jobs: int | None = None,
        dtype: Any = "float64",
        progress: Progress | None = None,
    ) -> Matrix:
        """Dissimilarities between bags; see `bag_distances`."""
        check_symmetrize(symmetrize)
        chosen = BoundMeasure(measure, params, known=MEASURES)
        work = Work.checked(bags, others, metric, dtype, n_jobs, progress, self.device)
        return self._values(chosen, work, symmetrize)

    def nearest(
        self,
        bags: Any,
        others: Any,
        *,
        metric: Metric = "sqeuclidean",
        n_jobs: int | None = None,
        dtype: Any = "float64",
    ) -> Matrix:
        """From each instance to each bag; see `nearest_instance_distances`."""
        work = Work.checked(bags, others, metric, dtype, n_jobs, device=self.device)
        return self._values(BoundMeasure("nearest"), work)

    def nearest_both_ways(self, bags: Any, others: Any) -> tuple[Matrix, Matrix]:
        """`nearest(bags, others)` and `nearest(others, bags)`, from one pass."""
        work = Work.checked(bags, others, device=self.device)
        return BoundMeasure("nearest").module.both_ways(work)

    def kernel(
        self,
        bags: Any,
        others: Any,
        *,
        gamma: float,
        weighting: str = "uniform",
        n_jobs: int | None = None,
    ) -> Matrix:
        """The set kernel K(A, B) / √(K(A, A) K(B, B)), with K = Σ w w′ exp(−gamma ‖x − x′‖²).

        Under `weighting="graph"` (miGraph), w is 1 / the number of instances of the same bag,
        itself included, within that bag's mean distance between two instances. Otherwise it is 1.
        """
        work = Work.checked(bags, others, n_jobs=n_jobs)
        # The usual width has one name in a store, which a study can give before it reads the bags.
        width = None if gamma == 1 / as_bags(work.bags).n_features else gamma
        return self._values(BoundMeasure("kernel", {"gamma": width, "weighting": weighting}), work)

    def sketches(
        self, bags: Bags, landmarks: Landmarks, progress: Progress | None = None
    ) -> Sketches:
        """The bags as the landmarks see them, for the approximation of large bags."""
        return landmarks.sketch(bags, progress, device=self.device)

    def landmarks(self, bags: Bags, count: int, *, standardize: bool, seed: int) -> Landmarks:
        """So many landmarks, drawn from these training bags."""
        return Landmarks.draw(bags, count, standardize=standardize, seed=seed)

    def located(self, bags: Bags, landmarks: Landmarks) -> list[Located]:
        """The landmark of each instance and the instance of each landmark, for explanations."""
        return landmarks.locate(bags, device=self.device)

    def _values(self, measure: BoundMeasure, work: Work, symmetrize: str | None = None) -> Matrix:
        return measure.values(work, symmetrize)

    def __sklearn_clone__(self) -> Self:
        return self

    def __repr__(self) -> str:
        return "DistanceSource()"


def check_symmetrize(symmetrize: Any) -> None:
    if symmetrize not in ("mean", "max", "min", None):
        raise ValueError(f"symmetrize must be 'mean', 'max', 'min' or None, not {symmetrize!r}")
