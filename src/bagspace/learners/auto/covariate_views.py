"""Views of what is known of each bag beside its instances."""

from typing import ClassVar

from bagspace.bags import Bags
from bagspace.distances.source import DistanceSource
from bagspace.learners._arrays import Floats
from bagspace.learners._covariates import CovariateEncoder
from bagspace.learners.auto.heads import Forest, Ridge, Tuned
from bagspace.learners.auto.training import Training
from bagspace.learners.auto.views import VectorViews
from bagspace.learners.parts import part


@part("covariate views")
class CovariateViews(VectorViews):
    """The first is what the `covariates` baseline fits."""

    VIEWS: ClassVar = {
        "covariates": "the covariates; linear",
        "covariates_rbf": "the covariates; RBF",
        "covariate_trees": "the covariates; extra trees",
    }

    def __init__(self, encoder: CovariateEncoder, of_training: Floats) -> None:
        self.encoder, self.of_training = encoder, of_training

    def _learn(self, training: Training) -> list[Floats]:
        self.heads = [Tuned(standardize=False), Ridge(rbf=True), Forest()]
        return [self.__dict__.pop("of_training")] * len(self.heads)

    def _describe(self, bags: Bags, source: DistanceSource) -> list[Floats]:
        return [self.encoder(bags)] * len(self.heads)
