"""Where estimators get their distances."""

from collections.abc import Mapping
from typing import Any, Self

from bagspace.bags import Bags, as_bags
from bagspace.distances._dispatch import BoundMeasure
from bagspace.distances._work import Matrix, Metric, Progress, Work
from bagspace.distances.catalog import MEASURES
from bagspace.distances.landmarks import Landmarks
from bagspace.distances.sketches import Sketches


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
        work = Work.checked(bags, others, metric, dtype, n_jobs, progress)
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
        work = Work.checked(bags, others, metric, dtype, n_jobs)
        return self._values(BoundMeasure("nearest"), work)

    def nearest_both_ways(self, bags: Any, others: Any) -> tuple[Matrix, Matrix]:
        """`nearest(bags, others)` and `nearest(others, bags)`, from one pass."""
        return BoundMeasure("nearest").module.both_ways(Work.checked(bags, others))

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
        return landmarks.sketch(bags, progress)

    def _values(self, measure: BoundMeasure, work: Work, symmetrize: str | None = None) -> Matrix:
        return measure.values(work, symmetrize)

    def __sklearn_clone__(self) -> Self:
        return self

    def __repr__(self) -> str:
        return "DistanceSource()"


def check_symmetrize(symmetrize: Any) -> None:
    if symmetrize not in ("mean", "max", "min", None):
        raise ValueError(f"symmetrize must be 'mean', 'max', 'min' or None, not {symmetrize!r}")
