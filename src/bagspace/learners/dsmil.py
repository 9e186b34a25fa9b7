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
    """torchmil's DSMIL (Li and others, 2021), trained as by `NeuralMIL`. It needs the `deep` extra.

    Each stream has a loss, and a bag's score is the mean of the two. `instance_scores` are those of
    the first stream.

    Parameters
    ----------
    n_hidden, n_attention : int
        The width of an instance's embedding, and of the query by which instances are compared.
    dropout : float
        The share of the embedding that each training step drops.
    learning_rate, weight_decay, batch_size, max_epochs, patience
    rescale, n_jobs, random_state, device
        As for `NeuralMIL`.
    {scale, pos_label, class_weight, use_covariates}
    """

    needs_pos_label = True


@dataclass(eq=False, repr=False, kw_only=True)
class DSMILRegressor(_DSMILBase, BagRegressor):
    """`DSMIL` for a number, with squared error as the loss.

    Parameters
    ----------
    n_hidden, n_attention, dropout, learning_rate, weight_decay, batch_size, max_epochs
    patience, rescale, n_jobs, random_state, device, scale, use_covariates
        As for `DSMIL`.
    """


@dataclass(eq=False, repr=False, kw_only=True)
class DSMILSurvival(_DSMILBase, BagSurvival):
    """`DSMIL` for a time to an event, with Cox's partial likelihood within each batch.

    Parameters
    ----------
    n_hidden, n_attention, dropout, learning_rate, weight_decay, batch_size, max_epochs
    patience, rescale, n_jobs, random_state, device, scale, use_covariates
        As for `DSMIL`.
    """
