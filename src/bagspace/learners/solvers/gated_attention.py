"""The network of Ilse, Tomczak and Welling (2018), and its training. It needs the `deep` extra."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bagspace.bags import Bags
from bagspace.bags.rows import densified
from bagspace.bags.segments import TABLE_SIZE, bag_runs
from bagspace.learners.base.objectives import Objective
from bagspace.learners.solvers.arrays import Codes, Floats
from bagspace.utils.validation import import_extra

Weights = dict[str, Any]  # Arrays by name, so that a model file holds nothing of PyTorch's.

# However few the bags, an epoch has so many steps.
_STEPS_PER_EPOCH = 4


class Hardware(NamedTuple):
    """Where the network runs, and on how many of the processor's threads."""

    device: str = "cpu"
    n_threads: int = 1


def _torch() -> Any:
    return import_extra("torch", "deep", "Attention MIL")


@contextmanager
def _threads(count: int) -> Iterator[None]:
    torch = _torch()
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def first_weights(widths: tuple[int, int, int, int], rng: np.random.Generator) -> Weights:
    """For so many features, hidden units, attention units and outputs. The outputs start at 0."""
    features, hidden, gates, outputs = widths
    shapes = {"embed": (features, hidden), "gate": (hidden, 2 * gates), "attend": (gates, 1)}
    weights = {
        name: rng.uniform(-1, 1, shape) / np.sqrt(shape[0]) for name, shape in shapes.items()
    }
    weights["output"] = np.zeros((hidden, outputs))
    biases = {f"{name}_bias": np.zeros(array.shape[1]) for name, array in weights.items()}
    # With one feature and no bias, every unit would bend at the same point.
    biases["embed_bias"] = rng.uniform(-1, 1, hidden) / np.sqrt(features)
    return weights | biases


def _forward(weights: Mapping[str, Any], bags: Bags, kept: Any = 1.0) -> tuple[Any, Any]:
    """Each instance's attention, and its part of each output. `kept` is the mask of dropout.

    With h = relu(x E), attention is the softmax over the bag of (tanh(h V) ⊙ sigmoid(h U)) w. The
    outputs are linear in Σ attention · h, and so are a sum over the instances.
    """
    torch = _torch()

    def layer(name: str, values: Any) -> Any:
        return torch.addmm(weights[f"{name}_bias"], values, weights[name])

    hidden = layer("embed", weights["embed"].new_tensor(densified(bags.instances))).relu() * kept
    signal, gate = layer("gate", hidden).chunk(2, dim=1)
    logits = layer("attend", signal.tanh() * gate.sigmoid())
    owner = torch.tensor(bags.bag_of_instance, device=logits.device)
    raised = (logits - _per_bag("max", logits.detach(), bags)[owner]).exp()
    attention = raised / _per_bag("sum", raised, bags)[owner]
    return attention, attention * layer("output", hidden)


def _per_bag(reduction: str, values: Any, bags: Bags) -> Any:
    """On a GPU, `index_add` would sum in another order each time, and no fit could be repeated."""
    lengths = _torch().tensor(bags.sizes, device=values.device)
    return _torch().segment_reduce(values, reduction, lengths=lengths)


def apply(weights: Weights, bags: Bags, hardware: Hardware) -> tuple[Floats, Floats]:
    """Each instance's attention and its parts of the outputs, in the precision of the weights."""
    torch = _torch()
    tensors = {name: torch.tensor(array, device=hardware.device) for name, array in weights.items()}
    runs = bag_runs(bags, TABLE_SIZE // sum(weights["embed"].shape))
    with _threads(hardware.n_threads):
        attention, parts = zip(*(_forward(tensors, run) for run in runs), strict=True)
    return torch.cat(attention).numpy(force=True)[:, 0], torch.cat(parts).numpy(force=True)


@dataclass(frozen=True)
class Trainer:
    """AdamW on batches of bags. A bag scores its `offsets` + `objective.unit` × the outputs."""

    bags: Bags
    objective: Objective
    offsets: Floats
    learning_rate: float
    weight_decay: float
    dropout: float
    batch_size: int
    hardware: Hardware

    def run(
        self,
        start: Weights,
        validation: Codes,
        max_epochs: int,
        patience: int,
        rng: np.random.Generator,
    ) -> tuple[Weights, int]:
        """Train on all but the `validation` bags, and return the best epoch's weights and number.

        That is the epoch with the least loss on the validation bags or, without any, the last.
        """
        torch, (device, n_threads) = _torch(), self.hardware
        live = {
            name: torch.tensor(array, dtype=torch.float32, device=device, requires_grad=True)
            for name, array in start.items()
        }
        optimiser = torch.optim.AdamW(
            live.values(), self.learning_rate, weight_decay=self.weight_decay, fused=True
        )
        train = np.setdiff1d(np.arange(len(self.bags)), validation)
        n_steps = max(min(_STEPS_PER_EPOCH, len(train) // 4), -(-len(train) // self.batch_size))
        best, best_epoch, least = start, 0, self._loss(start, validation)
        for epoch in range(1, max_epochs + 1):
            with _threads(n_threads):
                for batch in np.array_split(rng.permutation(train), n_steps):
                    optimiser.zero_grad()
                    self._backward(live, batch, rng)
                    optimiser.step()
            now = {name: tensor.numpy(force=True).copy() for name, tensor in live.items()}
            if (loss := self._loss(now, validation)) < least or not len(validation):
                best, best_epoch, least = now, epoch, loss
            elif epoch - best_epoch >= patience:
                break
        return {name: array.astype(np.float64) for name, array in best.items()}, best_epoch

    def scores(self, weights: Weights, rows: Codes) -> Floats:
        bags = self.bags[rows]
        outputs = np.add.reduceat(apply(weights, bags, self.hardware)[1], bags.offsets[:-1])
        return self.offsets[rows] + self.objective.unit * outputs

    def _loss(self, weights: Weights, rows: Codes) -> float:
        return (
            self.objective.take(rows).loss(self.scores(weights, rows))[0].sum() if len(rows) else 0
        )

    def _backward(self, live: Weights, batch: Codes, rng: np.random.Generator) -> None:
        """The objective gives the gradient by the scores, and PyTorch takes it from there."""
        torch, bags, unit = _torch(), self.bags[batch], self.objective.unit
        draws = rng.random((bags.n_instances, live["embed"].shape[1]), dtype=np.float32)
        kept = torch.from_numpy(draws >= self.dropout).to(self.hardware.device) / (1 - self.dropout)
        outputs = _per_bag("sum", _forward(live, bags, kept)[1], bags)
        scores = self.offsets[batch] + unit * outputs.numpy(force=True)
        gradient = self.objective.take(batch).loss(scores)[1] * unit / len(batch)
        outputs.backward(outputs.new_tensor(gradient))
