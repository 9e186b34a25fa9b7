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
    """torchmil's CLAM (Lu and others, 2021), trained as by `NeuralMIL`. It needs the `deep` extra.

    Several classes or labels share the embedding, and have an attention branch each. The instance
    loss needs classes, so there is no CLAM for other tasks. `instance_scores` add up to the score.

    Parameters
    ----------
    n_hidden, n_attention, dropout
        As for `AttentionMIL`.
    k : int, optional
        The instance loss takes the k most and the k least attended instances of a bag. By default
        `k_` is the paper's 8, or a quarter of the median bag if that is less.
    learning_rate, weight_decay, batch_size, max_epochs, patience
    rescale, n_jobs, random_state, device
        As for `NeuralMIL`.
    {scale}
    {pos_label_to_explain}
    {class_weight, use_covariates}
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
