"""Building a network, giving it bags, and checking what it returns."""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from bagspace.bags import Bags
from bagspace.bags.rows import densified
from bagspace.bags.segments import TABLE_SIZE, bag_runs
from bagspace.learners.solvers.arrays import Floats

Weights = dict[str, Any]  # Arrays by name, so that a model file holds nothing of PyTorch's.

# About so many values are computed for an instance, beside its features.
_HIDDEN_VALUES = 128
# PyTorch's names of the steps that make probabilities, and of those that only pool or reshape them.
_SQUASHING = re.compile("(Sigmoid|Softmax)Backward")
_KEEPING = re.compile("(Max|Amax|Mean|Clamp|Select|View|Squeeze|Unsqueeze|Stack|Cat)Backward")


@contextmanager
def seeded(seed: int, device: str, n_threads: int) -> Iterator[None]:
    """Set PyTorch's generators and its number of threads, and restore them afterwards."""
    gpus = [] if device == "cpu" else [torch.empty(0, device=device).device.index]
    before = torch.get_num_threads()
    with torch.random.fork_rng(gpus):
        # `torch.manual_seed` would also seed the other GPUs, which are not restored.
        for generator in (
            torch.default_generator,
            *(torch.cuda.default_generators[g] for g in gpus),
        ):
            generator.manual_seed(seed)
        torch.set_num_threads(n_threads)
        try:
            yield
        finally:
            torch.set_num_threads(before)


def new_network(kind: Any, n_features: int, n_outputs: int, params: Mapping[str, Any]) -> Any:
    """Build a network from its class, or say what is wrong with the class."""
    if getattr(kind, "__module__", "").startswith("torchmil.models."):
        raise ValueError(
            "torchmil's models take a batch of bags, and have losses of their own. Use the method "
            "clam, dsmil or transmil. For another model, write a class that builds it with "
            "in_shape=(n_features,), and whose forward(bag) calls it with bag[None]"
        )
    if isinstance(kind, torch.nn.Module):
        name = type(kind).__name__
        raise ValueError(f"network must be the class {name} itself, so that each fit starts afresh")
    if not (isinstance(kind, type) and issubclass(kind, torch.nn.Module)):
        raise ValueError(f"network must be a subclass of torch.nn.Module, not {kind!r}")
    signature = inspect.signature(kind)
    if "n_outputs" in params:
        raise ValueError("n_outputs follows from the task, and cannot be set")
    ordered, named = _output_count(signature, n_outputs, params)
    try:
        signature.bind(n_features, *ordered, **named, **params)
    except TypeError as error:
        keywords = (f"{name}=..." for name in (*named, *params))
        call = ", ".join(["n_features", *["n_outputs"] * len(ordered), *keywords])
        raise ValueError(f"Cannot build the network as {kind.__name__}({call}): {error}") from None
    return kind(n_features, *ordered, **named, **params)


def _output_count(
    signature: inspect.Signature, n_outputs: int, params: Mapping[str, Any]
) -> tuple[list[int], dict[str, int]]:
    """The argument that gives a class its number of outputs, by position or by name.

    It is `n_outputs`, or else the next that lacks a value. Any other, such as `width=64`, keeps its
    default, since a width of 1 would cripple the network and raise no error.
    """
    if "n_outputs" in signature.parameters:
        return [], {"n_outputs": n_outputs}
    for place, each in enumerate(signature.parameters.values()):
        if each.kind is each.VAR_POSITIONAL:
            return [n_outputs], {}
        is_open = each.default is each.empty and each.name not in params
        if place and is_open and each.kind is not each.VAR_KEYWORD:
            return [], {each.name: n_outputs}
    return [], {}


def weights_of(network: Any) -> Weights:
    """A copy of the network's parameters and buffers."""
    return {name: value.numpy(force=True).copy() for name, value in network.state_dict().items()}


def load_weights(network: Any, weights: Weights) -> None:
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


@dataclass(frozen=True)
class Runner:
    """Calls a network on (instances − `centre`) / `spread`, in some `precision`."""

    network: Any
    n_outputs: int
    centre: Any
    spread: float
    device: str
    precision: type

    def batch(self, bags: Bags) -> tuple[Any, list[int]]:
        """The bags' instances as one tensor, and the number that each bag has."""
        given = densified(bags.instances)
        values: Any = np.empty(given.shape, self.precision)
        np.subtract(given, np.asarray(self.centre, given.dtype), out=values)
        return torch.from_numpy(values).div_(self.spread).to(self.device), bags.sizes.tolist()

    def forward(self, instances: Any, sizes: list[int]) -> Any:
        """The outputs of a batch, as a tensor with a row per bag."""
        if hasattr(self.network, "forward_batch"):
            outputs = self.network.forward_batch(instances, sizes)
            return self.as_rows(outputs, len(sizes), "forward_batch")
        each = (self.network(bag) for bag in instances.split(sizes))
        return torch.cat([self.as_rows(outputs, 1, "forward") for outputs in each])

    def as_rows(self, values: Any, count: int, source: str) -> Any:
        """A tensor as `count` rows of outputs. It may have or lack axes of length 1."""
        shape, name = (count, self.n_outputs), f"{type(self.network).__name__}.{source}"
        if not isinstance(values, torch.Tensor):
            raise ValueError(f"{name} must give a tensor, not a {type(values).__name__}")
        if [n for n in values.shape if n != 1] != [n for n in shape if n != 1]:
            wanted = (self.n_outputs,) if source == "forward" else shape
            pooling = "pool the bag's instances, and " if source == "forward" else ""
            raise ValueError(
                f"{name} must give a tensor of shape {wanted}, not {tuple(values.shape)}. It must "
                f"{pooling}have as many outputs as its class's argument n_outputs says"
            )
        step = values.grad_fn
        while step is not None and _KEEPING.match(step.name()):
            step = step.next_functions[0][0]
        if step is not None and _SQUASHING.match(step.name()):
            raise ValueError(
                f"{name} ends with a sigmoid or softmax. Remove it, since the task's loss takes "
                "scores that have no bounds"
            )
        return values.reshape(shape)

    def as_array(self, values: Any) -> Floats:
        """A tensor of the network's, which must be finite."""
        array = values.detach().double().numpy(force=True)
        if not np.isfinite(array).all():
            raise ValueError(
                f"{type(self.network).__name__} gave NaN or infinity. Check that it takes a bag of "
                "one instance, or try a lower learning_rate"
            )
        return array

    def outputs(self, bags: Bags) -> Floats:
        """A row of outputs for each bag."""
        return self.apply(self.forward, bags)

    def instance_scores(self, bags: Bags) -> Floats:
        """A row of outputs for each instance."""

        def scores(instances: Any, sizes: list[int]) -> Any:
            each = ((self.network.instance_scores(bag), len(bag)) for bag in instances.split(sizes))
            return torch.cat([self.as_rows(*pair, "instance_scores") for pair in each])

        return self.apply(scores, bags)

    def apply(self, function: Callable[[Any, list[int]], Any], bags: Bags) -> Floats:
        """Stack `function(instances, sizes)` of batches that fit in memory, without training."""
        self.network.eval()
        runs = bag_runs(bags, TABLE_SIZE // (bags.n_features + _HIDDEN_VALUES))
        with torch.no_grad():
            return np.concatenate([self.as_array(function(*self.batch(run))) for run in runs])
