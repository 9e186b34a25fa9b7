"""Views of a few numbers that describe each bag: its extremes, its means and its covariates."""

from typing import ClassVar

import numpy as np

from bagspace.bags import Bags
from bagspace.bags.segments import bag_means, extremes_and_means
from bagspace.distances.source import DistanceSource
from bagspace.learners.auto.features import Ranks, dense_width, unit
from bagspace.learners.auto.heads import BASIS_SIZE, N_TREES, Forest, Ridge, Tuned, linear_head
from bagspace.learners.auto.training_set import TrainingSet
from bagspace.learners.auto.views import VectorViews
from bagspace.learners.base.covariate_encoder import CovariateEncoder
from bagspace.learners.base.parts import part
from bagspace.learners.solvers.arrays import Floats

_DIRECTIONS, _REFERENCE = 250, 1000
# The mean of equal values may differ from them in the last digit, which ranks would show.
_DIGITS = 9


@part("mean views")
class MeanViews(VectorViews):
    """A linear model of each feature's mean, as in mean pooling."""

    VIEWS: ClassVar = {"mean": "each feature's mean; linear"}

    @classmethod
    def cost(cls, training: TrainingSet) -> float:
        bags, width = training.bags, dense_width(training.bags)
        return float(
            50 * bags.n_instances * width + 100 * len(bags) * width * min(len(bags), width)
        )

    def _learn(self, training: TrainingSet) -> list[Floats]:
        self.heads, self.columns = [linear_head(training)], training.z_scores
        return self._describe(training.bags, training.source)

    def _describe(self, bags: Bags, source: DistanceSource) -> list[Floats]:
        return [self.columns.means(bags)]


@part("statistic views")
class StatisticViews(VectorViews):
    """Each feature's minimum, maximum and mean over the bag, and the bag's size.

    The summaries of large bags have these, so they serve where quantiles cost too much.
    """

    VIEWS: ClassVar = {
        "statistics": "each feature's minimum, maximum and mean, and the size; extra trees",
        "rank_statistics": "the ranks of those statistics; RBF",
    }

    @classmethod
    def cost(cls, training: TrainingSet) -> float:
        bags, width = training.bags, dense_width(training.bags)
        trees = 50 * N_TREES * np.log2(len(bags)) * np.sqrt(3 * width)
        return float(50 * bags.n_instances * width + len(bags) * (trees + 3 * width * BASIS_SIZE))

    def _learn(self, training: TrainingSet) -> list[Floats]:
        self.heads, self.columns = [Forest(), Ridge(rbf=True)], training.z_scores
        statistics = self._statistics(training.bags)
        self.ranks = Ranks(statistics[training.sample_bags(BASIS_SIZE)])
        return [statistics, self.ranks(statistics)]

    def _describe(self, bags: Bags, source: DistanceSource) -> list[Floats]:
        statistics = self._statistics(bags)
        return [statistics, self.ranks(statistics)]

    def _statistics(self, bags: Bags) -> Floats:
        return np.c_[self.columns.extremes_and_means(bags).round(_DIGITS), bags.sizes]


@part("shape views")
class ShapeViews(VectorViews):
    """How far a bag reaches: along random directions, and from the usual instance."""

    VIEWS: ClassVar = {
        "rank_extremes": "the minimum, maximum and mean of each ranked feature; RBF",
        "projections": "the extremes of ranked features along random directions; linear",
        "outliers": "how far the instances lie from the usual one; RBF",
    }

    @classmethod
    def cost(cls, training: TrainingSet) -> float:
        return float(training.bags.n_instances) * dense_width(training.bags) * (_DIRECTIONS + 500)

    def _learn(self, training: TrainingSet) -> list[Floats]:
        self.heads = [Ridge(rbf=True), Ridge(), Ridge(rbf=True)]
        self.columns = training.z_scores
        sample = self.columns(training.bags.matrix[training.sample_instances(_REFERENCE)])
        self.median, self.ranks = np.median(sample, axis=0), Ranks(sample)
        directions = np.random.default_rng(training.seed).normal(
            size=(sample.shape[1], _DIRECTIONS)
        )
        self.directions = directions / unit(
            (self.ranks(sample) @ directions).std(axis=0).round(_DIGITS)
        )
        *vectors, lengths = self._pool(training.bags)
        self.length_ranks = Ranks(lengths[training.sample_bags(BASIS_SIZE)])
        return [*vectors, self.length_ranks(lengths)]

    def _describe(self, bags: Bags, source: DistanceSource) -> list[Floats]:
        *vectors, lengths = self._pool(bags)
        return [*vectors, self.length_ranks(lengths)]

    def _pool(self, bags: Bags) -> tuple[Floats, Floats, Floats]:
        box, reach, lengths = [], [], []
        units = self.columns.scale / self.columns.scale.max()
        for run, values in self.columns.runs(bags, _DIRECTIONS):
            ranks = self.ranks(values) - 0.5
            box.append(np.hstack(extremes_and_means(ranks, run)))
            reach.append(np.hstack(extremes_and_means(ranks @ self.directions, run)[:2]))
            squares = np.square(values - self.median)
            each = np.sqrt(np.c_[squares @ units**2, squares.sum(axis=1), (ranks**2).sum(axis=1)])
            least, most, mean = extremes_and_means(each, run)
            spread = np.sqrt(bag_means((each - mean[run.bag_of_instance]) ** 2, run))
            lengths.append(np.c_[least, most, mean, mean * run.sizes[:, None], spread, run.sizes])
        return np.concatenate(box), np.concatenate(reach), np.concatenate(lengths).round(_DIGITS)


@part("covariate views")
class CovariateViews(VectorViews):
    """Three models of the covariates. The first is the one that the `covariates` baseline fits."""

    VIEWS: ClassVar = {
        "covariates": "the covariates; linear",
        "covariates_rbf": "the covariates; RBF",
        "covariate_trees": "the covariates; extra trees",
    }

    def __init__(self, encoder: CovariateEncoder, of_training: Floats) -> None:
        self.encoder, self.of_training = encoder, of_training

    def _learn(self, training: TrainingSet) -> list[Floats]:
        self.heads = [Tuned(standardize=False), Ridge(rbf=True), Forest()]
        return [self.__dict__.pop("of_training")] * len(self.heads)

    def _describe(self, bags: Bags, source: DistanceSource) -> list[Floats]:
        return [self.encoder(bags)] * len(self.heads)
