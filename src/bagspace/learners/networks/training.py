"""The training loop of every network: AdamW on batches of bags, stopped early."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from bagspace.bags import Bags
from bagspace.learners.base.objectives import LogOdds, Objective, PartialLikelihood
from bagspace.learners.networks.running import Runner, load_weights, weights_of
from bagspace.learners.solvers.arrays import Codes, Floats

# However few the bags, an epoch has so many steps.
_STEPS_PER_EPOCH = 4
# Unless it is given, the patience is about so many steps, and within these numbers of epochs.
_PATIENT_STEPS, _PATIENT_EPOCHS = 200, (6, 20)


@dataclass(frozen=True)
class Trainer:
    """Trains the `runner`'s network. A bag scores its `offsets` + `objective.unit` × outputs."""

    runner: Runner
    bags: Bags
    objective: Objective
    offsets: Floats
    learning_rate: float
    weight_decay: float
    batch_size: int
    max_epochs: int
    patience: int | None

    def run(self, validation: Codes, rng: np.random.Generator) -> int:
        """Train on all but the `validation` bags, and return the number of the best epoch.

        That is the epoch with the least loss on the validation bags or, without any, the last. The
        network is left with the weights that it had then.
        """
        network, train = self.runner.network, np.setdiff1d(np.arange(len(self.bags)), validation)
        n_steps = max(min(_STEPS_PER_EPOCH, len(train) // 4), -(-len(train) // self.batch_size))
        patience = self.patience or np.clip(_PATIENT_STEPS // n_steps, *_PATIENT_EPOCHS)
        self.scores(train[:1])  # This checks the outputs, and gives any lazy layers their shapes.
        if not (learned := [each for each in network.parameters() if each.requires_grad]):
            raise ValueError(f"{type(network).__name__} has no parameters to train")
        optimiser = torch.optim.AdamW(
            learned, self.learning_rate, weight_decay=self.weight_decay, fused=True
        )
        best, best_epoch, least = {}, 0, np.inf
        for epoch in range(1, self.max_epochs + 1):
            network.train()
            for batch in np.array_split(rng.permutation(train), n_steps):
                optimiser.zero_grad()
                self._training_loss(batch).backward()
                optimiser.step()
            if (loss := self._validation_loss(validation)) < least or not len(validation):
                best, best_epoch, least = weights_of(network), epoch, loss
            elif epoch - best_epoch >= patience:
                break
        load_weights(network, best)
        return best_epoch

    def scores(self, rows: Codes) -> Floats:
        return self.offsets[rows] + self.objective.unit * self.runner.outputs(self.bags[rows])

    def _validation_loss(self, rows: Codes) -> float:
        return self.objective.take(rows).loss(self.scores(rows))[0].sum() if len(rows) else 0.0

    def _training_loss(self, rows: Codes) -> Any:
        runner, objective, unit = self.runner, self.objective.take(rows), self.objective.unit

        def criterion(outputs: Any) -> Any:
            """The task's mean loss. The objective gives its gradient, and PyTorch goes on."""
            outputs = runner.as_rows(outputs, len(rows), "training_loss, to its criterion,")
            losses, gradient = objective.loss(self.offsets[rows] + unit * runner.as_array(outputs))
            change = (outputs - outputs.detach()) * outputs.new_tensor(gradient * unit)
            return (change.sum() + float(losses.sum())) / len(rows)

        instances, sizes = runner.batch(self.bags[rows])
        if hasattr(runner.network, "training_loss"):
            targets = instances.new_tensor(self._targets(objective))
            loss = runner.network.training_loss(instances, sizes, targets, criterion)
        else:
            loss = criterion(runner.forward(instances, sizes))
        if not (isinstance(loss, torch.Tensor) and loss.numel() == 1 and loss.requires_grad):
            raise ValueError(
                f"The loss of {type(runner.network).__name__} must be a tensor of one number that "
                "PyTorch computed from the network's parameters"
            )
        return loss

    def _targets(self, batch: Objective) -> Floats:
        """A row per bag: 0 or 1 for each output, a z-scored number, or the event and its time."""
        if isinstance(batch, LogOdds):
            return batch.members
        if isinstance(batch, PartialLikelihood):
            return np.column_stack([batch.y["event"], batch.y["time"]])
        return (batch.y[:, None] - self.objective.usual) / self.objective.unit
