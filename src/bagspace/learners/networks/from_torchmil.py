"""torchmil's CLAM, DSMIL and TransMIL, given the form that `NeuralMIL` trains.

Each follows a layer that embeds the instances, which torchmil calls the feature extractor.
torchmil takes a batch as bags × instances × features, and so bags must be padded to one size. Here
a bag is padded with copies of its own instances, which leaves its outputs as they are without.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torchmil.models import CLAM_SB, DSMIL, TransMIL

from bagspace.learners.networks.dropout import Dropout
from bagspace.learners.solvers.arrays import Codes

# A call of a model takes about as long as its work on so many instances.
_ROWS_PER_CALL = 1000
# CLAM's instance loss is computed bag by bag, which is slow. It is taken on so many bags of a step.
_CLUSTERED_BAGS = 4
# The weight of that loss beside the bags'. The paper weighs them as 0.3 to 0.7.
_INSTANCE_WEIGHT = 0.3 / 0.7


class _Padded(torch.nn.Module):
    """Embeds the instances, and pads groups of like-sized bags."""

    def __init__(self, n_features: int, n_hidden: int, dropout: float) -> None:
        super().__init__()
        self.embed = torch.nn.Sequential(
            torch.nn.Linear(n_features, n_hidden), torch.nn.ReLU(), Dropout(dropout)
        )

    def forward(self, bag: Any) -> Any:
        return self.forward_batch(bag, [len(bag)])[0]

    def forward_batch(self, instances: Any, sizes: list[int]) -> Any:
        return self._by_group(self._outputs, self.embed(instances), sizes)

    def _outputs(self, padded: Any, mask: Any) -> Any:
        raise NotImplementedError

    def _groups(self, sizes: Codes) -> Iterator[tuple[Codes, int]]:
        """The bags of each group, and the size to pad them to."""
        left = np.argsort(-sizes, kind="stable")
        while len(left):
            padding = np.cumsum(sizes[left[0]] - sizes[left])
            group, left = np.split(left, [np.searchsorted(padding, _ROWS_PER_CALL, "right")])
            yield group, sizes[group[0]]

    def _by_group(self, function: Callable[[Any, Any], Any], hidden: Any, sizes: list[int]) -> Any:
        """Call `function(padded, mask)` on each group, and return its rows in the bags' order."""
        counts = np.array(sizes)
        starts, (groups, lengths) = (
            counts.cumsum() - counts,
            zip(*self._groups(counts), strict=True),
        )
        rows, masks = [], []
        for group, length in zip(groups, lengths, strict=True):
            places, own = np.arange(length), counts[group, None]
            rows.append((starts[group, None] + places % own).ravel())
            masks.append(torch.tensor(places < own, device=hidden.device))
        taken = hidden.index_select(0, torch.tensor(np.concatenate(rows), device=hidden.device))
        parts = zip(taken.split([len(some) for some in rows]), masks, strict=True)
        results = torch.cat([function(part.view(*mask.shape, -1), mask) for part, mask in parts])
        return results[np.argsort(np.concatenate(groups))]


