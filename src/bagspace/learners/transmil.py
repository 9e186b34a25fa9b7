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
    """torchmil's TransMIL (Shao and others, 2021), trained as by `NeuralMIL`.

    It needs the `deep` extra. The network lays a bag's instances out in a square. They come in an
    order that rests on their values, so that the order of a file changes no score.

    Parameters
    ----------
    n_hidden, n_heads : int
        The width of the transformer, which is 512 in the paper, and its number of heads.
    n_landmarks : int, optional
        Attention is approximated through so many means of instances (Nyström's method). By default
        `n_landmarks_` is twice the root of the median bag's size, from 4 to the paper's 256.
    dropout : float
        The share of the instances' embedding that each training step drops.
    learning_rate, weight_decay, batch_size, max_epochs, patience
    rescale, n_jobs, random_state, device
        As for `NeuralMIL`.
    {scale}
    {pos_label_to_explain}
    {class_weight, use_covariates}
    """


@dataclass(eq=False, repr=False, kw_only=True)
class TransMILRegressor(_TransMILBase, BagRegressor):
    """`TransMIL` for a number, with squared error as the loss.

    Parameters
    ----------
    n_hidden, n_heads, n_landmarks, dropout, learning_rate, weight_decay, batch_size, max_epochs
    patience, rescale, n_jobs, random_state, device, scale, use_covariates
        As for `TransMIL`.
    """


@dataclass(eq=False, repr=False, kw_only=True)
class TransMILSurvival(_TransMILBase, BagSurvival):
    """`TransMIL` for a time to an event, with Cox's partial likelihood within each batch.

    Parameters
    ----------
    n_hidden, n_heads, n_landmarks, dropout, learning_rate, weight_decay, batch_size, max_epochs
    patience, rescale, n_jobs, random_state, device, scale, use_covariates
        As for `TransMIL`.
    """
