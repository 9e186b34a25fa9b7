"""Choosing prototype bags, and describing each bag by its dissimilarities to them."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from bagspace.bags import Bags
from bagspace.bags.order import bag_order
from bagspace.distances.landmarks import Sketches, approximate, check_approximable
from bagspace.learners.base.estimator import BagEstimator
from bagspace.learners.base.heads import fit_head
from bagspace.learners.one_norm_svm import OneNormSVM
from bagspace.learners.solvers.arrays import Codes, Floats
from bagspace.tasks.labels import encode_labels
from bagspace.utils.machine import require_memory
from bagspace.utils.validation import check_choice, check_count, is_count

_DIRECTIONS = ("mean", "max", "min", "to", "from", "both")
# At its peak, a fit holds this many copies of the matrix of dissimilarities.
_COPIES = 6


@dataclass(eq=False, repr=False)
class DissimilaritySpace(BagEstimator):
    """The prototypes and the dissimilarities to them, for `BagDissimilarity` and `MInD`."""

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
    device: str = "cpu"
    landmarks: int | None = None

    @property
    def _selects_by_svm(self) -> bool:
        return isinstance(self.prototypes, str) and self.prototypes == "sparse"

    def _draw_landmarks(self, bags: Bags, count: int) -> None:
        check_approximable(self.measure, self.metric, self.measure_params)
        super()._draw_landmarks(bags, count)

    def _choose_prototypes(self, bags: Bags) -> Any:
        """Choose the prototypes, and return the bags, or their sketches if there are landmarks.

        Under "sparse", every bag is a candidate until `_keep_selected` is called.
        """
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
            "Use fewer prototypes, such as prototypes=500.",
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
            raise ValueError("prototypes is empty. Give at least one bag, or the index of one")
        for index in wanted:
            if not (is_count(index, minimum=0) and index < n_bags):
                raise ValueError(
                    f"prototypes has {index!r}, which is not an index of the {n_bags} training bags"
                )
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


class BagDissimilarity(TransformerMixin, DissimilaritySpace):
    """A transformer that turns each bag into a vector of its dissimilarities to prototype bags.

    The prototypes are a fixed set of bags, by default all the training bags. Every bag so becomes a
    row of equal length, which any scikit-learn model can take. This is the first step of
    :class:`MInD`, except that the columns are not standardised. With the default prototypes, the
    columns are the training bags in order, which is what ``metric="precomputed"`` of a
    nearest-neighbour model expects.

    Parameters
    ----------
    {measure, direction, prototypes, metric, measure_params, scale, dtype, n_jobs}
    random_state : int, RandomState or None, default=0
        The seed with which random prototypes and landmarks are drawn.
    {source, device, landmarks}

    Attributes
    ----------
    {prototypes_, prototype_indices_, approximation_}

    Examples
    --------
    >>> train = [[[0.0], [1.0]], [[3.0]]]
    >>> BagDissimilarity("minmin", scale=None).fit(train).transform([[[2.0], [9.0]]]).tolist()
    [[1.0, 1.0]]
    """

    def fit(self, bags: Any, y: Any = None) -> Self:
        """Learn the scaling of the features, and choose the prototypes.

        Parameters
        ----------
        bags : Bags, or list of 2-D arrays or sparse matrices
            The training bags.
        y : array-like of shape (n_bags,), optional
            The bags' classes. Only ``prototypes="sparse"`` needs them.
        """
        self._fit(bags, y)
        return self

    def fit_transform(self, bags: Any, y: Any = None) -> Floats:
        """Fit, and return the training bags' vectors, at half the cost of :meth:`transform`.

        Parameters
        ----------
        bags : Bags, or list of 2-D arrays or sparse matrices
            The training bags.
        y : array-like of shape (n_bags,), optional
            The bags' classes. Only ``prototypes="sparse"`` needs them.
        """
        bags = self._fit(bags, y)
        return self._dissimilarities(bags, self.prototypes_)

    def transform(self, bags: Any) -> Floats:
        """Return each bag's dissimilarities to the prototypes.

        Parameters
        ----------
        bags : Bags, or list of 2-D arrays or sparse matrices
            Bags with the features of the training bags.

        Returns
        -------
        ndarray of shape (n_bags, n_prototypes)
            With ``direction="both"``, there are twice as many columns.
        """
        check_is_fitted(self, "prototypes_")
        return self._dissimilarities(self._prepare(bags), self.prototypes_)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return the names of the columns, which are the ids of the prototypes.

        With ``direction="both"``, each name starts with "to " or "from ".

        Parameters
        ----------
        input_features : None
            This is ignored, and is accepted because a pipeline passes it.
        """
        check_is_fitted(self, "prototypes_")
        ids = self.prototypes_.ids
        return np.concatenate(["to " + ids, "from " + ids]) if self.direction == "both" else ids

    def _kept_bags(self) -> Bags | None:
        return self.prototypes_ if self.prototypes is None else None

    def _fit(self, bags: Any, y: Any) -> Bags:
        bags = self._learn_input(bags)
        bags = self._choose_prototypes(bags)
        if self._selects_by_svm:
            codes = encode_labels(y, bags.ids)[1]
            self._keep_selected(self._dissimilarities(bags, bags), codes, np.ones(len(bags)), 1.0)
        return bags
