"""Attention MIL: a small network that learns which instances to look at."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn.utils import check_random_state

from bagspace.bags import Bags
from bagspace.bags.order import bag_order, in_order
from bagspace.learners.base.estimator import spread_over_instances
from bagspace.learners.base.objectives import Objective
from bagspace.learners.base.penalised import PenalisedHead, squeezed
from bagspace.learners.base.tasks import (
    BagRegressor,
    BagSurvival,
    LogOddsClassifier,
    Representation,
)
from bagspace.learners.base.validation import check_count, check_positive
from bagspace.learners.solvers import gated_attention
from bagspace.learners.solvers.arrays import Floats
from bagspace.utils.devices import check_device


@dataclass(eq=False, repr=False, kw_only=True)
class _AttentionBase(Representation):
    n_hidden: int = 128
    n_attention: int = 64
    dropout: float = 0.25
    learning_rate: float = 1e-3
    weight_decay: float = 0.01
    batch_size: int = 32
    max_epochs: int = 100
    patience: int = 10
    n_jobs: int | None = None
    random_state: Any = 0
    device: str = "cpu"

    def _learn(self, bags: Bags, objective: Objective) -> Floats:
        self._check_parameters()
        self._usual, self._unit = objective.usual, objective.unit
        offsets = np.tile(self._usual, (len(bags), 1))
        if (covariates := self._covariates(bags)) is not None:
            # The network learns what the covariates leave, as judged on bags that they did not fit.
            self._covariate_head = PenalisedHead()
            offsets = self._covariate_head.fit(None, covariates, objective)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        order = bag_order(bags)
        widths = bags.n_features, self.n_hidden, self.n_attention, len(self._usual)
        trainer = gated_attention.Trainer(
            in_order(bags),
            objective.take(order),
            offsets[order],
            self.learning_rate,
            self.weight_decay,
            self.dropout,
            self.batch_size,
            self._hardware(),
        )
        validation = np.flatnonzero(
            np.isin(order, objective.folds[0][1] if objective.folds else [])
        )
        start = gated_attention.first_weights(widths, rng)
        self._network, self.n_epochs_ = trainer.run(
            start, validation, self.max_epochs, self.patience, rng
        )
        held_out = np.full_like(offsets, np.nan)
        if len(validation):
            held_out[order[validation]] = trainer.scores(self._network, validation)
        return held_out

    def _check_parameters(self) -> None:
        for name in ("n_hidden", "n_attention", "batch_size", "max_epochs", "patience"):
            check_count(name, getattr(self, name))
        check_positive("learning_rate", self.learning_rate)
        for name, value in {"dropout": self.dropout, "weight_decay": self.weight_decay}.items():
            if not (isinstance(value, Real) and 0 <= float(value) < 1):
                raise ValueError(f"{name} must be at least 0 and under 1, not {value!r}")

    def _hardware(self) -> gated_attention.Hardware:
        return gated_attention.Hardware(check_device(self.device), effective_n_jobs(self.n_jobs))

    def _score_instances(self, bags: Bags) -> Floats:
        parts = gated_attention.apply(self._network, bags, self._hardware())[1]
        head = self._covariate_head
        rest = self._usual if head is None else head.rest(self._covariates(bags))
        return squeezed(self._unit * parts + spread_over_instances(rest, bags))

    def _score(self, bags: Bags) -> Floats:
        return np.add.reduceat(self._score_instances(bags), bags.offsets[:-1])

    def attention(self, bags: Any) -> list[Floats]:
        """Return an array per bag with the weight of each of its instances. They add up to 1."""
        bags = self._checked(bags)
        return bags.split(gated_attention.apply(self._network, bags, self._hardware())[0])


@dataclass(eq=False, repr=False, kw_only=True)
class AttentionMIL(_AttentionBase, LogOddsClassifier):
    """Gated attention, after Ilse, Tomczak and Welling (2018). It needs the `deep` extra.

    A fifth of the training bags is held out, and the epoch with the least loss on them is kept, as
    `n_epochs_`. `instance_scores` add up to the bag's score, and `attention` gives the weights.

    Parameters
    ----------
    n_hidden, n_attention : int
        The width of an instance's embedding, and of the gate that scores it.
    dropout : float
        The share of the embedding that each training step drops.
    learning_rate, weight_decay : float
        Those of AdamW.
    batch_size : int
        The most bags in a step.
    max_epochs, patience : int
        Training ends after so many epochs, or so many without a lower loss.
    n_jobs : int, optional
        Threads. Their number can change the rounding, and through that the model.
    random_state : int, RandomState or None
        Draws the first weights, the batches and the dropout.
    device : str
        "cuda" runs the network on a GPU, which rounds differently. A saved model has "cpu".
    {scale}
    {pos_label_to_explain}
    {class_weight, use_covariates}

    Examples
    --------
    >>> bags = [[[i], [i + 1]] for i in range(20)]
    >>> model = AttentionMIL().fit(bags, ["low"] * 10 + ["high"] * 10)
    >>> model.predict([[[2], [3]], [[17], [18]]]).tolist()
    ['low', 'high']
    """


@dataclass(eq=False, repr=False, kw_only=True)
class AttentionMILRegressor(_AttentionBase, BagRegressor):
    """`AttentionMIL` for a number, with squared error as the loss.

    Parameters
    ----------
    n_hidden, n_attention, dropout, learning_rate, weight_decay, batch_size, max_epochs, patience
    n_jobs, random_state, device, scale, use_covariates
        As for `AttentionMIL`.

    Examples
    --------
    >>> bags = [[[i], [i + 1]] for i in range(20)]
    >>> low, high = AttentionMILRegressor().fit(bags, range(20)).predict([[[2], [3]], [[17], [18]]])
    >>> bool(low < 7 < 12 < high)
    True
    """


@dataclass(eq=False, repr=False, kw_only=True)
class AttentionMILSurvival(_AttentionBase, BagSurvival):
    """`AttentionMIL` for a time to an event, with Cox's partial likelihood within each batch.

    Parameters
    ----------
    n_hidden, n_attention, dropout, learning_rate, weight_decay, batch_size, max_epochs, patience
    n_jobs, random_state, device, scale, use_covariates
        As for `AttentionMIL`.

    Examples
    --------
    >>> bags = [[[i], [i + 1]] for i in range(20)]
    >>> y = np.array([(True, 20 - i) for i in range(20)], [("event", bool), ("time", float)])
    >>> AttentionMILSurvival().fit(bags, y).score(bags, y) > 0.8
    True
    """
