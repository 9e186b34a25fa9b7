"""Each bag's shares of clusters of instances, such as cell types, into a linear model."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import pairwise_distances_argmin
from sklearn.utils import check_random_state

from bagspace.bags import Bags
from bagspace.bags.order import row_order
from bagspace.bags.segments import TABLE_SIZE, bag_runs
from bagspace.learners.base.tasks import (
    BagRegressor,
    BagSurvival,
    LogOddsClassifier,
    VectorRepresentation,
)
from bagspace.learners.solvers.arrays import Codes, Floats
from bagspace.utils.validation import check_count

_CLUSTERED_INSTANCES = 50_000
_MOST_CLUSTERS = 50


@dataclass(eq=False, repr=False, kw_only=True)
class _ProportionsBase(VectorRepresentation):
    _takes_landmarks = True

    n_clusters: int | None = None
    random_state: Any = 0
    landmarks: int | None = None
    source: Any = None
    device: str = "cpu"

    @property
    def _standardizes(self) -> bool:
        """A cluster that training bags hardly have would make a new bag's share of it enormous."""
        return False

    def _learn_vectors(self, bags: Bags) -> Floats:
        count = min(round(np.sqrt(bags.n_instances)), _MOST_CLUSTERS)
        if self.n_clusters is not None:
            check_count("n_clusters", count := self.n_clusters)
        rng = check_random_state(self.random_state)
        if not hasattr(self, "landmarks_"):
            rows = row_order(bags)[
                np.sort(rng.permutation(bags.n_instances)[:_CLUSTERED_INSTANCES])
            ]
            model = _kmeans(bags.matrix[rows], count, rng)
            self.centres_ = model.cluster_centers_
            if 1 in np.bincount(model.labels_):
                self._keeps_instances = True  # A cluster of one has it as its centre.
            return self._vectors(bags)
        sketches = self._sketched(bags)
        model = _kmeans(self.landmarks_.points, count, rng, sketches.shares.mean(axis=0))
        self.centres_, self._of_landmarks = model.cluster_centers_, model.labels_
        return self._vectors(sketches)

    def _clusters(self, bags: Bags) -> Codes:
        if hasattr(self, "landmarks_"):
            located = self._distance_source().located(bags, self.landmarks_)
            return self._of_landmarks[np.concatenate([found.cells for found in located])]
        # From the origin, the products that give the distances would round away their differences.
        origin = 0 if bags.is_sparse else self.centres_.mean(axis=0)
        runs = bag_runs(bags, TABLE_SIZE // (1 if bags.is_sparse else bags.n_features))
        centres = self.centres_ - origin
        return np.concatenate(
            [
                pairwise_distances_argmin(_for_kmeans(run.instances - origin), centres)
                for run in runs
            ]
        )

    def _vectors(self, bags: Bags) -> Floats:
        if hasattr(self, "landmarks_"):
            return self._sketched(bags).shares @ np.eye(len(self.centres_))[self._of_landmarks]
        counts = np.zeros((len(bags), len(self.centres_)))
        np.add.at(counts, (bags.bag_of_instance, self._clusters(bags)), 1)
        return counts / bags.sizes[:, None]

    def _score_instances(self, bags: Bags) -> Floats:
        return self._contributions(self._head.weights[self._clusters(bags)], bags)


def _kmeans(points: Any, count: int, rng: Any, weights: Floats | None = None) -> Any:
    with warnings.catch_warnings():
        # Fewer distinct instances than clusters leave some clusters empty, which does no harm.
        warnings.simplefilter("ignore", ConvergenceWarning)
        model = KMeans(min(count, points.shape[0]), random_state=rng)
        return model.fit(_for_kmeans(points), sample_weight=weights)


def _for_kmeans(instances: Any) -> Any:
    """In float64; and if sparse, with the 32-bit indices that scikit-learn insists on."""
    values = instances.astype(np.float64)
    if not isinstance(values, np.ndarray):
        values.indices, values.indptr = (
            a.astype(np.int32) for a in (values.indices, values.indptr)
        )
    return values


@dataclass(eq=False, repr=False, kw_only=True)
class Proportions(_ProportionsBase, LogOddsClassifier):
    """A baseline that clusters the instances, and classifies a bag by its share of each cluster.

    The clusters, such as types of cell, are found by k-means among the training instances. The
    classifier is logistic regression, whose penalty is chosen by cross-validation within the
    training bags. The ``instance_scores`` of a bag add up to its score.

    Parameters
    ----------
    {n_clusters, seed_of_clusters, scale, pos_label_to_explain, class_weight, use_covariates}
    {clustered_landmarks, source, device}

    Attributes
    ----------
    {centres_, approximation_}

    Examples
    --------
    >>> bags = [[[i], [i + 1]] for i in range(20)]
    >>> model = Proportions(n_clusters=4).fit(bags, ["low"] * 10 + ["high"] * 10)
    >>> model.predict([[[2], [3]], [[17], [18]]]).tolist()
    ['low', 'high']
    """


@dataclass(eq=False, repr=False, kw_only=True)
class ProportionsRegressor(_ProportionsBase, BagRegressor):
    """A baseline that predicts a number from a bag's shares of clusters, by ridge regression.

    It is the regressor that corresponds to :class:`Proportions`.

    Parameters
    ----------
    {n_clusters, seed_of_clusters, scale, use_covariates, clustered_landmarks, source, device}

    Attributes
    ----------
    {centres_, approximation_}

    Examples
    --------
    >>> bags = [[[i], [i + 1]] for i in range(20)]
    >>> model = ProportionsRegressor(n_clusters=4).fit(bags, range(20))
    >>> low, high = model.predict([[[2], [3]], [[17], [18]]])
    >>> bool(low < 7 < 12 < high)
    True
    """


@dataclass(eq=False, repr=False, kw_only=True)
class ProportionsSurvival(_ProportionsBase, BagSurvival):
    """A baseline that predicts survival from a bag's shares of clusters, by a Cox model.

    It is the survival model that corresponds to :class:`Proportions`, and has a ridge penalty.

    Parameters
    ----------
    {n_clusters, seed_of_clusters, scale, use_covariates, clustered_landmarks, source, device}

    Attributes
    ----------
    {centres_, approximation_}

    Examples
    --------
    >>> bags = [[[i], [i + 1]] for i in range(20)]
    >>> y = np.array([(True, 20 - i) for i in range(20)], [("event", bool), ("time", float)])
    >>> ProportionsSurvival(n_clusters=4).fit(bags, y).score(bags, y) > 0.8
    True
    """
