"""TransMIL: a transformer, in which a bag's instances attend to each other."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bagspace.bags import Bags
from bagspace.learners.base.objectives import Objective
from bagspace.learners.base.tasks import BagRegressor, BagSurvival, LogOddsClassifier
from bagspace.learners.neural import EmbeddingLearner
from bagspace.learners.solvers.arrays import Floats
from bagspace.utils.validation import check_count

# The default number of landmarks lies between these. The second is the paper's.
_LANDMARKS = 4, 256


@dataclass(eq=False, repr=False, kw_only=True)
class _TransMILBase(EmbeddingLearner):
    n_hidden: int = 64
    n_heads: int = 4
    n_landmarks: int | None = None

    _sees_order = True

    def _learn(self, bags: Bags, objective: Objective) -> Floats:
        usual = int(np.clip(2 * np.sqrt(np.median(bags.sizes)), *_LANDMARKS))
        self.n_landmarks_ = usual if self.n_landmarks is None else self.n_landmarks
        return super()._learn(bags, objective)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_count("n_landmarks", self.n_landmarks_)
        if self.n_hidden % self.n_heads:
            raise ValueError(f"n_hidden must be a multiple of n_heads, which is {self.n_heads}")

    def _architecture(self) -> tuple[Any, Mapping[str, Any]]:
        sizes = self._sizes("n_heads") | {"n_landmarks": self.n_landmarks_}
        return self._torchmil().Transmil, sizes

    def _can_score_instances(self) -> bool:
        return False  # Its attention does not tell which class an instance speaks for.


@dataclass(eq=False, repr=False, kw_only=True)
class TransMIL(_TransMILBase, LogOddsClassifier):
    """TransMIL: a transformer, in which the instances of a bag attend to each other.

    This is the method of Shao and others (2021) as torchmil implements it, trained as in
    :class:`NeuralMIL`. It needs the ``deep`` extra. The network lays out a bag's instances in a
    square. They are first put in an order that depends only on their values, so the order of the
    rows in a file changes no score.

    Parameters
    ----------
    n_hidden : int, default=64
        The width of the transformer, which must be a multiple of `n_heads`. The paper has 512.
    n_heads : int, default=4
        The number of attention heads.
    n_landmarks : int, optional
        Attention is approximated through this many means of instances (Nyström's method). The
        default is twice the square root of the median bag's size, but at least 4 and at most the
        paper's 256.
    {dropout}
    {learning_rate, weight_decay, batch_size, max_epochs, patience, rescale}
    {network_jobs, network_seed, network_device}
    {scale, pos_label_to_explain, class_weight, use_covariates}

    Attributes
    ----------
    n_landmarks_ : int
        The value of `n_landmarks` that was used.
    {n_epochs_}
    """


@dataclass(eq=False, repr=False, kw_only=True)
class TransMILRegressor(_TransMILBase, BagRegressor):
    """Predict a number with the network of :class:`TransMIL`.

    The network learns the z-scored target, and its loss is the squared error.

    Parameters
    ----------
    n_hidden, n_heads, n_landmarks, dropout : int, int, int and float
        As in :class:`TransMIL`.
    {learning_rate, weight_decay, batch_size, max_epochs, patience, rescale}
    {network_jobs, network_seed, network_device}
    {scale, use_covariates}

    Attributes
    ----------
    {n_epochs_}
    """


@dataclass(eq=False, repr=False, kw_only=True)
class TransMILSurvival(_TransMILBase, BagSurvival):
    """Predict survival with the network of :class:`TransMIL`.

    The network's output is the risk. Its loss is Cox's partial likelihood within each batch.

    Parameters
    ----------
    n_hidden, n_heads, n_landmarks, dropout : int, int, int and float
        As in :class:`TransMIL`.
    {learning_rate, weight_decay, batch_size, max_epochs, patience, rescale}
    {network_jobs, network_seed, network_device}
    {scale, use_covariates}

    Attributes
    ----------
    {n_epochs_}
    """
