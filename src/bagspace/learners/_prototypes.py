"""Choosing prototype bags, and describing bags by their dissimilarities to them."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from bagspace.bags import Bags
from bagspace.bags.order import bag_order
from bagspace.distances.sketches import Sketches, approximate, check_approximable
from bagspace.learners._arrays import Codes, Floats
from bagspace.learners._checks import check_choice, check_count
from bagspace.learners._estimator import BagEstimator
from bagspace.learners._head import fit_head
from bagspace.learners.one_norm_svm import OneNormSVM
from bagspace.utils.machine import require_memory
from bagspace.utils.validation import is_count

_DIRECTIONS = ("mean", "max", "min", "to", "from", "both")
# Of the matrix of dissimilarities, at the peak of a fit.
_COPIES = 6


@dataclass(eq=False, repr=False)
class DissimilaritySpace(BagEstimator):
    """What `BagDissimilarity` and `MInD` share."""

    _takes_landmarks = True

    measure: Any = "meanmin"
    _: KW_ONLY
    direction: str = "mean"
    prototypes: Any = None
    metric: Any = "sqeuclidean"
    measure_params: dict[str, Any] | None = None
    dtype: Any = "float64"
    n_jobs: int | None = None
    random_state: Any = 0
    source: Any = None
    landmarks: int | None = None

    @property
    def _selects_by_svm(self) -> bool:
        return isinstance(self.prototypes, str) and self.prototypes == "sparse"

    def _draw_landmarks(self, bags: Bags, count: int) -> None:
        check_approximable(self.measure, self.metric, self.measure_params)
        super()._draw_landmarks(bags, count)

    def _choose_prototypes(self, bags: Bags) -> Any:
        """Set the prototypes; under "sparse", all the candidates. Return the bags, `_sketched`."""
        check_choice("direction", self.direction, _DIRECTIONS)
        given, bags = bags, self._sketched(bags)
        self.prototype_indices_ = indices = self._prototype_indices(given)
        if indices is None:
            self.prototypes_ = self._sketched(self._prepare(self.prototypes))
        else:
            # The very object, so that the training matrix is known to be square.
            self.prototypes_ = bags if np.array_equal(indices, range(len(bags))) else bags[indices]
        require_memory(
            _COPIES * 8 * len(bags) * len(self.prototypes_) * (1 + (self.direction == "both")),
            f"Fitting to {len(bags):,} bags with {len(self.prototypes_):,} prototypes",
            "Take fewer, such as prototypes=500.",
        )
        return bags

    def _prototype_indices(self, bags: Bags) -> Codes | None:
        wanted, n_bags = self.prototypes, len(bags)
        if wanted is None or self._selects_by_svm:
            return np.arange(n_bags)
        if isinstance(wanted, str):
            check_choice("prototypes, given as a word,", wanted, ("log", "sparse"))
            wanted = max(1, int(np.ceil(np.log2(n_bags))))
        if np.isscalar(wanted):
            check_count("prototypes", wanted)
            shuffled = check_random_state(self.random_state).permutation(bag_order(bags))
            return np.sort(shuffled[:wanted])
        if isinstance(wanted, Bags) or not all(map(np.isscalar, wanted)):
            return None
        if not len(wanted):
            raise ValueError("prototypes is empty")
        for index in wanted:
            if not (is_count(index, minimum=0) and index < n_bags):
                raise ValueError(f"prototypes has {index!r}, not an index of the {n_bags} bags")
        return np.array(wanted, dtype=np.int64)

    def _keep_selected(self, vectors: Floats, y: Codes, weights: Floats, C: float) -> Floats:
        """Keep the prototypes that a 1-norm SVM uses, and return their columns."""
        kept = self._selected(vectors, y, weights, C)
        self.prototype_indices_ = np.flatnonzero(kept)
        self.prototypes_ = self.prototypes_[self.prototype_indices_]
        return self._columns(vectors, kept)

    def _selected(self, vectors: Floats, y: Codes, weights: Floats, C: float) -> NDArray[np.bool_]:
        head = fit_head(OneNormSVM(C), vectors.astype(np.float64), y, weights)
        count = vectors.shape[1] // (2 if self.direction == "both" else 1)
        kept = np.count_nonzero(head.slopes()[0].T.reshape(-1, count), axis=0) > 0
        # Where no column pays for itself there are no grounds for a choice.
        return kept if kept.any() else ~kept

    def _columns(self, vectors: Floats, kept: NDArray[np.bool_]) -> Floats:
        return vectors[:, np.tile(kept, 2) if self.direction == "both" else kept]

    def _dissimilarities(self, bags: Bags, prototypes: Bags) -> Floats:
        bags = self._sketched(bags)
        if self.direction in ("mean", "max", "min"):
            return self._between(bags, prototypes, self.direction)
        if self.direction == "from":
            return np.ascontiguousarray(self._between(prototypes, bags).T)
        to = self._between(bags, prototypes)
        if self.direction == "to":
            return to
        return np.hstack([to, (to if prototypes is bags else self._between(prototypes, bags)).T])

    def _between(self, bags: Any, others: Any, symmetrize: str | None = None) -> Floats:
        if isinstance(bags, Sketches):
            values = approximate(bags, others, self.measure, symmetrize, self.metric)
            return values.astype(self.dtype, copy=False)
        return self._distance_source().distances(
            bags,
            others,
            measure=self.measure,
            symmetrize=symmetrize,
            metric=self.metric,
            params=self.measure_params,
            n_jobs=self.n_jobs,
            dtype=self.dtype,
        )
