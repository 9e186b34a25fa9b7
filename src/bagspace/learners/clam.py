"""CLAM: gated attention, with a loss that sets the most attended instances apart from the least."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bagspace.bags import Bags
from bagspace.learners.base.objectives import Objective
from bagspace.learners.base.tasks import LogOddsClassifier
from bagspace.learners.neural import EmbeddingLearner
from bagspace.learners.solvers.arrays import Floats
from bagspace.utils.validation import check_count

_PAPERS_K = 8


@dataclass(eq=False, repr=False, kw_only=True)
class CLAM(EmbeddingLearner, LogOddsClassifier):
    """CLAM: attention, with a second loss that separates the most and least attended instances.

    This is the method of Lu and others (2021) as torchmil implements it, trained as in
    :class:`NeuralMIL`. It needs the ``deep`` extra. The ``instance_scores`` of a bag add up to its
    score. Several classes or labels share the embedding, and each has its own attention.

    The second loss needs classes, so there is no CLAM for other tasks. It has 3/7 of the weight of
    the bags' loss, and is estimated from four bags of each step. It is the cross-entropy, because
    the paper's smooth SVM loss fails in torchmil 1.0.2.

    Parameters
    ----------
    {n_hidden, n_attention, dropout}
    k : int, optional
        The second loss takes the k most and the k least attended instances of a bag. The default is
        the paper's 8, or a quarter of the median bag's size if that is less.
    {learning_rate, weight_decay, batch_size, max_epochs, patience, rescale}
    {network_jobs, network_seed, network_device}
    {scale, pos_label_to_explain, class_weight, use_covariates}

    Attributes
    ----------
    k_ : int
        The value of `k` that was used.
    {n_epochs_}
    """

    n_attention: int = 64
    k: int | None = None

    _adds_up = True

    def _learn(self, bags: Bags, objective: Objective) -> Floats:
        usual = int(np.clip(np.median(bags.sizes) // 4, 1, _PAPERS_K))
        self.k_ = usual if self.k is None else self.k
        check_count("k", self.k_)
        return super()._learn(bags, objective)

    def _architecture(self) -> tuple[Any, Mapping[str, Any]]:
        return self._torchmil().Clam, self._sizes("n_attention") | {"k": self.k_}
