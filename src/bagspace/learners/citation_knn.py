"""Citation-kNN."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bagspace.bags import Bags
from bagspace.bags.segments import tie_width
from bagspace.learners.base.classifier import BagClassifier
from bagspace.learners.solvers.arrays import Codes, Floats
from bagspace.utils.validation import check_choice, check_count

_MEASURES = {"minimal": "minmin", "maximal": "maxmin"}


@dataclass(eq=False, repr=False, kw_only=True)
class CitationKNN(BagClassifier):
    """Citation-kNN: a nearest-neighbour classifier of bags, in which two kinds of neighbour vote.

    This is the method of Wang and Zucker (2000). The references of a new bag are its nearest
    training bags. Its citers are the training bags that would count it among their own nearest.
    Both vote, and so do all bags that tie for the last place. A bag's score is the positive share
    of its votes, less one half, and an even vote counts as negative.

    Parameters
    ----------
    n_references : int, default=2
        The number of nearest training bags that vote.
    n_citers : int, default=4
        A training bag also votes if the new bag would be among this many of its nearest.
    hausdorff : {"minimal", "maximal"}, default="minimal"
        The distance between two bags. "minimal" is the distance between their two closest
        instances. "maximal" is the classical Hausdorff distance, which is the furthest that any
        instance lies from the other bag.
    class_weight : "balanced" or dict, optional
        The weight of each class's votes.
    pos_label : label, optional
        The class that loses an even vote. By default it is the one called 1, yes, true or positive,
        or else ``classes_[1]``.
    {metric, scale, n_jobs, source, device, use_covariates}

    Attributes
    ----------
    radii_ : ndarray of shape (n_bags,)
        For each training bag, the distance within which it cites a new bag.

    Examples
    --------
    >>> bags = [[[5.0]], [[5.2]], [[5.4]], [[0.0]], [[0.2]], [[0.4]]]
    >>> CitationKNN(n_citers=2).fit(bags, [1, 1, 1, 0, 0, 0]).decision_function([[[5.1]]]).tolist()
    [0.5]
    """

    needs_pos_label = False
    _is_multiclass = True
    _predicts_from = ("_bags", "_y", "_weights")

    n_references: int = 2
    n_citers: int = 4
    hausdorff: str = "minimal"
    metric: Any = "sqeuclidean"
    n_jobs: int | None = None
    source: Any = None
    device: str = "cpu"

    def _fit(self, bags: Bags, y: Codes, weights: Floats) -> None:
        check_count("n_references", self.n_references)
        check_count("n_citers", self.n_citers, minimum=0)
        check_choice("hausdorff", self.hausdorff, _MEASURES)
        self.radii_ = np.full(len(bags), -1.0)
        if self.n_citers:
            among = self._distances(bags)
            np.fill_diagonal(among, np.inf)
            self.radii_ = _reach(among, self.n_citers)

    def _score(self, bags: Bags) -> Floats:
        distances = self._distances(bags)
        references = distances <= _reach(distances, self.n_references)[:, None]
        ballots = np.eye(self._y.max() + 1)[self._y] * self._weights[:, None]
        votes = references @ ballots + (distances <= self.radii_) @ ballots
        share = votes / votes.sum(axis=1, keepdims=True)
        return (share[:, 1] if share.shape[1] == 2 else share) - 0.5

    def _distances(self, bags: Bags) -> Floats:
        measure, source = _MEASURES[self.hausdorff], self._distance_source()
        options = {"metric": self.metric, "n_jobs": self.n_jobs}
        return source.distances(bags, self._bags, measure=measure, symmetrize="max", **options)


def _reach(distances: Floats, count: int) -> Floats:
    """How far each row must go to take in `count` columns and all that tie with the last."""
    place = min(count, distances.shape[1]) - 1
    last = np.partition(distances, place, axis=1)[:, place]
    return last + tie_width(last)
