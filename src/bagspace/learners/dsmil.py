"""DSMIL: one stream finds a bag's top instance, and another attends to the instances like it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bagspace.learners.base.tasks import BagRegressor, BagSurvival, LogOddsClassifier
from bagspace.learners.neural import EmbeddingLearner


@dataclass(eq=False, repr=False, kw_only=True)
class _DSMILBase(EmbeddingLearner):
    n_attention: int = 64

    def _architecture(self) -> tuple[Any, Mapping[str, Any]]:
        return self._torchmil().Dsmil, self._sizes("n_attention")


@dataclass(eq=False, repr=False, kw_only=True)
class DSMIL(_DSMILBase, LogOddsClassifier):
    """DSMIL: a network that finds a bag's best instance, and attends to the instances like it.

    This is the method of Li and others (2021) as torchmil implements it, trained as in
    :class:`NeuralMIL`. It needs the ``deep`` extra. One stream of the network scores each instance,
    and gives the ``instance_scores``. The other pools the instances by their similarity to the best
    one. Each stream has its own loss, and a bag's score is the mean of the two streams' scores.

    Parameters
    ----------
    {n_hidden, n_attention, dropout}
    {learning_rate, weight_decay, batch_size, max_epochs, patience, rescale}
    {network_jobs, network_seed, network_device}
    {scale, pos_label, class_weight, use_covariates}

    Attributes
    ----------
    {n_epochs_}
    """

    needs_pos_label = True


@dataclass(eq=False, repr=False, kw_only=True)
class DSMILRegressor(_DSMILBase, BagRegressor):
    """Predict a number with the network of :class:`DSMIL`.

    The network learns the z-scored target, and its loss is the squared error.

    Parameters
    ----------
    n_hidden, n_attention, dropout : int, int and float
        As in :class:`DSMIL`.
    {learning_rate, weight_decay, batch_size, max_epochs, patience, rescale}
    {network_jobs, network_seed, network_device}
    {scale, use_covariates}

    Attributes
    ----------
    {n_epochs_}
    """


@dataclass(eq=False, repr=False, kw_only=True)
class DSMILSurvival(_DSMILBase, BagSurvival):
    """Predict survival with the network of :class:`DSMIL`.

    The network's output is the risk. Its loss is Cox's partial likelihood within each batch.

    Parameters
    ----------
    n_hidden, n_attention, dropout : int, int and float
        As in :class:`DSMIL`.
    {learning_rate, weight_decay, batch_size, max_epochs, patience, rescale}
    {network_jobs, network_seed, network_device}
    {scale, use_covariates}

    Attributes
    ----------
    {n_epochs_}
    """
