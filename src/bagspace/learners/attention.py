"""Attention MIL: a small network that learns which instances to look at."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bagspace.learners.base.tasks import BagRegressor, BagSurvival, LogOddsClassifier
from bagspace.learners.neural import EmbeddingLearner
from bagspace.learners.solvers.arrays import Floats


@dataclass(eq=False, repr=False, kw_only=True)
class _AttentionBase(EmbeddingLearner):
    n_attention: int = 64
    patience: int | None = 10

    _adds_up = True

    def _architecture(self) -> tuple[Any, Mapping[str, Any]]:
        from bagspace.learners.networks.gated_attention import GatedAttention

        return GatedAttention, self._sizes("n_attention")

    def attention(self, bags: Any) -> list[Floats]:
        """Return an array per bag with the weight of each of its instances. They add up to 1."""
        bags = self._checked(bags)
        with self._fitted_runner() as runner:
            weights = runner.apply(lambda *batch: runner.network.attended(*batch)[1], bags)
        return bags.split(weights[:, 0])


@dataclass(eq=False, repr=False, kw_only=True)
class AttentionMIL(_AttentionBase, LogOddsClassifier):
    """Attention MIL: a neural network that learns how much each instance of a bag should count.

    This is the gated attention of Ilse, Tomczak and Welling (2018), and needs the ``deep`` extra.
    The network embeds each instance, gives it a weight, and classifies the weighted mean of the
    embeddings. :meth:`attention` returns those weights. The ``instance_scores`` of a bag add up to
    its score.

    Parameters
    ----------
    {n_hidden, n_attention, dropout}
    {learning_rate, weight_decay, batch_size, max_epochs, patience_of_ten, rescale}
    {network_jobs, network_seed, network_device}
    {scale, pos_label_to_explain, class_weight, use_covariates}

    Attributes
    ----------
    {n_epochs_}

    Examples
    --------
    >>> bags = [[[i], [i + 1]] for i in range(20)]
    >>> model = AttentionMIL().fit(bags, ["low"] * 10 + ["high"] * 10)
    >>> model.predict([[[2], [3]], [[17], [18]]]).tolist()
    ['low', 'high']
    """


@dataclass(eq=False, repr=False, kw_only=True)
class AttentionMILRegressor(_AttentionBase, BagRegressor):
    """Predict a number with the network of :class:`AttentionMIL`.

    The network learns the z-scored target, and its loss is the squared error.

    Parameters
    ----------
    n_hidden, n_attention, dropout : int, int and float
        As in :class:`AttentionMIL`.
    {learning_rate, weight_decay, batch_size, max_epochs, patience_of_ten, rescale}
    {network_jobs, network_seed, network_device}
    {scale, use_covariates}

    Attributes
    ----------
    {n_epochs_}

    Examples
    --------
    >>> bags = [[[i], [i + 1]] for i in range(20)]
    >>> low, high = AttentionMILRegressor().fit(bags, range(20)).predict([[[2], [3]], [[17], [18]]])
    >>> bool(low < 7 < 12 < high)
    True
    """


@dataclass(eq=False, repr=False, kw_only=True)
class AttentionMILSurvival(_AttentionBase, BagSurvival):
    """Predict survival with the network of :class:`AttentionMIL`.

    The network's output is the risk. Its loss is Cox's partial likelihood within each batch.

    Parameters
    ----------
    n_hidden, n_attention, dropout : int, int and float
        As in :class:`AttentionMIL`.
    {learning_rate, weight_decay, batch_size, max_epochs, patience_of_ten, rescale}
    {network_jobs, network_seed, network_device}
    {scale, use_covariates}

    Attributes
    ----------
    {n_epochs_}

    Examples
    --------
    >>> bags = [[[i], [i + 1]] for i in range(20)]
    >>> import numpy as np
    >>> y = np.array([(True, 20 - i) for i in range(20)], [("event", bool), ("time", float)])
    >>> AttentionMILSurvival().fit(bags, y).score(bags, y) > 0.8
    True
    """
