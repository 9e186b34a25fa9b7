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
from bagspace.utils.validation import check_choice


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
                raise ValueError(f"Unknown measure {definition!r}. Choose from {', '.join(known)}")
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
        """Refuse unknown parameters, and give the missing ones their defaults."""
        if unknown := [name for name in self.params if name not in defaults]:
            raise ValueError(
                f"{self.definition} has no parameter {unknown[0]!r}. "
                f"It takes {', '.join(defaults) or 'none'}"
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
                    f"The measure gave {value!r} from bag {rows.ids[i]!r} to bag "
                    f"{columns.ids[j]!r}. It must return a finite number"
                )
        return values


class DistanceSource:
    """The default ``source`` of an estimator, which computes distances whenever they are needed.

    You rarely call it yourself: use :func:`bag_distances` to compute a matrix, and
    :class:`DistanceStore` to keep an estimator's distances on disk.

    Every method returns a new array, with `bags` along its rows and `others` along its columns.
    Passing the same object as both halves the work.

    Attributes
    ----------
    device : str
        Where the nearest instances are searched for. It is "cpu" unless you call :meth:`on`.

    Examples
    --------
    >>> bags = [[[0.0], [1.0]], [[3.0]]]
    >>> DistanceSource().distances(bags, bags, measure="minmin", symmetrize=None).tolist()
    [[0.0, 4.0], [4.0, 0.0]]
    """

    device = "cpu"

    def on(self, device: Any) -> Self:
        """Return a source like this one that searches for nearest instances on another device.

        Parameters
        ----------
        device : str
            "cpu", "cuda" or a numbered GPU such as "cuda:1". No value depends on the device, so a
            store serves the same matrices on all of them.

        Returns
        -------
        DistanceSource
            A copy, or this source itself if it already uses that device.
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
        """Return the dissimilarity from each of `bags` to each of `others`.

        Parameters
        ----------
        bags, others, measure, symmetrize, metric, n_jobs, dtype, progress
            The same as in :func:`bag_distances`.
        params : dict, optional
            The parameters of the measure, such as ``{"shrinkage": 0.1}``.

        Returns
        -------
        ndarray of shape (len(bags), len(others))
        """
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
        """Return the distance from each instance of `bags` to its nearest in each of `others`.

        Parameters
        ----------
        bags, others, metric, n_jobs, dtype
            The same as in :func:`nearest_instance_distances`.

        Returns
        -------
        ndarray of shape (n_instances, len(others))
        """
        work = Work.checked(bags, others, metric, dtype, n_jobs, device=self.device)
        return self._values(BoundMeasure("nearest"), work)

    def nearest_both_ways(self, bags: Any, others: Any) -> tuple[Matrix, Matrix]:
        """Return ``nearest(bags, others)`` and ``nearest(others, bags)``, in the time of one.

        :meta private:
        """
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
        """Return the normalised set kernel between each of `bags` and each of `others`.

        It is K(A, B) / √(K(A, A) K(B, B)). Here K(A, B) sums w w′ exp(−gamma ‖x − x′‖²) over the
        instances x of A and x′ of B, whose weights are w and w′.

        Parameters
        ----------
        bags, others : Bags, or list of 2-D arrays or sparse matrices
            The bags along the rows and along the columns.
        gamma : float
            The coefficient of the Gaussian kernel, as in :class:`sklearn.svm.SVC`.
        weighting : {"uniform", "graph"}, default="uniform"
            With "uniform", every weight is 1. With "graph", as in miGraph, an instance's weight is
            1 divided by its number of neighbours, itself included. These are the instances of its
            bag that lie within that bag's mean distance between two instances.
        n_jobs : int, optional
            The number of threads. The default is 1, and -1 uses all cores.

        Returns
        -------
        ndarray of shape (len(bags), len(others))
        """
        work = Work.checked(bags, others, n_jobs=n_jobs)
        # The usual width is stored as None, so that a study can plan it before it reads the bags.
        width = None if gamma == 1 / as_bags(work.bags).n_features else gamma
        return self._values(BoundMeasure("kernel", {"gamma": width, "weighting": weighting}), work)

    def sketches(
        self, bags: Bags, landmarks: Landmarks, progress: Progress | None = None
    ) -> Sketches:
        """Sketch each bag against the landmarks, from which its distances can be approximated.

        :meta private:
        """
        return landmarks.sketch(bags, progress, device=self.device)

    def landmarks(self, bags: Bags, count: int, *, standardize: bool, seed: int) -> Landmarks:
        """Draw `count` landmarks from these training bags.

        :meta private:
        """
        return Landmarks.draw(bags, count, standardize=standardize, seed=seed)

    def located(self, bags: Bags, landmarks: Landmarks) -> list[Located]:
        """Find each instance's nearest landmark and each landmark's nearest instance.

        :meta private:
        """
        return landmarks.locate(bags, device=self.device)

    def _values(self, measure: BoundMeasure, work: Work, symmetrize: str | None = None) -> Matrix:
        return measure.values(work, symmetrize)

    def __sklearn_clone__(self) -> Self:
        return self

    def __repr__(self) -> str:
        return "DistanceSource()"


def check_symmetrize(symmetrize: Any) -> None:
    check_choice("symmetrize", symmetrize, ("mean", "max", "min", None))