class Clam(_Padded):
    """A `CLAM_SB` for each output, since its instance loss knows only two classes.

    That loss is the cross-entropy, which is the other of CLAM's two choices. The smooth SVM loss of
    torchmil 1.0.2 pairs each instance with every other's label. It learns much worse where a class
    is rare, and raises an error once three instances are classified with confidence.
    """

    def __init__(
        self,
        n_features: int,
        n_outputs: int,
        n_hidden: int,
        n_attention: int,
        dropout: float,
        k: int,
    ) -> None:
        super().__init__(n_features, n_hidden, dropout)
        options = {"k_sample": k, "gated": True, "inst_loss_name": "BCEWithLogitsLoss"}
        self.models = torch.nn.ModuleList(
            CLAM_SB((n_hidden,), n_attention, **options) for _ in range(n_outputs)
        )
        for model in self.models:  # That loss takes one logit for an instance, where they give two.
            model.inst_classifiers = torch.nn.ModuleList(
                torch.nn.Linear(n_hidden, 1) for _ in range(2)
            )

    def _outputs(self, padded: Any, mask: Any) -> Any:
        return torch.stack([model(padded, mask) for model in self.models], dim=1)

    def training_loss(self, instances: Any, sizes: list[int], targets: Any, criterion: Any) -> Any:
        """The bags' loss, plus torchmil's instance loss for an average bag.

        torchmil's `compute_loss` would take padding for instances, and would add up the instance
        losses of a batch while it averages the others. The batch is in random order, so the
        instance loss of its first bags is an unbiased estimate of the mean.
        """
        hidden = self.embed(instances)
        loss = criterion(self._by_group(self._outputs, hidden, sizes))
        first = sizes[: max(_CLUSTERED_BAGS // len(self.models), 1)]
        for bag, labels in zip(hidden[: sum(first)].split(first), targets, strict=False):
            for model, label in zip(self.models, labels, strict=True):
                with torch.no_grad():  # The attention only picks the instances.
                    attention = model(bag[None], return_att=True)[1]
                own = model.compute_inst_loss(attention, bag[None], label[None])
                loss = loss + _INSTANCE_WEIGHT * own / len(first)
        return loss

    def instance_scores(self, bag: Any) -> Any:
        """Each instance's attention times its own output. These add up to the bag's outputs."""
        hidden = self.embed(bag)[None]
        each = (
            model(hidden, return_att=True)[1].softmax(dim=1).T * model.classifier(hidden[0])
            for model in self.models
        )
        return torch.cat(list(each), dim=1)


class Dsmil(_Padded):
    """A `DSMIL` for each output, which so has a critical instance of its own, as in the paper.

    torchmil looks for that instance among the padding too. Copies do not change what it finds.
    """

    def __init__(
        self, n_features: int, n_outputs: int, n_hidden: int, n_attention: int, dropout: float
    ) -> None:
        super().__init__(n_features, n_hidden, dropout)
        self.models = torch.nn.ModuleList(
            DSMIL((n_hidden,), n_attention, nonlinear_q=True) for _ in range(n_outputs)
        )

    def _outputs(self, padded: Any, mask: Any) -> Any:
        return torch.stack([model.predict(padded, mask) for model in self.models], dim=1)

    def _streams(self, padded: Any, mask: Any) -> Any:
        """The output of the bag's classifier and of its top instance, as bags × outputs × 2."""
        each = (model(padded, mask, return_inst_pred=True) for model in self.models)
        return torch.stack([torch.stack([bag, own.amax(dim=1)], dim=1) for bag, own in each], dim=1)

    def training_loss(self, instances: Any, sizes: list[int], targets: Any, criterion: Any) -> Any:
        """The sum of both streams' losses, as in `DSMIL.compute_loss`, under the task's own."""
        streams = self._by_group(self._streams, self.embed(instances), sizes)
        return sum(map(criterion, streams.unbind(dim=2)))

    def instance_scores(self, bag: Any) -> Any:
        hidden = self.embed(bag)
        return torch.cat([model.inst_classifier(hidden) for model in self.models], dim=1)


class Transmil(_Padded):
    """One `TransMIL`, whose last layer has a unit for each output, as in the paper."""

    def __init__(
        self,
        n_features: int,
        n_outputs: int,
        n_hidden: int,
        n_heads: int,
        n_landmarks: int,
        dropout: float,
    ) -> None:
        super().__init__(n_features, n_hidden, dropout)
        self.model = TransMIL((n_hidden,), n_hidden, n_heads=n_heads, n_landmarks=n_landmarks)
        self.model.classifier = torch.nn.Linear(n_hidden, n_outputs)

    def _groups(self, sizes: Codes) -> Iterator[tuple[Codes, int]]:
        """TransMIL takes no mask. But it pads a bag with its first instances to fill a square."""
        sides = np.ceil(np.sqrt(sizes)).astype(np.int64)
        return ((np.flatnonzero(sides == side), side**2) for side in np.unique(sides))

    def _outputs(self, padded: Any, mask: Any) -> Any:
        # Its pseudo-inverse starts from a maximum over the batch. `vmap` gives each bag its own.
        return torch.vmap(self.model)(padded[:, None]).view(len(padded), -1)
